import copy
import json
from contextlib import suppress

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.reading import NOW, read_paths
from tests.formats.writers import FAULTY, WRITERS
from turnwatch.formats import blocks
from turnwatch.formats.records import RecordReader
from turnwatch.model.errors import InvalidInput
from turnwatch.model.events import Event
from turnwatch.model.messages import Segment
from turnwatch.model.settings.input import InputSettings
from turnwatch.model.spans import Span
from turnwatch.model.times import parse_time

EVENTS = [{"id": "c", "messages": write(FAULTY)} for write in WRITERS]
WORDS = [
    *Event.model_fields,
    *blocks._TYPES,
    *blocks._KEYS,
    *("type", "role", "content", "parts", "text", "status", "state", "output", "result", "id"),
    *("choices", "request", "response", "metadata", "message", "jsonrpc", "tool", "assistant"),
    *("AIMessageChunk", "tool_call_chunks", "toolInvocations", "input", "user", "data", "uuid"),
]
SCALARS = st.sampled_from(
    [None, True, 0, -1, 2**70, 1.5, float("nan"), 1e308, "", "\0", "\ud83d", "{", "[]", *WORDS]
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3)
    ),
    max_leaves=6,
)


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            yield from containers(child)


@st.composite
def damaged_events(draw):
    event = copy.deepcopy(draw(st.sampled_from(EVENTS)))
    for _ in range(draw(st.integers(1, 3))):
        found = list(containers(event))
        target = found[draw(st.integers(0, len(found) - 1))]
        keys = [*target, draw(st.sampled_from(WORDS))] if isinstance(target, dict) else [0, -1]
        target[draw(st.sampled_from(keys))] = draw(VALUES)
    return event


def assert_storable_or_refused(payload):
    with suppress(InvalidInput):
        for item in RecordReader(InputSettings()).read(payload, arrival=NOW, fallback_id="key"):
            stored = msgspec.msgpack.encode(item)
            assert msgspec.msgpack.decode(stored, type=Segment | Span) == item
            assert "\\x00" not in repr(item)


@settings(max_examples=600)
@given(damaged_events() | VALUES)
def test_no_document_crashes_the_reader(document):
    assert_storable_or_refused(json.dumps(document).encode())
    if isinstance(document, dict) and isinstance(document.get("messages"), list):
        for message in document["messages"]:
            assert_storable_or_refused(json.dumps(message).encode())


@settings(max_examples=300)
@given(st.sampled_from([b"", b"\n", b"\x1f\x8b", b"\0\0\0\0\1", b"{", b'["']), st.binary())
def test_no_bytes_crash_the_reader(start, rest):
    assert_storable_or_refused(start + rest)


@settings(max_examples=200)
@given(st.sampled_from(EVENTS), st.sampled_from([None, 1]), st.data())
def test_a_damaged_file_is_never_passed_over_in_silence(tmp_path_factory, event, indent, data):
    content = json.dumps([event, *event["messages"]], indent=indent).encode()
    at = data.draw(st.integers(0, len(content)))
    damage = data.draw(st.sampled_from([b"", b'"', b"\\", b"\n", b"]", b"}", b"[", b"\xff", b"\0"]))
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_bytes(content[:at] + damage + content[at + 1 :])
    segments, rejections = read_paths(path)
    assert rejections or sum(len(s.messages) for s in segments) == 2 * len(event["messages"])


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"0129:/-+. TZ(", "2027", "99", "Jan", "GMT", "e9"])).map("".join))
def test_a_time_is_read_or_refused(text):
    with suppress(ValueError):
        assert 0 <= parse_time(text) < 1e11
