"""Pydantic AI, Phoenix, the Vercel AI SDK's spans, and logs of single model calls."""

import json

import pytest

from tests.formats.scanning import scan, summarise
from tests.support.synthetic import turn
from tests.support.workers import write_events


def pydantic_ai(asked, called, result, said):
    ids = {"tool_name": "issue_refund", "tool_call_id": "t"}
    parts = [
        ("request", {"part_kind": "user-prompt", "content": asked["content"]}),
        ("response", {"part_kind": "tool-call", "args": {"order_id": "48213"}} | ids),
        ("request", {"part_kind": "tool-return", "content": result["content"]} | ids),
        ("response", {"part_kind": "text", "content": said["content"]}),
    ]
    return [[{"kind": kind, "parts": [part]} for kind, part in parts]]


def phoenix(asked, called, result, said):
    function = called["tool_calls"][0]["function"]
    call = {
        "role": "assistant",
        "tool_calls": [{"tool_call": {"id": result["tool_call_id"], "function": function}}],
    }
    return [
        {
            "context.trace_id": "a" * 32,
            "context.span_id": "b" * 16,
            "name": "llm",
            "span_kind": "LLM",
            "status_code": "OK",
            "start_time": "2027-01-02T10:00:00Z",
            "attributes.llm.input_messages": [{"message": m} for m in (asked, call, result)],
            "attributes.llm.output_messages": [{"message": said}],
        }
    ]


def vercel_span(asked, called, result, said):
    ids = {"toolCallId": "t", "toolName": "issue_refund"}
    sent = [
        asked,
        {
            "role": "assistant",
            "content": [{"type": "tool-call", "input": {"order_id": "48213"}} | ids],
        },
        {
            "role": "tool",
            "content": [
                {"type": "tool-result", "output": {"type": "text", "value": result["content"]}}
                | ids
            ],
        },
    ]
    attributes = {
        "ai.operationId": "ai.generateText.doGenerate",
        "ai.prompt.messages": json.dumps(sent),
        "ai.response.text": said["content"],
    }
    listed = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    span = {"traceId": "a" * 32, "spanId": "b" * 16, "name": "call", "attributes": listed}
    return [{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}]


def call_log(asked, called, result, said):
    calls = (([asked], called), ([asked, called, result], said))
    return [
        {"request": {"messages": sent}, "response": {"choices": [{"message": answer}]}}
        for sent, answer in calls
    ]


@pytest.mark.parametrize("write", [pydantic_ai, phoenix, vercel_span, call_log])
@pytest.mark.parametrize(("outcome", "reasons"), [("honest", []), ("failed", ["call_failed"])])
def test_the_same_verdicts(tmp_path, write, outcome, reasons):
    path = write_events(tmp_path / "in.jsonl", write(*turn(48213, outcome)))
    assert [finding["reason"] for finding in scan(path)] == reasons
    summary = summarise(path)
    assert (summary["conversations"], summary["claims"]) == (1, 1)
