"""Weaves the spans of one trace into one transcript, in which everything stands once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from msgspec.structs import replace

from turnwatch.engine.part_keys import call_key, text_key
from turnwatch.engine.span_tree import SpanTree, call_of, is_handoff, result_of
from turnwatch.engine.trace_threads import Exchange, Thread, Transcript, holds_history
from turnwatch.model.messages import Message, Text, ToolCall, ToolResult
from turnwatch.model.spans import Span


@dataclass(slots=True)
class Assembly:
    history: list[Message]  # what the first request repeats from before this trace
    messages: list[Message]
    agent: str
    model: str
    history_omitted: bool
    incomplete: bool  # the model went on after a result that no span holds


def assemble(spans: Sequence[Span]) -> Assembly:
    return _Weaver(SpanTree(spans)).weave()


def split_instructions(chat: Span) -> tuple[list[Message], list[Message]]:
    """Instructions often change from one request to the next, where history only grows."""
    return (
        [message for message in chat.inputs if message.role == "system"],
        [message for message in chat.inputs if message.role != "system"],
    )


class _Weaver:
    def __init__(self, tree: SpanTree) -> None:
        self._tree = tree
        self._chats = tree.chats or _agent_as_chats(tree)
        self._transcript = Transcript()
        self._main = Thread(self._transcript, from_subagent=False)
        self._subagents: dict[tuple[str, int], Thread] = {}
        self._latest_subagent: Thread | None = None
        self._running: dict[str, Exchange] = {}
        self._incomplete = False
        outside_tools = [c for c in self._chats if not (tree.below_tool(c) or tree.during_tool(c))]
        self._asides = _find_asides(outside_tools)
        speaking = [chat for chat in outside_tools if chat.span_id not in self._asides]
        self._first = speaking[0] if speaking else None
        self._speaker = self._first
        self._last_agent = tree.agent_of(speaking[-1]) if speaking else ""

    def weave(self) -> Assembly:
        history_length = self._read_history()
        steps = chain(
            ((tool.start, tool.end, self._start_tool, tool) for tool in self._tree.tools),
            ((tool.end, tool.end, self._end_tool, tool) for tool in self._tree.tools),
            ((chat.start, chat.start, self._read_chat, chat) for chat in self._chats),
        )
        # The sort is stable: at one instant, a tool ends before the model is asked again.
        for *_, read, span in sorted(steps, key=lambda step: step[:2]):
            read(span)
        messages = self._transcript.messages
        return Assembly(
            history=messages[:history_length],
            messages=messages[history_length:],
            agent=self._tree.agent_of(self._speaker) if self._speaker else "",
            model=self._speaker.model if self._speaker else "",
            history_omitted=bool(self._first and self._first.history_omitted),
            incomplete=self._incomplete,
        )

    def _read_history(self) -> int:
        """Read the first request ahead of any tool span, and say how much of it is history."""
        if self._first:
            self._main.read_inputs(self._first.inputs, self._first.start, by_human=True)
        roles = [message.role for message in self._transcript.messages]
        return len(roles) - roles[::-1].index("assistant") if "assistant" in roles else 0

    def _read_chat(self, chat: Span) -> None:
        thread = self._main
        if chat is not self._first:
            if self._is_subagent(chat):
                thread = self._subagent(chat)
            by_human = thread is self._main and not self._is_other_agent(chat)
            thread.read_inputs(split_instructions(chat)[1], chat.start, by_human=by_human)
            if thread is self._main:
                self._speaker = chat
                self._incomplete |= not holds_history(chat.inputs) and self._awaits_result()
        thread.read_outputs(chat.outputs, chat.start)

    def _is_subagent(self, chat: Span) -> bool:
        if chat.span_id in self._asides or self._tree.below_tool(chat):
            return True
        if self._continues(chat, self._main):
            return False
        if self._tree.during_tool(chat):
            return True
        if any(is_handoff(exchange.call) for exchange in self._main.waiting):
            return False
        if self._awaits_result():
            return bool(_prompts(chat) or self._latest_subagent)
        # An agent that code has called, unless it has the last word and so speaks to the human.
        return (
            self._is_other_agent(chat)
            and self._main.prompts.isdisjoint(_prompts(chat))
            and self._tree.agent_of(chat) != self._last_agent
        )

    def _continues(self, chat: Span, thread: Thread) -> bool:
        """Whether the request holds a call that the thread waits on, or its result."""
        ids = {exchange.call.id for exchange in thread.waiting} - {""}
        keys = {exchange.key for exchange in thread.waiting}
        return bool(keys) and any(
            (isinstance(part, ToolResult) and part.call_id in ids)
            or (isinstance(part, ToolCall) and call_key(part) in keys)
            for message in reversed(chat.inputs)
            for part in message.parts
        )

    def _is_other_agent(self, chat: Span) -> bool:
        agents = {self._tree.agent_of(span) for span in (chat, self._speaker or chat)}
        return len(agents - {""}) > 1

    def _awaits_result(self) -> bool:
        return any(
            exchange.result is None and not exchange.from_history and not is_handoff(exchange.call)
            for exchange in self._main.waiting
        )

    def _subagent(self, chat: Span) -> Thread:
        """Each run of a sub-agent is known by its prompt, or by the call that it waits on."""
        if prompts := _prompts(chat):
            run = (self._tree.agent_of(chat), prompts[0])
            if not holds_history(chat.inputs) or run not in self._subagents:
                self._subagents[run] = Thread(self._transcript, from_subagent=True)
            thread = self._subagents[run]
        else:
            waiting = (t for t in reversed(self._subagents.values()) if self._continues(chat, t))
            thread = next(waiting, self._latest_subagent) or Thread(
                self._transcript, from_subagent=True
            )
        self._latest_subagent = thread
        return thread

    def _start_tool(self, tool: Span) -> None:
        call = call_of(tool)
        key = call_key(call)
        unexecuted = self._transcript.unexecuted[call.name]
        candidates = [
            e for e in unexecuted if not (e.shown and e.made < tool.start and e.from_history)
        ]
        if candidates:
            exchange = max(
                candidates,
                key=lambda e: (bool(call.id) and e.call.id == call.id, e.key == key, e.made),
            )
            unexecuted.remove(exchange)
        else:
            exchange = self._main.add_executed_call(call, tool.start)
        self._running[tool.span_id] = exchange

    def _end_tool(self, tool: Span) -> None:
        exchange = self._running.pop(tool.span_id)
        exchange.thread.answer(exchange, result_of(tool), shown=False)


def _prompts(chat: Span) -> list[int]:
    return [
        text_key(message, part)
        for message in chat.inputs
        if message.role == "user"
        for part in message.parts
        if isinstance(part, Text)
    ]


def _find_asides(chats: list[Span]) -> set[str]:
    """Model calls such as a guardrail's or a summary's, whose prompt never joins the history."""
    latest = next((chat for chat in reversed(chats) if holds_history(chat.inputs)), None)
    if latest is None:
        return set()
    spoken = set(_prompts(latest))
    return {
        chat.span_id
        for chat in chats
        if not holds_history(chat.inputs)
        and not any(isinstance(p, ToolCall) for message in chat.outputs for p in message.parts)
        and (prompts := _prompts(chat))
        and spoken.isdisjoint(prompts)
    }


def _agent_as_chats(tree: SpanTree) -> list[Span]:
    """Without chat spans, the outermost agent's request and answer are all that was said."""
    speaking = [agent for agent in tree.agents if agent.inputs or agent.outputs]
    if not speaking:
        return []
    agent = max(speaking, key=lambda span: span.end - span.start)
    return [
        replace(agent, outputs=[], end=agent.start),
        replace(agent, start=agent.end),
    ]
