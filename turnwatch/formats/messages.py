"""Provider messages of any format, as `Message`s.

Each message is recognised by its own shape, so that it reads the same alone and in a history.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from turnwatch.formats import claude_code, gemini, langchain, mcp, openai_chat, pydantic_ai
from turnwatch.formats.blocks import BlockDispatcher, table_name, wrong_format
from turnwatch.formats.chunks import merge_chunks
from turnwatch.formats.mistyped import list_keys, misplaced_key, refuse_misplaced
from turnwatch.formats.parts import Json, as_dict, as_list, as_text, words
from turnwatch.formats.payloads import decode_json
from turnwatch.model.errors import InvalidInput
from turnwatch.model.messages import Message, Part, Role, Text, ToolCall, ToolResult

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent", "bot"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
    **dict.fromkeys(("system", "developer", "data"), "system"),
}
_WRAPPERS = {
    "langchain": langchain.unwrap,
    "claude-code": claude_code.unwrap,
    "pydantic-ai": pydantic_ai.unwrap,
    "gemini": gemini.unwrap,
    "mcp": mcp.unwrap,
}
_THINKING_TAG = re.compile("</?think")
_BODY_KEYS = ("request", "response", "input", "contents", "events", "history")
_RESULT_BLOCKS = ("tool-result", "tool-approval-response", "tool_result", "tool_call_response")


def read_messages(messages: Iterable[Any]) -> list[Message]:
    """Read dicts or an SDK's own objects, one `Message` for each. Raises `InvalidInput`."""
    try:
        plain = to_json(list(messages), by_alias=False, bytes_mode="base64", fallback=vars)
    except PydanticSerializationError as error:
        raise InvalidInput(f"the messages cannot be written as JSON: {error}") from None
    return MessageReader().read(decode_json(plain))


def is_message(item: object) -> bool:
    """Whether this is one message, as opposed to an event, a span or something unknown."""
    if not isinstance(item, dict) or "messages" in item:
        return False
    if item.get("role") or table_name(as_text(item.get("type"))):
        return True
    return any((unwrap(item) or {}).get("role") for unwrap in _WRAPPERS.values())


def is_bookkeeping(item: Json) -> bool:
    """A line of a Claude Code log that is no message. Others' records have a `sessionId` too."""
    is_other = table_name(as_text(item.get("type"))) or not item.keys().isdisjoint(_BODY_KEYS)
    return not is_other and claude_code.is_bookkeeping(item)


