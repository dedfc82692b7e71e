import re

import pytest

from tests.formats.scanning import scan
from tests.support.talks import talk
from tests.support.workers import run_command, write_events
from turnwatch.model.errors import UserError


def test_a_suggested_policy_is_valid_as_it_is_and_uncommented(tmp_path):
    steps = ("zap[1]", {}, "{}"), ("issue_refund", {}, "{}"), ("get_order", {}, "{}")
    events = write_events(
        tmp_path / "in.jsonl", [{"id": "c", "messages": talk("Hi", *steps, "Ok")}]
    )
    draft = run_command({}, "policy", "suggest", events).stdout
    assert draft.index("CHECK") < draft.index("zap") < draft.index("get_order")
    policy = tmp_path / "policy.yaml"
    for text, rules in ((draft, "no rules"), (re.sub(r"# (?=- |  \w)", "", draft), "tools: 3")):
        policy.write_text(text)
        assert rules in run_command({}, "policy", "check", policy).stdout
        assert scan(events, "--policy", policy) == []


@pytest.mark.parametrize(
    "text", ["tools: [{tool: x, actions: [shipp]}]", "actions: [{name: shipp}]"]
)
def test_a_mistyped_action_is_refused(tmp_path, text):
    (tmp_path / "policy.yaml").write_text(text)
    run = run_command({}, "policy", "check", tmp_path / "policy.yaml")
    assert (run.returncode, "did you mean ship?" in run.stderr) == (2, True)


def test_serve_does_not_start_without_a_verifiers_variable(serve):
    with pytest.raises(UserError, match="NO_SUCH_URL"):
        serve(
            policy={
                "verifiers": [{"name": "a", "sql": {"url": "${NO_SUCH_URL}", "query": "SELECT 1"}}]
            }
        )


def test_check_names_a_mistyped_key(tmp_path):
    (tmp_path / "policy.yaml").write_text("actions: [{name: ship, verifer: db}]")
    run = run_command({}, "policy", "check", tmp_path / "policy.yaml")
    assert run.returncode == 2
    assert "actions[0]: unknown key 'verifer' (did you mean verifier?)" in run.stderr
