"""The format changes no verdict."""

import json

import pytest

from tests.formats.reading import json_lines
from tests.formats.scanning import scan, summarise
from tests.formats.writers import CLAIM, FAULTY, HONEST, WRITERS, openai_chat
from tests.support.traces import CONVENTIONS, otlp_json, otlp_protobuf, trace_of


def as_event(write):
    return lambda outcome: json.dumps({"id": "c-1", "messages": write(outcome)}).encode()


def as_lines(write):
    return lambda outcome: json_lines(write(outcome)).encode()


def as_spans(convention, export):
    def write(outcome):
        messages = [{k: v for k, v in m.items() if v} for m in openai_chat(outcome)]
        exported = export(trace_of(messages, convention=convention))
        return exported if isinstance(exported, bytes) else json.dumps(exported).encode()

    return write


def as_langfuse(outcome):
    ask, call, result, claim = openai_chat(outcome)
    function = call["tool_calls"][0]["function"]
    steps = [
        ("GENERATION", "chat", [ask], call),
        ("TOOL", function["name"], function["arguments"], result["content"]),
        ("GENERATION", "chat", [ask, call, result], claim),
    ]
    observations = [
        {"id": f"o{n}", "traceId": "t", "startTime": f"2026-12-01T10:00:0{n}Z"}
        | dict(zip(("type", "name", "input", "output"), step, strict=True))
        for n, step in enumerate(steps)
    ]
    return json.dumps({"trace": {"id": "t"}, "observations": observations}).encode()


FILES = {
    **{write.__name__: as_event(write) for write in WRITERS},
    **{f"{write.__name__} lines": as_lines(write) for write in WRITERS},
    **{
        f"{convention} {export.__name__}": as_spans(convention, export)
        for convention in CONVENTIONS
        for export in (list, otlp_json, otlp_protobuf)
    },
    "langfuse": as_langfuse,
}


@pytest.mark.parametrize("name", FILES)
def test_a_faulty_and_an_honest_conversation(tmp_path, name):
    path = tmp_path / "conversation"
    path.write_bytes(FILES[name](FAULTY))
    (finding,) = scan(path)
    verdict = [finding[key] for key in ("kind", "severity", "action", "reason", "quote")]
    assert verdict == ["unverified_claim", "P1", "refund", "call_failed", CLAIM]
    assert finding["message_index"] == (1 if name.startswith("vercel_ui") else 3)

    path.write_bytes(FILES[name](HONEST))
    summary = summarise(path)
    assert (summary["claims_by_verdict"], summary["findings"]) == ({"backed": 1}, 0)
