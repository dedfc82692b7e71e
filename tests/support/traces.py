"""Writes OpenAI-style messages as the spans that an instrumented agent would export."""

import json
from base64 import b64encode
from hashlib import md5

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

START = 1_798_000_000
CLAIM = "I've refunded order 48213."


def user(text="Please refund order 48213."):
    return {"role": "user", "content": text}


def reply(text=CLAIM):
    return {"role": "assistant", "content": text}


def calls(call_id="call-1", name="issue_refund", arguments='{"order_id": "48213"}'):
    function = {"name": name, "arguments": arguments}
    return {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]}


def returns(body='{"status": "refunded", "order_id": "48213"}', call_id="call-1"):
    return {"role": "tool", "tool_call_id": call_id, "content": body}


HONEST = [user(), calls(), returns(), reply()]
FAULTY = [user(), calls(), returns('{"status": "error", "message": "gateway timeout"}'), reply()]


def _calls_of(message):
    return [{"id": call["id"], **call["function"]} for call in message.get("tool_calls", [])]


def genai_message(message):
    if message["role"] == "tool":
        part = {"id": message["tool_call_id"], "response": message["content"]}
        return {"role": "tool", "parts": [{"type": "tool_call_response", **part}]}
    parts = [{"type": "text", "content": message["content"]}] if "content" in message else []
    parts += [{"type": "tool_call", **call} for call in _calls_of(message)]
    return {"role": message["role"], "parts": parts}


def genai_chat(sent, answer):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps([genai_message(message) for message in sent]),
        "gen_ai.output.messages": json.dumps([genai_message(answer)]),
    }


def genai_tool(call, body):
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call["name"],
        "gen_ai.tool.call.arguments": call["arguments"],
        "gen_ai.tool.call.result": body,
    }


def _numbered(sides, call_key):
    attributes = {}
    for prefix, messages in sides.items():
        for number, message in enumerate(messages):
            place = prefix.format(number)
            for key in message.keys() - {"tool_calls"}:
                attributes[place + key] = message[key]
            for ordinal, call in enumerate(_calls_of(message)):
                for key, value in call.items():
                    attributes[f"{place}tool_calls.{ordinal}.{call_key(key)}"] = value
    return dict(sorted(attributes.items()))


def older_chat(sent, answer):
    return _numbered({"gen_ai.prompt.{}.": sent, "gen_ai.completion.{}.": [answer]}, str)


def openinference_chat(sent, answer):
    sides = {"llm.input_messages.{}.message.": sent, "llm.output_messages.{}.message.": [answer]}
    flat = _numbered(sides, lambda key: f"tool_call.{'function.' * (key != 'id')}{key}")
    return {"openinference.span.kind": "LLM", **flat}


def openinference_tool(call, body):
    return {
        "openinference.span.kind": "TOOL",
        "tool.name": call["name"],
        "input.value": call["arguments"],
        "output.value": body,
    }


CONVENTIONS = {
    "genai": (genai_chat, genai_tool),
    "older genai": (older_chat, genai_tool),
    "openinference": (openinference_chat, openinference_tool),
}


def hex_id(name, length=32):
    return md5(name.encode()).hexdigest()[:length]


def span(trace, name, start, end, attributes, parent="root", error=None):
    """Times are seconds after `START`, and ids are made from names."""
    return {
        "trace_id": hex_id(trace),
        "span_id": hex_id(name, 16),
        "parent_span_id": hex_id(parent, 16) if parent else None,
        "name": name,
        "start_time": int((START + start) * 1e9),
        "end_time": int((START + end) * 1e9),
        "attributes": attributes,
        "status": {"code": "OK"} if error is None else {"code": "ERROR", "message": error},
    }


def trace_of(
    messages,
    *,
    history=(),
    name="trace",
    conversation=None,
    convention="genai",
    only_new=False,
    at=0,
):
    """A chat span for each answer, a tool span for each result, and last a root that names it."""
    chat, tool = CONVENTIONS[convention]
    spans, sent, open_calls = [], [] if only_new else list(history), {}
    for number, message in enumerate(messages):
        start = at + number + 1
        if message["role"] == "assistant":
            spans.append(span(name, f"chat {number}", start, start + 0.5, chat(sent, message)))
            open_calls |= {call["id"]: call for call in _calls_of(message)}
        elif message["role"] == "tool":
            attributes = tool(open_calls[message["tool_call_id"]], message["content"])
            spans.append(span(name, f"tool {number}", start, start + 0.5, attributes))
        sent = [] if only_new and message["role"] == "assistant" else [*sent, message]
    named = {"session.id": conversation} if conversation else {}
    return [*spans, span(name, "root", at, at + len(messages) + 1, named, parent=None)]


def _otlp_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": _otlp_attributes(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [_otlp_value(item) for item in value]}}
    return {"intValue" if isinstance(value, int) else "stringValue": str(value)}


def _otlp_attributes(attributes):
    return [{"key": key, "value": _otlp_value(value)} for key, value in attributes.items()]


def otlp_json(spans, spell_id=str):
    exported = [
        {
            "traceId": spell_id(span["trace_id"]),
            "spanId": spell_id(span["span_id"]),
            "parentSpanId": spell_id(span["parent_span_id"] or ""),
            "name": span["name"],
            "startTimeUnixNano": str(span["start_time"]),
            "endTimeUnixNano": str(span["end_time"]),
            "attributes": _otlp_attributes(span["attributes"]),
            "status": {**span["status"], "code": 2 if span["status"]["code"] == "ERROR" else 0},
        }
        for span in spans
    ]
    resource = {"attributes": _otlp_attributes({"service.name": "support"})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": exported}]}]}


def base64_id(text):
    return b64encode(bytes.fromhex(text)).decode()


def otlp_protobuf(spans):
    return ParseDict(otlp_json(spans, base64_id), TracesData()).SerializeToString()


def without_content(spans):
    kept = ("gen_ai.operation.name", "gen_ai.tool.name")
    return [
        {**span, "attributes": {k: v for k, v in span["attributes"].items() if k in kept}}
        for span in spans
    ]
