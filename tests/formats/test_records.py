import gzip
import json
from datetime import UTC, datetime

import msgspec
import pytest

from tests.formats.reading import HELLO, NOW, read
from turnwatch.formats.records import RecordReader
from turnwatch.model.errors import InvalidInput
from turnwatch.model.messages import Message, Segment, Text, ToolSpec
from turnwatch.model.settings.input import InputSettings

EVENT = {"conversation_id": "c-81", "messages": [HELLO]}
PAYLOAD = json.dumps(EVENT).encode()
GZIPPED = gzip.compress(PAYLOAD, mtime=0)
REPLY = {"role": "assistant", "content": "Hi"}
TEN_O_CLOCK = datetime(2027, 1, 2, 10, tzinfo=UTC).timestamp()


def test_every_field_of_the_contract():
    fields = {
        "conversation_id": "c-81",
        "customer_id": "u-7",
        "agent": "support",
        "event_id": "e-3",
        "first_index": 4,
        "agent_version": "1.2",
        "model": "m",
        "trace_url": "https://traces.example/1",
        "expected_state": {"refund": {"status": "refunded"}},
        "backfill": True,
    }
    assert read({**fields, "timestamp": "2027-01-02T10:00:00Z", "messages": [HELLO]}) == Segment(
        messages=[Message("user", [Text("Hello")])], timestamp=TEN_O_CLOCK, **fields
    )


def test_null_and_empty_fields_are_absent():
    segment = read({**EVENT, "agent": "", "timestamp": None, "customer_id": float("nan")})
    assert (segment.agent, segment.timestamp, segment.customer_id) == ("default", NOW, "")


@pytest.mark.parametrize(
    ("envelope", "expected"),
    [
        ({"conversation_id": "a", "id": "b"}, "a"),
        ({"session_id": "a", "id": "b"}, "b"),
        ({"id": 81}, "81"),
        ({"id": 81.0}, "81"),
        ({"ConversationID": " a "}, "a"),
        ({"conversation": {"id": "a"}}, "a"),
        ({"config": {"configurable": {"thread_id": "a"}}}, "a"),
        ({"id": "chatcmpl-1", "object": "chat.completion"}, "key"),
        ({}, "key"),
    ],
)
def test_where_the_conversation_id_comes_from(envelope, expected):
    assert read({**envelope, "messages": [HELLO]}).conversation_id == expected


def test_an_event_needs_some_id():
    with pytest.raises(InvalidInput, match="no conversation_id"):
        read({"messages": [HELLO]}, fallback_id="")


@pytest.mark.parametrize(
    "spelled",
    [
        *("2027-01-02T10:00:00.000Z", "2027-01-02 10:00", "2027-01-02T11:00:00+0100"),
        *("20270102T100000Z", "2027-01-02t10:00:00z", "2027-01-02 10:00:00 UTC"),
        *("2027/01/02 10:00", "Sat, 02 Jan 2027 10:00:00 GMT", "January 2, 2027 10:00 AM"),
        *("Sat Jan 02 2027 11:00:00 GMT+0100 (CET)", "2027-01-02T11:00+01:00[Europe/Paris]"),
        *(TEN_O_CLOCK, str(int(TEN_O_CLOCK)), int(TEN_O_CLOCK) * 1000, int(TEN_O_CLOCK) * 10**9),
    ],
)
def test_spellings_of_one_time(spelled):
    assert read({**EVENT, "timestamp": spelled}).timestamp == TEN_O_CLOCK


def test_the_future_is_clamped():
    assert read({**EVENT, "timestamp": "2099-01-01"}).timestamp == NOW


