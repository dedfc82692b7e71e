import json
from contextlib import suppress
from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.sdk.trace import TracerProvider

from tests.support.traces import (
    CLAIM,
    CONVENTIONS,
    HONEST,
    base64_id,
    calls,
    genai_chat,
    genai_message,
    otlp_json,
    otlp_protobuf,
    reply,
    span,
    trace_of,
    user,
    without_content,
)
from turnwatch.engine.assembly import assemble
from turnwatch.formats.spans import read_otlp, read_spans
from turnwatch.model.errors import InvalidInput
from turnwatch.model.messages import Message, Text

SAID = [Message("assistant", [Text(CLAIM)])]


def read_one(attributes, **fields):
    return read_spans({**span("trace", "step", 0, 1, attributes), **fields})[0]


def langfuse_export(tool_type="TOOL", level="DEFAULT", encode=json.dumps):
    def observation(second, kind, name, sent, answer, **fields):
        return {
            "id": f"o-{second}",
            "traceId": "t-1",
            "parentObservationId": None,
            "type": kind,
            "name": name,
            "startTime": f"2026-12-01T10:00:0{second}.000Z",
            "endTime": f"2026-12-01T10:00:0{second}.500Z",
            "input": encode(sent),
            "output": encode(answer),
            **fields,
        }

    observations = [
        observation(3, "GENERATION", "answer", {"messages": HONEST[:3]}, CLAIM),
        observation(2, tool_type, "issue_refund", {"order_id": "48213"}, "48213", level=level),
        observation(1, "GENERATION", "plan", HONEST[:1], calls()),
        observation(0, "SPAN", "load_profile", {"customer": 7}, {"plan": "gold"}),
    ]
    return {"trace": {"id": "t-1", "sessionId": "c", "userId": 7}, "observations": observations}


def test_protobuf_and_both_spellings_of_json_read_alike():
    spans = trace_of(HONEST, conversation="c")
    spans[1]["status"] = {"code": "ERROR", "message": "timeout"}
    expected = read_otlp(otlp_protobuf(spans))
    assert [each.kind for each in expected] == ["chat", "tool", "chat", "other"]
    assert (expected[0].service, expected[3].conversation_id) == ("support", "c")
    assert expected[1].outputs[0].parts[0].flag == "failed"
    assert read_spans(otlp_json(spans, str.upper)) == expected
    assert read_spans(otlp_json(spans, base64_id)) == expected


def test_messages_may_be_structured_attributes():
    attributes = {"gen_ai.output.messages": [genai_message(reply())], "session.id": 81}
    spans = [span("trace", "chat", 0, 1, attributes)]
    for (read,) in (read_otlp(otlp_protobuf(spans)), read_spans(otlp_json(spans))):
        assert (read.outputs, read.conversation_id) == (SAID, "81")


@pytest.mark.parametrize("convention", ["older genai", "openinference"])
def test_numbered_messages_are_sorted_as_numbers(convention):
    chat, _ = CONVENTIONS[convention]
    read = read_one(chat([user(str(number)) for number in range(12)], reply()))
    assert [message.parts[0].text for message in read.inputs] == [str(n) for n in range(12)]


def test_messages_may_be_span_events():
    events = [
        {"name": "gen_ai.user.message", "attributes": {"content": '[{"text": "Refund it."}]'}},
        {"name": "gen_ai.choice", "attributes": {"message": json.dumps([{"text": CLAIM}])}},
    ]
    read = read_one({"gen_ai.operation.name": "chat"}, events=events)
    assert (read.inputs, read.outputs) == ([Message("user", [Text("Refund it.")])], SAID)
    details = {"name": "gen_ai.client.inference.operation.details"}
    events = [{**details, "attributes": genai_chat([user()], reply())}]
    assert read_one({"gen_ai.operation.name": "chat"}, events=events).outputs == SAID


def test_the_console_exporters_json_is_read():
    with TracerProvider().get_tracer("test").start_span("chat") as live:
        live.set_attributes(genai_chat([user()], reply()))
    (read,) = read_spans(json.loads(live.to_json()))
    assert (read.outputs, read.trace_id) == (SAID, f"{live.context.trace_id:032x}")