class MessageReader:
    """Reads decoded JSON. `skipped` counts the blocks and items of unknown types, by type."""

    def __init__(self, only: str = "auto") -> None:
        self.skipped: Counter[str] = Counter()
        self._only = only
        self._refuses_chat_tools = only not in ("auto", "openai-chat", "langchain")
        self._blocks = BlockDispatcher(only, self.skipped)

    def read(self, items: list[Any]) -> list[Message]:
        messages: list[Message] = []
        is_merged = False
        try:
            while len(messages) < len(items):
                item = items[len(messages)]
                if self._refuses_chat_tools and _has_chat_tools(item):
                    raise wrong_format("openai-chat", self._only)
                if type(item) is not dict:
                    messages.append(self._read_pair(item))
                elif item.get("role") and "parts" not in item:
                    messages.append(self._read_message(item))
                elif is_merged:
                    messages.append(self._read_item(item))
                else:
                    items, is_merged = merge_chunks(items), True
        except InvalidInput as error:
            raise InvalidInput(f"messages[{len(messages)}]: {error}") from None
        return messages

    def _read_pair(self, item: object) -> Message:
        """LangChain lets ("user", "Hello") stand for a message."""
        if isinstance(item, list) and len(item) == 2 and isinstance(item[0], str):
            return self._read_message({"role": item[0], "content": item[1]})
        raise InvalidInput("expected an object with `role` and `content`")

    def _read_item(self, item: Json) -> Message:
        if item.get("role"):
            return self._read_message(item)
        for name, unwrap in _WRAPPERS.items():
            if (inner := unwrap(item)) is not None:
                if self._only not in ("auto", name) and name != "mcp":
                    raise wrong_format(name, self._only)
                message = self._read_message(inner)
                message.from_subagent = claude_code.is_from_subagent(item)
                return message
        kind = as_text(item.get("type"))
        if kind.lower() in _ROLES:
            return self._read_message({**item, "role": kind})
        # Words whose speaker is unknown cannot be skipped: they may be the claim.
        if kind in ("", "text") or (not table_name(kind) and misplaced_key(item, "content")):
            raise InvalidInput(
                f"expected a message with `role` and `content`; its keys are {list_keys(item)}"
            )
        parts = list(self._blocks.read(item))
        return Message("tool" if _only_results(parts) else "assistant", parts)

    def _read_message(self, message: Json) -> Message:
        spelled = message["role"]
        role = _ROLES.get(spelled) if type(spelled) is str else None
        role = role or _read_role(spelled)
        content = message.get("content")
        if message.get("parts") is not None:
            return self._read_blocks(message, message["parts"], role)
        if content is None and not message.get("tool_calls"):
            refuse_misplaced(message, "content")
        if role == "tool" and not _holds_results(content):
            return Message(role, [openai_chat.read_result(message)])
        if type(content) is str:
            parts: list[Part] = [Text(content)] if content and not content.isspace() else []
            if role == "assistant":
                return self._finish_reply(message, parts)
            return Message(role, parts)
        if content is None and role == "assistant":
            return self._finish_reply(message, [])
        return self._read_blocks(message, content, role)

    def _read_blocks(self, message: Json, content: object, role: Role) -> Message:
        blocks = content if isinstance(content, list) else [content]
        parts = [part for block in blocks for part in self._blocks.read(block)]
        if role != "assistant":
            return Message("tool" if _only_results(parts) else role, parts)
        reply = self._finish_reply(message, parts)
        if any(as_dict(block).get("type") == "refusal" for block in blocks):
            reply.refused = True
        return reply

    def _finish_reply(self, message: Json, parts: list[Part]) -> Message:
        for part in parts:
            if type(part) is Text and "think" in part.text and _THINKING_TAG.search(part.text):
                parts = [kept for each in parts for kept in _without_thinking(each)]
                break
        if len(message) == 2 and "content" in message:
            return Message("assistant", parts)
        if refusal := message.get("refusal"):
            parts += words(refusal)
        if transcript := as_dict(message.get("audio")).get("transcript"):
            parts += words(transcript)
        if calls := openai_chat.read_calls(message):
            # LangChain lists a call again beside the provider's own block for it.
            listed = {part.id or part.name for part in parts if type(part) is ToolCall}
            parts += [c for c in calls if c.id not in listed and c.name not in listed]
        elif "toolInvocations" in message and "parts" not in message:
            for invocation in reversed(as_list(message["toolInvocations"])):
                parts[:0] = self._blocks.read({**as_dict(invocation), "type": "tool-invocation"})
        else:
            refuse_misplaced(message, "tool_calls")
        return Message("assistant", parts, bool(refusal) or message.get("stop_reason") == "refusal")


def _read_role(spelled: object) -> Role:
    name = as_text(spelled).strip().lower()
    if name not in _ROLES:
        raise InvalidInput(f"unknown role {name[:40]!r}; expected user, assistant, tool or system")
    return _ROLES[name]


def _only_results(parts: list[Part]) -> bool:
    return bool(parts) and all(type(part) is ToolResult for part in parts)


def _holds_results(content: object) -> bool:
    """Whether a tool message's content is a list of results, and not the body of one."""
    if type(content) is not list or not content:
        return False
    first = as_dict(content[0])
    return first.get("type") in _RESULT_BLOCKS or "toolResult" in first


def _has_chat_tools(item: object) -> bool:
    """Chat Completions has its calls and results outside the blocks that tell other formats."""
    if not isinstance(item, dict) or not item.get("role") or item.get("parts") is not None:
        return False
    is_result = _read_role(item["role"]) == "tool" and not _holds_results(item.get("content"))
    return is_result or bool(openai_chat.read_calls(item))


def _without_thinking(part: Part) -> list[Part]:
    """Nova, DeepSeek and Qwen models write their reasoning into the text, between tags."""
    if not isinstance(part, Text):
        return [part]
    text = part.text
    for tag in ("thinking", "think"):
        before, *rest = text.split(f"<{tag}>")
        # A chat template may write the opening tag itself, so that only the closing one is here.
        text = "".join(piece.split(f"</{tag}>", 1)[-1] for piece in (before, *rest))
    return words(text.strip())