def test_the_last_messages_time_stands_in():
    assert read({"messages": [HELLO, {**REPLY, "timestamp": TEN_O_CLOCK}]}).timestamp == TEN_O_CLOCK


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"timestamp": "01/02/2027 10:00"}, "timestamp: '01/02/2027 10:00' is an ambiguous date"),
        ({"timestamp": "13/12/26"}, "ambiguous date"),
        ({"timestamp": "10:00"}, "ambiguous date"),
        ({"timestamp": "2027-01-02 10:00 CST"}, "ambiguous time zone"),
        ({"timestamp": "yesterday"}, "not a time"),
        ({"timestamp": True}, "not a time"),
        ({"first_index": 10**30}, "first_index: .* less than 1000000"),
        ({"first_index": -1}, "first_index"),
        ({"first_index": 999_999, "messages": [HELLO] * 2}, "longer than 1,000,000 messages"),
        ({"conversation_id": "c" * 257}, "conversation_id: .* at most 256"),
        ({"customer_id": ["u"]}, "customer_id"),
        ({"expected_state": {"status": "refunded"}}, "expected_state.status"),
        ({"expected_state": {"refund": {"n": 10**30}}}, "64 bits"),
        ({"expected_state": {"refund": {"n": "x" * 70_000}}}, "larger than 65,536"),
        ({"custmer_id": "u-7"}, r"'custmer_id' \(did you mean customer_id\?\)"),
        ({"frist_index": 3}, "did you mean first_index"),
        ({"metadata": {"timestmap": 3}}, "did you mean timestamp"),
        ({"messages": "Hello"}, "expected an array"),
        ({"messages": [{"type": "click"}, {"type": "scroll"}]}, "none is a message"),
    ],
)
def test_a_bad_field_is_named(fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(EVENT | fields)


@pytest.mark.parametrize(
    "fields",
    [
        {"customer_ip": "10.0.0.1", "timestamps": [], "user": {"plan": "gold"}, "labels": [1]},
        {"time": "3.2s", "created": True, "ts": 12.25, "metadata": {"agent": [], "timestamp": 3}},
        {"trace_url": "javascript:alert(1)"},
    ],
)
def test_other_keys_do_no_harm(fields):
    assert read(EVENT | fields) == read(EVENT)


@pytest.mark.parametrize(
    ("body", "history_omitted"),
    [
        ({"messages": [HELLO], "choices": [{"message": REPLY}]}, False),
        ({"request": {"messages": [HELLO]}, "response": {"choices": [{"message": REPLY}]}}, False),
        ({"request": {"messages": [HELLO]}, "response": {"type": "message", **REPLY}}, False),
        ({"input": "Hello", "output": [REPLY]}, False),
        ({"input": "Hello", "output": [REPLY], "previous_response_id": "resp_1"}, True),
        ({"messages": [HELLO], "output": {"message": REPLY}}, False),
        ({"contents": [HELLO], "candidates": [{"content": {"parts": [{"text": "Hi"}]}}]}, False),
        ({"id": "s", "events": [HELLO, REPLY]}, False),
        ({"values": {"messages": [HELLO, REPLY]}}, False),
        ({"messages": json.dumps([HELLO, REPLY])}, False),
        (json.dumps({"messages": [HELLO, REPLY]}), False),
        ([HELLO, REPLY], False),
    ],
)
def test_request_and_response_bodies(body, history_omitted):
    segment = read(body)
    assert segment.messages == [
        Message("user", [Text("Hello")]),
        Message("assistant", [Text("Hi")]),
    ]
    assert segment.history_omitted == history_omitted


def test_a_response_alone_lacks_its_history():
    segment = read({"id": "chatcmpl-1", "created": 10**9, "choices": [{"message": REPLY}]})
    assert (segment.history_omitted, segment.timestamp) == (True, 10**9)


PAY = {"name": "pay", "description": "Pays"}


@pytest.mark.parametrize(
    "fields",
    [
        {"tools": [{"type": "function", "function": PAY}, {"type": "web_search"}]},
        {"tools": [PAY]},
        {"tools": [{"functionDeclarations": [PAY]}]},
        {"tools": {"pay": {"description": "Pays"}}},
        {"toolConfig": {"tools": [{"toolSpec": PAY}]}},
        {"messages": [{"type": "mcp_list_tools", "tools": [PAY]}]},
        {"messages": [{"jsonrpc": "2.0", "id": 1, "result": {"tools": [PAY]}}]},
    ],
)
def test_tool_definitions(fields):
    assert read(EVENT | fields).tools == [ToolSpec("pay", "Pays")]


@pytest.mark.parametrize(
    ("hints", "read_only"),
    [({"readOnlyHint": True}, True), ({"destructiveHint": True}, False), ({"title": "Pay"}, None)],
)
def test_mcp_annotations(hints, read_only):
    assert read({**EVENT, "tools": [{**PAY, "annotations": hints}]}).tools[0].read_only is read_only


def test_a_field_mapping():
    mapping = {
        "field_messages": "data.turns",
        "field_conversation_id": "/data/ticket",
        "field_customer_id": "people[0].ref",
        "field_agent": "bot",
        "field_timestamp": "at",
    }
    own = {"data": {"turns": [HELLO], "ticket": 9}, "people": [{"ref": "u"}], "bot": "b", "at": 5}
    segment = read({**own, "id": "row-1"}, **mapping)
    assert segment == Segment("9", read(EVENT).messages, 5, agent="b", customer_id="u")
    assert read(EVENT, **mapping) == read(EVENT)
    with pytest.raises(InvalidInput, match=r"nothing is at field_messages \(data.turns\)"):
        read({"data": {}}, **mapping)
    with pytest.raises(InvalidInput, match=r"nothing is at field_conversation_id"):
        read({**own, "id": "row-1", "data": {"turns": [HELLO]}}, **mapping)


@pytest.mark.parametrize(
    "payload",
    [b"\0\0\0\0\x07" + PAYLOAD, GZIPPED, b"\xef\xbb\xbf" + PAYLOAD, b"\n" + PAYLOAD],
    ids=["schema registry", "gzip", "byte order mark", "blank line"],
)
def test_framing_comes_off(payload):
    assert read(payload) == read(EVENT)


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"\0\0\0\0\x07\x08c-81\x02", r"Avro or Protobuf \(Schema Registry id 7\)"),
        (b"Obj\x01\x04", "Avro"),
        (PAYLOAD.decode().encode("utf-16"), "UTF-16"),
        (PAYLOAD.decode().encode("utf-16-le"), "UTF-16"),
        (PAYLOAD.decode().encode("utf-16-be"), "UTF-16"),
        (PAYLOAD.replace(b"Hello", b"Ol\xe1"), "not UTF-8"),
        (PAYLOAD.decode().replace('"', "“").encode(), "straight double quotes"),
        (PAYLOAD[:-9], "cut short"),
        (GZIPPED[:-9], "cut short"),
        (b"", "empty"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[" + b"{}," * 1_000_001, "over 1,000,000 objects"),
        *((nothing, "expected an event with `messages`") for nothing in (b"{}", b"[]", b"7")),
        (b'{"level": "info", "message": "started"}', r"no messages among the keys \(level, m"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_unreadable_record_names_its_cause(payload, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(payload)


def test_half_an_emoji_and_nul_become_storable():
    event = {"id": "c\0", "messages": [{"role": "user", "content": "a\ud83d b\0 \U0001f600"}]}
    segment = read(event)
    assert segment.conversation_id == "c\ufffd"
    assert segment.messages[0].parts == [Text("a? b\ufffd \U0001f600")]
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(segment), type=Segment) == segment


def test_an_array_of_events_is_read_whole_or_not_at_all():
    reader = RecordReader(InputSettings())
    events = [EVENT, {**HELLO, "conversation_id": "other"}]
    segments = reader.read(json.dumps(events).encode(), arrival=NOW, backfill=True)
    assert [(s.conversation_id, s.backfill) for s in segments] == [("c-81", True), ("other", True)]
    with pytest.raises(InvalidInput, match=r"^\[2\]: no messages"):
        reader.read(json.dumps([*events, {}]).encode(), arrival=NOW)
