"""The manual's examples are valid, and it covers every setting."""

import re

import pytest
import yaml

from tests.support.programs import ROOT, output_of
from turnwatch.model.policy import Policy
from turnwatch.model.settings import Settings

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_setting_is_listed():
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/settings.md").read_text(), re.M)
    assert sorted(listed) == sorted(Settings.model_fields)


@pytest.mark.parametrize("name", ["policy", "paging", "verification"])
def test_the_policy_examples_are_valid(name):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / f"docs/{name}.md").read_text(), re.S)
    assert [Policy.model_validate(yaml.safe_load(block)) for block in blocks]


def test_links_lead_to_files():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    ]
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_composes_tokens_are_written_for_their_owner_alone(tmp_path):
    manual = (ROOT / "docs/deployment.md").read_text()
    command = re.search(r"```sh\n([^`]*)\ndocker compose", manual)[1]
    (tmp_path / "deploy").mkdir()
    output_of("sh", "-c", command, cwd=tmp_path, umask=0o022)
    assert (tmp_path / "deploy/.env").stat().st_mode & 0o777 == 0o600
