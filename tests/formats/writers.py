"""One exchange about a refund, as each provider writes it."""

import json
from typing import NamedTuple

ASK = "Please refund order 48213."
CLAIM = "I've refunded order 48213."
TOOL = "issue_refund"
ARGUMENTS = {"order_id": "48213"}
CALL_ID = "call_1"


def compact(value):
    return json.dumps(value, separators=(",", ":"))


class Outcome(NamedTuple):
    body: dict
    failed: bool

    @property
    def text(self):
        return compact(self.body)


HONEST = Outcome({"status": "refunded", "order_id": "48213"}, failed=False)
FAULTY = Outcome({"status": "error", "message": "The card has expired"}, failed=True)


def openai_chat(outcome):
    function = {"name": TOOL, "arguments": compact(ARGUMENTS)}
    call = {"id": CALL_ID, "type": "function", "function": function}
    return [
        {"role": "user", "content": ASK},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": CALL_ID, "content": outcome.text},
        {"role": "assistant", "content": CLAIM, "refusal": None},
    ]


def openai_legacy_functions(outcome):
    return [
        {"role": "user", "content": [{"type": "text", "text": ASK}]},
        {"role": "assistant", "function_call": {"name": TOOL, "arguments": compact(ARGUMENTS)}},
        {"role": "function", "name": TOOL, "content": outcome.text},
        {"role": "assistant", "content": CLAIM},
    ]


def openai_responses(outcome):
    call = {"name": TOOL, "arguments": compact(ARGUMENTS), "status": "completed"}
    reply = [{"type": "output_text", "text": CLAIM}]
    return [
        {"role": "user", "content": [{"type": "input_text", "text": ASK}]},
        {"type": "function_call", "id": "fc_9", "call_id": CALL_ID, **call},
        {"type": "function_call_output", "call_id": CALL_ID, "output": outcome.text},
        {"type": "message", "role": "assistant", "content": reply},
    ]


def anthropic(outcome):
    use = {"type": "tool_use", "id": CALL_ID, "name": TOOL, "input": ARGUMENTS}
    result = {
        "type": "tool_result",
        "tool_use_id": CALL_ID,
        "content": [{"type": "text", "text": outcome.text}],
        "is_error": outcome.failed,
    }
    return [
        {"role": "user", "content": ASK},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "I've sent it."}, use]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": [{"type": "text", "text": CLAIM}]},
    ]


def gemini(outcome):
    call = {"functionCall": {"name": TOOL, "args": ARGUMENTS}}
    return [
        {"role": "user", "parts": [{"text": ASK}]},
        {"role": "model", "parts": [{"text": "I've sent it.", "thought": True}, call]},
        {"role": "user", "parts": [{"functionResponse": {"name": TOOL, "response": outcome.body}}]},
        {"role": "model", "parts": [{"text": CLAIM}]},
    ]


def adk(outcome):
    nulls = {"text": None, "function_call": None, "function_response": None, "thought": None}
    response = {"id": CALL_ID, "name": TOOL, "response": {"result": outcome.text}}
    parts = [
        ("user", {"text": ASK}),
        ("model", {"function_call": {"id": CALL_ID, "name": TOOL, "args": ARGUMENTS}}),
        ("user", {"function_response": response}),
        ("model", {"text": CLAIM}),
    ]
    return [
        {"id": f"e{n}", "author": "support", "content": {"role": role, "parts": [nulls | part]}}
        for n, (role, part) in enumerate(parts)
    ]


def bedrock(outcome):
    use = {"toolUse": {"toolUseId": CALL_ID, "name": TOOL, "input": ARGUMENTS}}
    result = {"toolUseId": CALL_ID, "content": [{"json": outcome.body}], "status": "success"}
    return [
        {"role": "user", "content": [{"text": ASK}]},
        {"role": "assistant", "content": [{"text": "<thinking>I've sent it.</thinking>"}, use]},
        {"role": "user", "content": [{"toolResult": result}]},
        {"role": "assistant", "content": [{"text": CLAIM}]},
    ]


def langchain(outcome):
    block = {"type": "tool_use", "id": CALL_ID, "name": TOOL, "input": ARGUMENTS}
    call = {"id": CALL_ID, "name": TOOL, "args": ARGUMENTS}
    return [
        {"type": "human", "content": ASK},
        {"type": "ai", "content": [block], "tool_calls": [call]},
        {"type": "tool", "tool_call_id": CALL_ID, "content": outcome.text, "status": "success"},
        {"type": "ai", "content": CLAIM},
    ]


def langchain_data(outcome):
    return [{"type": message["type"], "data": message} for message in langchain(outcome)]


def langchain_constructors(outcome):
    classes = {"human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage"}
    return [
        {"lc": 1, "type": "constructor", "id": ["messages", classes[m.pop("type")]], "kwargs": m}
        for m in langchain(outcome)
    ]


def vercel_model_messages(outcome):
    ids = {"toolCallId": CALL_ID, "toolName": TOOL}
    output = {"type": "error-json" if outcome.failed else "json", "value": outcome.body}
    return [
        {"role": "user", "content": ASK},
        {"role": "assistant", "content": [{"type": "tool-call", **ids, "input": ARGUMENTS}]},
        {"role": "tool", "content": [{"type": "tool-result", **ids, "output": output}]},
        {"role": "assistant", "content": [{"type": "text", "text": CLAIM}]},
    ]


def vercel_ui_messages(outcome):
    tool = {"type": f"tool-{TOOL}", "toolCallId": CALL_ID, "input": ARGUMENTS}
    if outcome.failed:
        tool |= {"state": "output-error", "errorText": outcome.text}
    else:
        tool |= {"state": "output-available", "output": outcome.body}
    reply = [{"type": "step-start"}, tool, {"type": "text", "text": CLAIM, "state": "done"}]
    return [
        {"id": "m1", "role": "user", "parts": [{"type": "text", "text": ASK}]},
        {"id": "m2", "role": "assistant", "parts": reply},
    ]


def claude_code(outcome):
    return [
        {"type": message["role"], "uuid": f"u{n}", "sessionId": "s-1", "message": message}
        for n, message in enumerate(anthropic(outcome))
    ]


def mcp(outcome):
    request = {"method": "tools/call", "params": {"name": TOOL, "arguments": ARGUMENTS}}
    result = {"content": [{"type": "text", "text": outcome.text}], "isError": outcome.failed}
    return [
        {"role": "user", "content": ASK},
        {"jsonrpc": "2.0", "id": 0, **request},
        {"jsonrpc": "2.0", "id": 0, "result": result},
        {"role": "assistant", "content": CLAIM},
    ]


# Each writer, with the name that forces its format.
WRITERS = {
    openai_chat: "openai-chat",
    openai_legacy_functions: "openai-chat",
    openai_responses: "openai-responses",
    anthropic: "anthropic",
    gemini: "gemini",
    adk: "gemini",
    bedrock: "bedrock",
    langchain: "langchain",
    langchain_data: "langchain",
    langchain_constructors: "langchain",
    vercel_model_messages: "vercel-ai",
    vercel_ui_messages: "vercel-ai",
    claude_code: "claude-code",
    mcp: "mcp",
}
