import gzip
import io
import json
import sys

import pytest

from tests.formats.reading import HELLO, NOW, json_lines, read, read_paths
from tests.formats.writers import FAULTY, WRITERS, claude_code, openai_chat, vercel_ui_messages
from turnwatch.formats.files import read_files, total_bytes
from turnwatch.formats.records import RecordReader
from turnwatch.model.errors import UserError
from turnwatch.model.settings.input import InputSettings

EVENTS = [{"id": f"c-{n}", "messages": openai_chat(FAULTY)} for n in range(12)]
LINES = json_lines(EVENTS)


@pytest.fixture
def save(tmp_path):
    def save(content, name="chat.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


LAYOUTS = {
    "lines": json_lines,
    "array": json.dumps,
    "indented array": lambda records: json.dumps(records, indent=2),
    "unindented array": lambda records: json.dumps(records, indent=0),
    "an element a line": lambda records: "[\n" + ",\n".join(map(json.dumps, records)) + "\n]",
    "jq": lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
    "no line breaks": lambda records: "".join(map(json.dumps, records)),
    "BOM and CRLF": lambda records: "\ufeff" + json_lines(records).replace("\n", "\r\n"),
    "BOM and array": lambda records: "\ufeff" + json.dumps(records, indent=1),
    "CR": lambda records: json_lines(records).replace("\n", "\r"),
    "blank lines": lambda records: "\n\n" + json_lines(records).replace("\n", "\n  \n"),
    "joined files": lambda records: "".join("\ufeff" + json_lines([one]) for one in records),
    "gzip": lambda records: gzip.compress(json_lines(records).encode()),
    "joined gzip": lambda records: b"".join(
        gzip.compress(json_lines([r]).encode()) for r in records
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_conversations_in_any_layout(save, layout):
    assert read_paths(save(LAYOUTS[layout](EVENTS))) == ([read(event) for event in EVENTS], [])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("write", WRITERS)
def test_bare_messages_are_one_conversation(save, write, layout):
    segments, rejections = read_paths(save(LAYOUTS[layout](write(FAULTY))))
    assert rejections == []
    assert len({segment.conversation_id for segment in segments}) == 1
    messages = [message for segment in segments for message in segment.messages]
    assert messages == read({"messages": write(FAULTY)}).messages


@pytest.mark.parametrize("layout", ["lines", "array", "indented array", "jq"])
@pytest.mark.parametrize("conversation", [[HELLO], {"messages": [HELLO]}])
def test_unnamed_conversations_stay_apart(save, layout, conversation):
    segments, _ = read_paths(save(LAYOUTS[layout]([conversation] * 3)))
    assert len({segment.conversation_id for segment in segments}) == 3


def test_ids_depend_on_the_file_and_not_on_how_its_path_is_typed(save, monkeypatch):
    def conversation_id(path):
        return read_paths(path)[0][0].conversation_id

    lines = json_lines([HELLO] * 8)
    monday, tuesday = save(lines, "monday/chat.jsonl"), save(lines, "tuesday/chat.jsonl")
    first = conversation_id(monday)
    assert first.startswith("chat.jsonl@")
    assert conversation_id(tuesday) != first
    monkeypatch.chdir(monday.parent)
    assert conversation_id("chat.jsonl") == conversation_id(".") == first
    assert conversation_id(save(lines * 2, "monday/chat.jsonl")) == first
    assert conversation_id(save(lines.replace("Hello", "Hi"), "monday/chat.jsonl")) != first


@pytest.mark.parametrize("write", WRITERS)
def test_a_record_reads_the_same_with_its_conversation_as_the_kafka_key(save, write):
    path = save(json_lines([*write(FAULTY), {"messages": write(FAULTY)}, [EVENTS[0], [HELLO]]]))
    reader = RecordReader(InputSettings())
    records = list(read_files([path], InputSettings()))
    assert len(records) == len(write(FAULTY)) + 3
    for record in records:
        scanned = reader.read(record.payload, arrival=NOW, fallback_id=record.fallback_id)
        key = scanned[0].conversation_id
        assert reader.read(record.payload, arrival=NOW, fallback_id=key) == scanned


@pytest.mark.parametrize("line", [1, 2, 12])
@pytest.mark.parametrize("broken", ['{"id": "x", "messages": [', "Traceback", '{"a": 1}', "[1, 2]"])
def test_a_bad_line_is_named_and_the_rest_is_read(save, line, broken):
    lines = LINES.splitlines()
    lines[line - 1] = broken
    segments, (rejection,) = read_paths(save("\n".join(lines)))
    assert len(segments) == 11
    assert f"chat.jsonl:{line}: " in rejection


def test_a_bad_element_is_named_and_the_rest_is_read(save):
    text = LAYOUTS["an element a line"](EVENTS).replace('"c-3"', "c-3")
    segments, (rejection,) = read_paths(save(text))
    assert len(segments) == 11
    assert "chat.jsonl:5#4: not JSON" in rejection


def test_a_broken_message_leaves_a_known_gap(save):
    lines = json_lines(openai_chat(FAULTY)).splitlines()
    lines[2] = lines[2][:30]
    segments, _ = read_paths(save("\n".join(lines)))
    assert [segment.first_index for segment in segments] == [0, 1, 3]


@pytest.mark.parametrize("content", [LINES[:-40], json.dumps(EVENTS)[:-40]], ids=["lines", "array"])
def test_a_file_that_is_cut_short_keeps_its_whole_records(save, content):
    segments, (rejection,) = read_paths(save(content))
    assert len(segments) == 11
    assert "cut short" in rejection


def test_a_gzip_that_is_cut_short_keeps_its_whole_records(save):
    segments, rejections = read_paths(save(gzip.compress(LINES.encode(), compresslevel=0)[:-60]))
    assert len(segments) == 11
    assert rejections[-1].endswith("chat.jsonl: the gzip data is cut short")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LINES.encode("utf-16"), "UTF-16"),
        (LINES.encode("utf-16-le"), "UTF-16"),
        ("role,content\n" + "user,Hello\n" * 50, "not JSON; expected an object"),
        ("[1, 2, 3]", "expected a JSON object"),
        ("[]", "holds no messages"),
        ("\n\n", "holds no messages"),
        ("", "holds no messages"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_file_with_nothing_to_read_is_refused_once(save, content, cause):
    segments, (rejection,) = read_paths(save(content))
    assert segments == []
    assert cause in rejection


def test_an_oversized_line_is_passed_over(save):
    lines = LINES.splitlines(keepends=True)
    lines[4] = json_lines([{"role": "user", "content": "x" * 9000}])
    segments, (rejection,) = read_paths(save("".join(lines)), max_event_bytes="2KiB")
    assert len(segments) == 11
    assert "chat.jsonl:5: the record is larger than max_event_bytes (2,048)" in rejection


def test_an_array_may_be_larger_than_a_record(save):
    segments, rejections = read_paths(save(json.dumps(EVENTS * 300)), max_event_bytes="2KiB")
    assert (len(segments), rejections) == (3600, [])


def test_a_folder_is_read_in_order_and_each_file_once(save, tmp_path):
    save(json.dumps(EVENTS[1]), "b/x.JSON")
    save(gzip.compress(json.dumps(EVENTS[2]).encode()), "c/x.ndjson.gz")
    first = save(json.dumps(EVENTS[0]), "a.json")
    for ignored in ("notes.txt", ".git/x.json", "._a.json"):
        save("Not a transcript", ignored)
    save("", "empty.jsonl")
    assert read_paths(tmp_path, first) == ([read(event) for event in EVENTS[:3]], [])
    sizes = []
    list(read_files([tmp_path], InputSettings(), sizes.append))
    assert sum(sizes) == total_bytes([tmp_path]) > 0


def test_a_path_with_nothing_behind_it_is_an_error(tmp_path):
    with pytest.raises(UserError, match="missing: No such file"):
        read_paths(tmp_path / "missing")
    with pytest.raises(UserError, match=r"no \.json"):
        read_paths(tmp_path)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(LINES.encode()))))
    assert total_bytes(["-"]) is None
    assert read_paths("-") == ([read(event) for event in EVENTS], [])


