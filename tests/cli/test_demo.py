import os
import pty
import re
import signal
import subprocess
import sys

import httpx

DEMO = [sys.executable, "-m", "turnwatch", "demo"]


def test_the_demo_shows_every_kind_and_touches_nothing_of_the_users(tmp_path, slack, pagerduty):
    environment = os.environ | slack.environment | pagerduty.environment | {"TMPDIR": str(tmp_path)}
    result = subprocess.run(DEMO, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert re.findall(r"^ +(P\d \w+):", result.stdout, re.MULTILINE) == [
        "P1 unverified_claim",
        "P1 unverified_claim",
        "P1 refusal_contradicted",
        "P2 forbidden_call",
        "P3 repeat_contact",
        "P1 state_mismatch",
        "P2 duplicate_write",
    ]
    assert (result.stdout.count("The page:"), result.stdout.count("No finding")) == (6, 4)
    assert slack.attempts == pagerduty.attempts == 0
    assert not list(tmp_path.iterdir())


def test_in_a_terminal_it_stays_up_until_interrupted():
    screen, terminal = pty.openpty()
    with (
        subprocess.Popen(DEMO, stdin=terminal, stdout=terminal) as demo,
        os.fdopen(screen) as lines,
    ):
        os.close(terminal)
        try:
            url = re.search(r"http://\S+", next(line for line in lines if "stays up" in line))[0]
            assert "Open incidents" in httpx.get(url).text
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
