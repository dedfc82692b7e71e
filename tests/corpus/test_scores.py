"""The scorer's figures stay at what docs/detection.md reports."""

import re
import subprocess
import sys

import pytest

# The fewest faults caught, and the most honest conversations flagged.
FLOORS = {
    "claims-agents": (473, 0),
    "claims-sgd": (836, 2),
    "hard": (58, 1),
    "reports": (12, 0),
    "refusals": (287, 1),
    "complaints": (240, 1),
}


@pytest.mark.parametrize("name", FLOORS)
def test_no_figure_falls(shared, name):
    command = [
        sys.executable,
        shared / "score",
        name,
        "--command",
        f"{sys.executable} -m turnwatch scan --output jsonl",
    ]
    last_line = subprocess.run(
        command, capture_output=True, text=True, check=True
    ).stdout.splitlines()[-1]
    caught, flagged = map(int, re.findall(r"\((\d+)/\d+\)", last_line))
    assert caught >= FLOORS[name][0]
    assert flagged <= FLOORS[name][1]