def test_a_ui_message_saved_as_it_grows_is_read_once(save):
    ask, reply = vercel_ui_messages(FAULTY)
    early = {**reply, "parts": reply["parts"][:2]}
    segments, _ = read_paths(save(json_lines([ask, early, reply, reply])))
    assert [len(m.parts) for segment in segments for m in segment.messages] == [1, 0, 0, 3]


def test_a_claude_code_session_takes_in_its_subagents_by_time(save, tmp_path):
    ask, call, result, claim = (
        {**line, "timestamp": f"2027-01-02T10:00:0{n}Z"}
        for n, line in enumerate(claude_code(FAULTY))
    )
    summary = {"type": "summary", "summary": "A refund", "leafUuid": "u3"}
    session = save(json_lines([summary, ask, claim]), "s-1.jsonl")
    marks = {"isSidechain": True, "agentId": "a1"}
    save(json_lines([call | marks, result | marks]), "s-1/subagents/agent-a1.jsonl")
    for path in (session, tmp_path):
        segments, rejections = read_paths(path)
        assert rejections == []
        assert [s.event_id for s in segments] == ["u0", "u1", "u2", "u3"]
        assert [s.messages[0].from_subagent for s in segments] == [False, True, True, False]
        assert {(s.conversation_id, s.agent) for s in segments} == {("s-1", "default")}


def test_utf_16_is_named_in_a_file_past_the_size_limit(save):
    _, [rejection] = read_paths(save(LINES.encode("utf-16")), max_event_bytes=1024)
    assert "UTF-16" in rejection
