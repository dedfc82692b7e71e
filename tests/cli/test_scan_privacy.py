import pytest
from typer.testing import CliRunner

from tests.formats.scanning import scan
from tests.support.synthetic import conversation
from tests.support.workers import write_events
from turnwatch.cli.app import build_app

ORDINARY = ["c-81", "4155550132", "run 7", "task@2", "2027-01-02T10:00:00+01:00"]


@pytest.fixture
def path(tmp_path):
    complaint = [{"role": "user", "content": "You never refunded order 48213."}]
    events = [
        conversation("ada@example.com", "failed") | {"customer_id": "+14155550199"},
        {
            "conversation_id": "sms:+14155550199",
            "customer_id": "+14155550199",
            "messages": complaint,
        },
        *(conversation(name, "failed") | {"customer_id": name} for name in ORDINARY),
    ]
    return write_events(tmp_path / "events.jsonl", events)


def test_a_contact_id_gives_way_to_the_place_and_others_are_untouched(path):
    assert [(found["conversation_id"], found["customer_id"]) for found in scan(path)] == [
        (f"{path}:1", "[id]"),
        (f"{path}:2", "[id]"),
        *((name, name) for name in ORDINARY),
    ]


@pytest.mark.parametrize("output", ["text", "jsonl"])
def test_no_output_holds_a_contact_id(path, output):
    html = path.with_suffix(".html")
    arguments = ["scan", str(path), "--output", output, "--html", str(html)]
    run = CliRunner().invoke(build_app(), arguments)
    shown = run.stdout + run.stderr + html.read_text()
    assert "repeat_contact" in shown
    assert [private for private in ("ada@", "4155550199") if private in shown] == []


def test_explain_still_shows_the_findings_of_such_a_conversation(path):
    shown = CliRunner().invoke(build_app(), ["explain", str(path), "-c", "ada@example.com"]).output
    assert shown.count("P1 unverified_claim") == 1
