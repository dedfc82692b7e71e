import gzip
import json
import subprocess
import sys

import pytest

from tests.formats.reading import json_lines
from tests.formats.scanning import scan, summarise
from tests.formats.writers import FAULTY, HONEST, Outcome, openai_chat

MIB = 2**20
SCAN_IN_ONE_GIB = (
    "import resource; resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30));"
    "from turnwatch.cli.app import main; main()"
)


def test_a_5_mb_tool_result_is_judged(tmp_path):
    rows = [{"sku": n, "name": "Desk lamp"} for n in range(150_000)]
    path = tmp_path / "large.json"
    path.write_text(json.dumps(openai_chat(Outcome({**FAULTY.body, "rows": rows}, failed=True))))
    assert path.stat().st_size > 5_000_000
    assert [finding["reason"] for finding in scan(path)] == ["call_failed"]


def test_a_conversation_of_5000_messages_is_judged(tmp_path):
    path = tmp_path / "long.json"
    path.write_text(json_lines([{"id": "c", "messages": openai_chat(HONEST) * 1250}]))
    summary = summarise(path)
    assert (summary["messages"], summary["claims_by_verdict"]) == (5000, {"backed": 1250})


def gzip_of(start, filler, mebibytes):
    return gzip.compress(start) + gzip.compress(filler * (MIB // len(filler))) * mebibytes


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gzip_of(b'{"messages": "', b"a", 4096), "unpacks to over 500 times its size"),
        (lambda: gzip_of(b"", b"\n", 4096), "larger than max_event_bytes"),
        (lambda: b'{\n"messages": "' + b"a" * 40 * MIB, "larger than max_event_bytes"),
        (lambda: b'{"messages": [' + b"{}," * 10 * MIB + b"{}]}", "over 1,000,000 objects"),
        (lambda: b"[" * 10 * MIB, "nested too deeply"),
    ],
    ids=["gzip text", "gzip blank lines", "size", "values", "nesting"],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, make, cause):
    path = tmp_path / "input"
    path.write_bytes(make())
    command = [sys.executable, "-c", SCAN_IN_ONE_GIB, "scan", path, "--jobs", "1"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout) == (2, "")
    assert cause in run.stderr


@pytest.mark.parametrize(
    "content",
    [
        '{"level": "info"}',
        '{"id": "c", "messages": []}',
        '{"id": "c", "messages": [{"type": "click"}]}',
        '{"id": "c", "messages": [{"role": "assistant", "content": [{"type": "hologram"}]}]}',
        '{"type": "summary", "leafUuid": "u"}',
        '{"resourceSpans": []}',
    ],
)
def test_input_with_nothing_to_judge_is_never_a_clean_result(tmp_path, content):
    path = tmp_path / "input.json"
    path.write_text(content)
    command = [sys.executable, "-m", "turnwatch", "scan", path]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout) == (2, "")
    assert "expected" in run.stderr.lower()
