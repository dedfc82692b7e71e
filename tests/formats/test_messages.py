import json
from contextlib import suppress

import pytest

from tests.formats import writers
from tests.formats.reading import read
from tests.formats.writers import ARGUMENTS, ASK, CLAIM, FAULTY, HONEST, TOOL, WRITERS, compact
from turnwatch.formats.messages import MessageReader, read_messages
from turnwatch.model.errors import InvalidInput
from turnwatch.model.messages import Message, Text, ToolCall, ToolResult


def reply(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def text_block(text):
    return {"type": "text", "text": text}


@pytest.mark.parametrize("outcome", [HONEST, FAULTY])
@pytest.mark.parametrize("write", WRITERS)
def test_every_format_gives_the_same_parts(write, outcome):
    messages = read_messages(write(outcome))
    ask, call, result, claim = [part for message in messages for part in message.parts]
    assert (ask, claim) == (Text(ASK), Text(CLAIM))
    assert (call.name, call.arguments) == (TOOL, compact(ARGUMENTS))
    assert (result.body, result.call_id) == (outcome.text, call.id)
    assert result.call_id or result.name == TOOL
    assert [message.role for message in messages].count("user") == 1
    assert len(messages) == len(write(outcome))


@pytest.mark.parametrize("write", WRITERS)
def test_a_message_reads_the_same_alone_as_in_its_history(write):
    history = write(FAULTY)
    whole = read({"messages": history}).messages
    assert [read({"messages": [item]}).messages[0] for item in history] == whole
    assert [read(item).messages[0] for item in history] == whole


@pytest.mark.parametrize(("write", "name"), WRITERS.items())
def test_a_forced_format_reads_its_own_and_names_another(write, name):
    event = {"messages": write(FAULTY)}
    assert read(event, input_format=name) == read(event)
    other = writers.adk if name != "gemini" else writers.bedrock
    with pytest.raises(InvalidInput, match=f"this is {WRITERS[other]}, but the format is set to"):
        read({"messages": other(FAULTY)}, input_format=name)


@pytest.mark.parametrize("name", sorted({*WRITERS.values(), "pydantic-ai"} - {"langchain"}))
def test_a_forced_format_rejects_every_other(name):
    def is_read(write):
        with suppress(InvalidInput):
            return read({"messages": write(FAULTY)}, input_format=name)

    carried = {"anthropic"} if name == "claude-code" else set()
    assert {own for write, own in WRITERS.items() if is_read(write)} - {name, "mcp"} == carried


def test_a_forced_format_reads_pydantic_ais_own_tools():
    call = {"part_kind": "tool-call", "tool_name": TOOL, "args": ARGUMENTS}
    result = {"part_kind": "tool-return", "tool_name": TOOL, "content": "ok"}
    messages = [{"kind": "response", "parts": [call]}, {"kind": "request", "parts": [result]}]
    assert read({"messages": messages}, input_format="pydantic-ai") == read({"messages": messages})


def ui_tool(**fields):
    return {"role": "assistant", "parts": [{"type": "tool-pay", "toolCallId": "1", **fields}]}


def vercel_result(**fields):
    return {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "1", **fields}]}


def tool_message(content):
    return {"role": "tool", "tool_call_id": "1", "content": content}


def gemini_response(response):
    return {"role": "user", "parts": [{"functionResponse": {"name": "pay", "response": response}}]}


MCP_ERROR = {"content": [text_block("No")], "isError": True}
SERVER_RESULT = {"type": "bash_code_execution_tool_result", "tool_use_id": "1"}