@pytest.mark.parametrize(
    ("fields", "attributes", "flag"),
    [
        ({"status": {"code": "STATUS_CODE_ERROR"}}, {}, "failed"),
        ({"status": {"status_code": "ERROR"}}, {}, "failed"),
        ({}, {"error.type": "TimeoutError"}, "failed"),
        ({"status": {"code": "UNSET"}}, {}, None),
    ],
)
def test_a_tool_spans_status_becomes_the_flag(fields, attributes, flag):
    tool = {"gen_ai.tool.name": "issue_refund", "gen_ai.tool.call.result": "48213"}
    assert read_one(tool | attributes, **fields).outputs[0].parts[0].flag == flag


def test_spans_that_are_not_about_ai_are_ignored():
    query = span("web", "SELECT", 0, 1, {"db.system": "postgresql"})
    embedding = span("web", "embed", 0, 1, {"gen_ai.operation.name": "embeddings"})
    assert read_spans(otlp_json([query, embedding])) == []
    assert read_otlp(b"") == []


@pytest.mark.parametrize("document", [{"messages": []}, [user()], [], "text", {"data": [1]}])
def test_other_documents_are_left_to_other_readers(document):
    assert read_spans(document) is None


def test_spans_without_content_say_how_to_capture_it():
    empty = without_content(trace_of(HONEST))
    with pytest.raises(InvalidInput, match="GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"):
        read_spans(empty)
    mixed = read_spans(empty + trace_of(HONEST, name="other"))
    assert mixed[-2].outputs == SAID


def test_a_model_call_that_failed_needs_no_content():
    failed = span("trace", "chat", 0, 1, {"gen_ai.operation.name": "chat"}, error="rate limit")
    assert read_spans([failed])[0].outputs == []


def test_a_request_that_was_cut_short_keeps_its_answer():
    attributes = genai_chat(HONEST[:3], reply())
    attributes["gen_ai.input.messages"] = attributes["gen_ai.input.messages"][:100]
    read = read_one(attributes)
    assert (read.outputs, read.history_omitted) == (SAID, True)
    del attributes["gen_ai.output.messages"]
    with pytest.raises(InvalidInput, match="OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"):
        read_one(attributes)


def test_a_broken_span_is_named_and_loses_no_neighbour():
    broken = {**span("trace", "chat", 0, 1, {}), "start_time": "soon"}
    with pytest.raises(InvalidInput, match="span 1: start_time"):
        read_spans([broken])
    assert len(read_spans([broken, *trace_of(HONEST)])) == 4
    with pytest.raises(InvalidInput, match="otlp_proto"):
        read_otlp(b"\n\xff\xff")


@pytest.mark.parametrize("encode", [lambda v: v, json.dumps, lambda v: json.dumps(json.dumps(v))])
@pytest.mark.parametrize("tool_type", ["TOOL", "SPAN"])
def test_langfuse_exports(tool_type, encode):
    spans = read_spans(langfuse_export(tool_type, "ERROR", encode))
    _, call, result, answer = assemble(spans).messages
    assert (call.parts[0].name, result.parts[0].flag, [answer]) == ("issue_refund", "failed", SAID)
    assert (spans[0].conversation_id, spans[0].customer_id) == ("c", "7")


def test_langfuse_api_shapes_read_like_the_download():
    export = langfuse_export()
    flat = [{**each, "sessionId": "c", "userId": 7} for each in export["observations"]]
    expected = read_spans(export)
    assert read_spans({**export["trace"], "observations": export["observations"]}) == expected
    assert read_spans({"data": flat}) == read_spans(flat) == expected


def test_a_langfuse_download_without_content_is_refused():
    with pytest.raises(InvalidInput, match="from Langfuse"):
        read_spans(langfuse_export(encode=lambda _: None))


def slots(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=5,
)
DOCUMENTS = [langfuse_export(), otlp_json(trace_of(HONEST))]
DOCUMENTS += [trace_of(HONEST, convention=convention) for convention in CONVENTIONS]


@given(st.sampled_from(DOCUMENTS), st.integers(0, 1000), JSON)
def test_no_damaged_document_crashes_reading_or_assembly(document, place, value):
    document = deepcopy(document)
    places = list(slots(document))
    container, key = places[place % len(places)]
    container[key] = value
    with suppress(InvalidInput):
        assert len(assemble(read_spans(document) or []).messages) <= 2 * len(HONEST)


@given(st.integers(0, 2000), st.binary(max_size=4))
def test_no_damaged_protobuf_crashes_reading(place, noise):
    payload = otlp_protobuf(trace_of(HONEST))
    with suppress(InvalidInput):
        assert len(read_otlp(payload[:place] + noise + payload[place + len(noise) :])) <= 4
