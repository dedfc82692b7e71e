"""The corpus over HTTP gives the finding ids that `scan` gives, however it is split."""

import json

import pytest

from tests.formats.scanning import scan
from tests.support.splits import SPLITS


@pytest.fixture(scope="module")
def scanned(shared):
    files = sorted(shared.glob("corpus/*.cases.jsonl"))
    policy = shared / "corpus/refusals.policy.yaml"
    return files, policy, {finding["id"] for finding in scan(*files, "--policy", policy)}


@pytest.mark.parametrize("split", SPLITS)
def test_http_gives_the_finding_ids_that_scan_gives(serve, scanned, split):
    files, policy, expected = scanned
    served = serve(policy=policy, verdict_wait="0s")
    for path in files:
        whole = [json.loads(line) for line in path.read_bytes().splitlines()]
        for start in range(0, len(whole), 100):
            served.send(*(part for event in whole[start : start + 100] for part in split(event)))
    found = {finding.id for finding in served.findings()}
    assert (len(expected - found), len(found - expected)) == (0, 0)
    assert len(found) > 1000