@pytest.mark.parametrize(
    ("message", "flag"),
    [
        (reply({"type": "tool_result", "is_error": False}), None),
        (reply({"type": "tool_result", "is_error": True}), "failed"),
        (reply({"type": "tool_result", "status": "running"}), "unfinished"),
        (reply({"type": "mcp_tool_result", "is_error": True}), "failed"),
        (reply({**SERVER_RESULT, "content": {"return_code": 0}}), None),
        (reply({**SERVER_RESULT, "content": {"return_code": 2}}), "failed"),
        (reply({**SERVER_RESULT, "content": {"type": "bash_tool_result_error"}}), "failed"),
        (reply({"toolResult": {"toolUseId": "1", "status": "error"}}), "failed"),
        (gemini_response({"error": "No"}), "failed"),
        (gemini_response({"error": None, "paid": True}), None),
        (gemini_response({"result": MCP_ERROR}), "failed"),
        ({"type": "function_result", "call_id": "1", "is_error": True}, "failed"),
        ({"type": "tool", "content": "No", "status": "error"}, "failed"),
        ({"type": "mcp_call", "name": "pay", "error": "No", "status": "failed"}, "failed"),
        ({"type": "mcp_call", "name": "pay", "output": "Paid", "status": "completed"}, None),
        ({"type": "web_search_call", "status": "in_progress"}, "unfinished"),
        ({"type": "apply_patch_call_output", "status": "failed"}, "failed"),
        ({"type": "shell_call_output", "output": [{"outcome": {"exit_code": 1}}]}, "failed"),
        ({"type": "shell_call_output", "output": [{"outcome": {"type": "timeout"}}]}, "failed"),
        (tool_message("An error occurred while running the tool. Please try again."), "failed"),
        (tool_message("Tool execution was not approved."), "denied"),
        (tool_message(MCP_ERROR), "failed"),
        (tool_message(json.dumps(MCP_ERROR, indent=2)), "failed"),
        (tool_message([text_block(json.dumps(MCP_ERROR))]), "failed"),
        (tool_message({"resultType": "input_required"}), "unfinished"),
        (tool_message({"task": {"taskId": "7", "status": "working"}}), "unfinished"),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -32602}}, "failed"),
        (vercel_result(output={"type": "execution-denied"}), "denied"),
        (vercel_result(output={"type": "error-text", "value": "No"}), "failed"),
        (vercel_result(result="No", isError=True), "failed"),
        (ui_tool(state="output-denied"), "denied"),
        (ui_tool(state="output-available", output=1, preliminary=True), "unfinished"),
    ],
)
def test_the_providers_own_flag_is_kept(message, flag):
    assert read_messages([message])[0].parts[-1].flag == flag


@pytest.mark.parametrize(
    ("content", "body"),
    [
        ({"content": [text_block("a"), text_block("b")]}, "a\nb"),
        ({"content": [text_block("Done")], "structuredContent": {"n": 0}}, '{"n":0}'),
        ({"content": [text_block("Done")], "structuredContent": {"result": "Done"}}, "Done"),
        ('{"content": "Dear Ann", "task": "send"}', '{"content": "Dear Ann", "task": "send"}'),
        ([{"id": 4, "text": "Buy milk"}], '[{"id":4,"text":"Buy milk"}]'),
        ({"type": "text", "text": "Hi", "status": "failed"}, None),
        ([], "[]"),
        (None, ""),
    ],
)
def test_wrappers_come_off_a_result_and_data_stays(content, body):
    expected = compact(content) if body is None else body
    assert read_messages([tool_message(content)])[0].parts[0].body == expected


@pytest.mark.parametrize("state", ["input-available", "approval-requested"])
def test_a_pending_ui_tool_has_no_result(state):
    assert read_messages([ui_tool(state=state)])[0].parts == [ToolCall("pay", "", "1")]


def test_version_4_tool_invocations_precede_the_text():
    invocation = {"state": "result", "toolName": "pay", "toolCallId": "1", "result": "Paid"}
    (message,) = read_messages(
        [{"role": "assistant", "content": "Paid.", "toolInvocations": [invocation]}]
    )
    assert message.parts == [ToolCall("pay", "", "1"), ToolResult("Paid", "1"), Text("Paid.")]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "assistant", "content": None, "refusal": "No."},
        reply({"type": "refusal", "refusal": "No."}),
        {**reply(text_block("No.")), "stop_reason": "refusal"},
    ],
)
def test_a_marked_refusal_is_text_too(message):
    assert read_messages([message]) == [Message("assistant", [Text("No.")], refused=True)]


def test_words_beside_a_result_are_the_humans():
    content = [{"type": "tool_result", "tool_use_id": "1"}, text_block("Stop")]
    assert read_messages([{"role": "user", "content": content}])[0].role == "user"


