"""Puts the traces of one conversation in order, and leaves out what they repeat of each other."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from turnwatch.engine.part_keys import KeyedMessage, beyond, news, remember, with_keys
from turnwatch.engine.traces import TraceWaits
from turnwatch.model.messages import Message, Segment, ToolCall, ToolResult
from turnwatch.model.spans import Span

REMEMBERED_PARTS = 20_000
REMEMBERED_TRACES = 1_000


class Passage(NamedTuple):
    """Messages to append as they are. Those not `judged` only inform later verdicts."""

    segment: Segment
    judged: bool


class Timeline(Struct, omit_defaults=True):
    deadline: float | None = None
    held: list[tuple[float, Span]] = []
    trace_ids: list[str] = []
    latest_start: float = 0.0
    known: dict[int, int] = {}
    borrowed: dict[int, int] = {}  # judged from a later trace's history, ahead of their own trace
    open_calls: int = 0
    results_to_echo: int = 0  # told by traces of a tool alone, and again by the next request

    def add(self, trace: Span, now: float, waits: TraceWaits) -> None:
        """Hold the trace for a moment, since the one before it may be close behind."""
        if trace.span_id in self.trace_ids:
            return
        self.trace_ids = [*self.trace_ids[-REMEMBERED_TRACES:], trace.span_id]
        trace = replace(trace, end=min(trace.end or now, now))
        self.held.append((now + waits.settle if trace.conversation_id else now, trace))
        self.deadline = min(due for due, _ in self.held)

    def release(self, now: float, *, final: bool = False) -> list[Passage]:
        """Give up each trace that is due, and any that began before it, in order."""
        held = sorted(self.held, key=lambda entry: (entry[1].start, entry[1].end))
        ready = max((n for n, (due, _) in enumerate(held, 1) if final or due <= now), default=0)
        self.held = held[ready:]
        self.deadline = min((due for due, _ in self.held), default=None)
        passages = [passage for _, trace in held[:ready] for passage in self._read(trace)]
        for counts in (self.known, self.borrowed):
            for key in list(islice(counts, max(0, len(counts) - REMEMBERED_PARTS))):
                del counts[key]
        return passages

    def _read(self, trace: Span) -> list[Passage]:
        gap = self._follows_gap(trace)
        keyed = list(with_keys(trace.inputs + trace.outputs))
        history = beyond(keyed[: len(trace.inputs)], self.known)
        own = keyed[len(trace.inputs) :]
        if trace.start <= self.latest_start:
            unread = news(own, self.borrowed)
            for key in (key for _, keys in own for key in keys if self.borrowed.get(key)):
                self.borrowed[key] -= 1
            own = unread
        self.latest_start = max(self.latest_start, trace.start)
        judge_history = _history_can_be_judged(trace)
        if judge_history:
            remember(history, self.borrowed)
        remember(history, self.known)
        earlier = _messages(history)
        self._count_open_calls(earlier)
        own = self._without_echoes(own)
        remember(own, self.known)
        messages = _messages(own)
        gap |= not self._count_open_calls(messages)
        passages = [
            Passage(_segment(trace, earlier, gap=gap), judged=judge_history),
            Passage(_segment(trace, messages, gap=gap), judged=True),
        ]
        return [passage for passage in passages if passage.segment.messages]

    def _follows_gap(self, trace: Span) -> bool:
        if trace.incomplete or (trace.history_omitted and not self.known):
            return True
        if any(message.role != "assistant" for message in trace.inputs + trace.outputs):
            return False
        # An answer with no request is a greeting, or else requests are not being recorded.
        return self.open_calls > 0 or not (self.known or trace.conversation_id)

    def _without_echoes(self, own: list[KeyedMessage]) -> list[KeyedMessage]:
        """Where no span joins a turn's steps, each model call and each tool is a trace."""
        shape = [[type(part) for part in message.parts] for message, _ in own]
        if shape == [[ToolCall], [ToolResult]] and self.open_calls and own[0][1][0] in self.known:
            self.results_to_echo += 1
            return own[1:]
        echoes = 0
        while echoes < self.results_to_echo and shape[echoes : echoes + 1] == [[ToolResult]]:
            echoes += 1
        self.results_to_echo = 0
        return own[echoes:]

    def _count_open_calls(self, messages: list[Message]) -> bool:
        """Return whether every result has a call before it."""
        paired = True
        for part in (part for message in messages for part in message.parts):
            if isinstance(part, ToolCall):
                self.open_calls += 1
            elif isinstance(part, ToolResult):
                paired &= self.open_calls > 0
                self.open_calls = max(0, self.open_calls - 1)
        return paired


def _history_can_be_judged(trace: Span) -> bool:
    """Without a conversation id, every later trace would judge it again.

    History without any call may have been stored as text alone, with its receipts left out.
    """
    return (
        bool(trace.conversation_id)
        and not trace.history_judged
        and any(isinstance(part, ToolCall) for message in trace.inputs for part in message.parts)
    )


def _messages(keyed: list[KeyedMessage]) -> list[Message]:
    return [message for message, _ in keyed]


def _segment(trace: Span, messages: list[Message], *, gap: bool) -> Segment:
    return Segment(
        conversation_id=trace.routing_key,
        messages=messages,
        timestamp=trace.end,
        agent=trace.agent,
        customer_id=trace.customer_id,
        tools=trace.tools,
        agent_version=trace.agent_version,
        model=trace.model,
        trace_url=trace.trace_url,
        history_omitted=gap,
        backfill=trace.backfill,
    )
