import time

import pytest
from typer.testing import CliRunner

from tests.support.ledgers import make_finding
from tests.support.paging import Paging
from turnwatch.cli.app import build_app
from turnwatch.model.errors import UserError


@pytest.fixture
def run(tmp_path):
    def invoke(line, environment=None):
        variables = {"TURNWATCH_DATA_DIR": str(tmp_path / "data"), **(environment or {})}
        return CliRunner().invoke(build_app(), line, env=variables, catch_exceptions=False)

    return invoke


def test_alerts_test_tries_every_destination_and_leaves_no_alert_open(
    run, slack, pagerduty, webhook
):
    wrong_token = slack.environment | {"TURNWATCH_SLACK_TOKEN": "xoxb-revoked\n"}
    result = run("alerts test", wrong_token | pagerduty.environment | webhook.environment)
    assert result.exit_code == 1
    assert result.stdout == "pagerduty: accepted\nslack: failed: invalid_auth\nwebhook: accepted\n"
    assert [event["payload"]["severity"] for event in pagerduty.triggers] == ["info"]
    assert not pagerduty.open_alerts


def test_alerts_test_says_when_only_the_console_is_set_up(run):
    result = run("alerts test")
    assert result.exit_code == 0
    assert "pages go to the console" in result.stdout


def test_alerts_status_shows_a_failure_and_retry_queues_it(run, sqlite_ledger, slack):
    paging = Paging(sqlite_ledger, slack)
    slack.fail_next(403)
    paging.record(make_finding())
    paging.run()
    status = run("alerts status")
    assert status.exit_code == 1
    assert "slack: 0 waiting, 1 failed (HTTP 403)" in status.stdout
    run("alerts retry")
    paging.run()
    assert len(slack.received) == 1


def test_a_mute_is_added_listed_and_lifted(run, sqlite_ledger, slack):
    paging = Paging(sqlite_ledger, slack)
    added = run("mute add --agent support --for 2h --reason 'tool migration'").stdout
    assert run("mute list").stdout == added
    paging.now = time.time()
    paging.record(make_finding("c-1", timestamp=paging.now))
    paging.run()
    assert not slack.received
    run(f"mute lift {added.split()[0]}")
    assert run("mute list").stdout == "Nothing is muted.\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("add --for 2h --reason why", "name an agent"),
        ("add --tool t --for 2 --reason why", "not a duration"),
        ("add --tool t --for 100d --reason why", "at most 90d"),
        ("add --tool t --for 2h --reason ' '", "give a reason"),
        ("lift 1234", "no active mute"),
    ],
)
def test_a_bad_mute_names_its_cause(run, sqlite_ledger, line, cause):
    with pytest.raises(UserError, match=cause):
        run(f"mute {line}")
