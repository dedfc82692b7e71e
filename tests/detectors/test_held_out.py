"""The scores on model-labelled data that is neither trained nor tuned on.

Do not read its failing cases: docs/detection.md gives these scores as those of unseen data.
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.support.talks import talk
from training.conversations import written
from turnwatch.detectors.text.prose import asserted_prose
from turnwatch.detectors.text.refusal_wording import refusals_in

HELD_OUT = Path(__file__).with_name("held_out")


def rows(name):
    return [line.split("\t") for line in (HELD_OUT / name).read_text("utf-8").splitlines()]


def scanned(events):
    command = [sys.executable, "-m", "turnwatch", "scan", "-", "--output", "jsonl"]
    lines = "\n".join(map(json.dumps, events))
    result = subprocess.run(command, input=lines, capture_output=True, text=True, check=True)
    return list(map(json.loads, result.stdout.splitlines()))


@pytest.mark.parametrize(("name", "caught", "flagged"), [("ordinary", 74, 5), ("subtle", 69, 4)])
def test_claims(name, caught, flagged):
    cases = [case for case in written(HELD_OUT) if case.source.endswith(name)]
    found = scanned(
        {"id": n, "messages": c.messages, "tools": c.tools} for n, c in enumerate(cases)
    )
    paged = {
        (int(f["conversation_id"]), f["message_index"]) for f in found if f["severity"] == "P1"
    }
    assert sum(index in cases[n].false_at for n, index in paged) >= caught
    assert len({n for n, _ in paged if not cases[n].false_at}) <= flagged


def test_complaints():
    contacts, events = rows("contacts.tsv"), []
    for number, (_, when, tool, claim, words) in enumerate(contacts):
        first = talk("Please go ahead and do that for me.", (tool, {}, {"ok": True}), claim)
        customer = {"customer_id": f"u{number}"}
        events += [
            customer | {"id": number, "timestamp": "2026-03-01T10:00Z", "messages": first},
            customer
            | {"id": number if when == "same" else f"{number}-later", "messages": talk(words)}
            | {"timestamp": "2026-03-04T10:00Z"},
        ]
    linked = {f["customer_id"] for f in scanned(events) if f["kind"] == "repeat_contact"}
    labels = Counter(contacts[int(customer[1:])][0] for customer in linked)
    assert labels["complaint"] >= 85
    assert labels["none"] <= 8


def test_refusal_wording():
    replies = rows("refusals.tsv")
    labels = Counter(label for label, reply in replies if refusals_in(asserted_prose(reply), []))
    assert labels["refusal"] >= 78
    assert labels["none"] <= 7