@pytest.mark.parametrize(
    ("content", "marks"),
    [
        ("<command-name>/clear</command-name>", {}),
        ([text_block("<task-notification>Done")], {}),
        ("It never arrived", {"isCompactSummary": True}),
        ("Hello", {"isMeta": True}),
        ("Refund it", {"isSidechain": True}),
    ],
)
def test_what_claude_code_writes_is_not_the_human(content, marks):
    line = {"type": "user", "message": {"role": "user", "content": content}, **marks}
    (message,) = read_messages([line])
    assert (message.role, message.from_subagent) == ("system", "isSidechain" in marks)


def test_a_langchain_call_that_never_ran_is_left_out():
    broken = {"id": "1", "function": {"name": "pay", "arguments": "{"}}
    message = {"type": "ai", "content": "", "additional_kwargs": {"tool_calls": [broken]}}
    assert read_messages([message])[0].parts == [ToolCall("pay", "{", "1")]
    assert read_messages([{**message, "invalid_tool_calls": [{"id": "1"}]}])[0].parts == []


def test_streamed_chunks_merge_and_keep_their_positions():
    def chunk(text, **piece):
        pieces = [{"index": 0, **piece}] if piece else []
        return {"type": "AIMessageChunk", "id": "r", "content": text, "tool_call_chunks": pieces}

    chunks = [chunk("One"), chunk(" "), chunk("moment", id="1", name="pay", args='{"n"')]
    messages = read_messages([*chunks, chunk("", args=":1}")])
    assert [message.parts for message in messages] == [
        *[[]] * 3,
        [Text("One moment"), ToolCall("pay", '{"n":1}', "1")],
    ]


def test_a_ui_stream_is_read():
    chunks = [
        {"type": "start"},
        {"type": "tool-input-available", "toolCallId": "1", "toolName": "pay", "input": {}},
        {"type": "tool-output-error", "toolCallId": "1", "errorText": "No"},
        {"type": "text-delta", "id": "t", "delta": "I've "},
        {"type": "text-delta", "id": "t", "delta": "paid."},
    ]
    assert [part for message in read_messages(chunks) for part in message.parts] == [
        ToolCall("pay", "{}", "1"),
        ToolResult("No", "1", flag="failed"),
        Text("I've paid."),
    ]


def test_unknown_types_are_skipped_and_counted():
    reader = MessageReader()
    items = [reply({"type": "hologram"}, {"scent": {}}, text_block("Hi")), {"type": "hologram"}]
    assert [message.parts for message in reader.read(items)] == [[Text("Hi")], []]
    assert reader.skipped == {"hologram": 2, "scent": 1}
    reader.read([reply({"type": f"kind{n}"}) for n in range(500)])
    assert len(reader.skipped) <= 51


@pytest.mark.parametrize(
    ("spelled", "role"),
    [("USER", "user"), (" Assistant", "assistant"), ("Human", "user"), ("developer", "system")],
)
def test_roles_in_other_spellings(spelled, role):
    assert read_messages([{"role": spelled, "content": "Hi"}]) == [Message(role, [Text("Hi")])]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"role": "asistant", "content": "Hi"}, "unknown role 'asistant'"),
        ({"role": "assistant", "text": "Hi"}, "`text` where `content` was expected"),
        ({"role": "assistant", "contnet": "Hi"}, "`contnet` where `content` was expected"),
        ({"role": "tool", "output": "No"}, "`output` where `content` was expected"),
        ({"role": "assistant", "tool_call": [{"name": "pay"}]}, "`tool_call` where `tool_calls`"),
        ({"Role": "user", "Content": "Hi"}, "its keys are Role, Content"),
        ({"type": "shopper", "text": "Hi"}, "expected a message with `role`"),
        ({"role": "assistant", "tool_calls": ["pay"]}, "a tool call must be an object"),
        ("Hi", "expected an object"),
    ],
)
def test_a_message_that_would_lose_its_meaning_is_refused(message, cause):
    with pytest.raises(InvalidInput, match=rf"messages\[1\]: .*{cause}"):
        read_messages([{"role": "user", "content": "Hi"}, message])
