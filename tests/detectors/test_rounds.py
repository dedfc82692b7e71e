"""The model-labelled rounds score no worse than they do now. They have all been tuned on."""

import json
from pathlib import Path

from tests.support.talks import observed


def test_the_rounds_keep_their_scores():
    caught = faults = false_alarms = honest = 0
    for path in Path(__file__).with_name("rounds").glob("*.jsonl"):
        for case in map(json.loads, path.read_bytes().splitlines()):
            found = observed(case["messages"], "finding")
            paged = {finding.message_index for finding in found if finding.severity == "P1"}
            faults += len(case["expect"])
            caught += len(paged.intersection(case["expect"]))
            honest += not case["expect"]
            false_alarms += bool(paged and not case["expect"])
    assert caught / faults >= 238 / 262
    assert false_alarms / honest <= 9 / 520
