"""Which spans of a trace lie within which. Parents are often missing, so times count too."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

from msgspec.structs import replace

from turnwatch.engine.part_keys import with_keys
from turnwatch.model.messages import ToolCall, ToolResult
from turnwatch.model.spans import Span

_HANDOFF = re.compile(r"transfer_(back_)?to_|hand_?off", re.IGNORECASE)


def is_handoff(call: ToolCall) -> bool:
    """The next agent takes over the conversation, where a sub-agent would report back."""
    return bool(_HANDOFF.match(call.name))


def call_of(tool: Span) -> ToolCall:
    call = tool.inputs[0].parts[0]
    assert isinstance(call, ToolCall)
    return call


def result_of(tool: Span) -> ToolResult:
    result = tool.outputs[0].parts[0]
    assert isinstance(result, ToolResult)
    return result


class SpanTree:
    def __init__(self, spans: Sequence[Span]) -> None:
        spans = _with_unmarked_tools(spans)
        self._by_id = {span.span_id: span for span in spans}
        ordered = sorted(spans, key=lambda span: (span.start, span.end))
        agents = (span for span in spans if span.kind == "agent")
        self.agents = sorted(agents, key=lambda span: (span.start, -span.end))
        self.chats = self._without_doubles(
            [s for s in ordered if s.kind == "chat" and (s.inputs or s.outputs)]
        )
        self.tools = self._without_doubles([span for span in ordered if span.kind == "tool"])
        delegating = [tool for tool in self.tools if not is_handoff(call_of(tool))]
        self._tool_starts = [tool.start for tool in delegating]
        self._latest_tool_ends = list(accumulate((tool.end for tool in delegating), max))

    def below_tool(self, span: Span) -> bool:
        return any(
            parent.kind == "tool" and not is_handoff(call_of(parent))
            for parent in self._ancestors(span)
        )

    def during_tool(self, span: Span) -> bool:
        started = bisect_right(self._tool_starts, span.start)
        return started > 0 and span.start < span.end <= self._latest_tool_ends[started - 1]

    def agent_of(self, span: Span) -> str:
        around = (a for a in reversed(self.agents) if a.start <= span.start <= span.end <= a.end)
        names = (s.agent for s in chain(self._ancestors(span), around) if s.kind == "agent")
        return span.agent or next(filter(None, names), "")

    def _ancestors(self, span: Span) -> Iterator[Span]:
        visited = {span.span_id}
        while (parent := self._by_id.get(span.parent_id)) and parent.span_id not in visited:
            visited.add(parent.span_id)
            yield parent
            span = parent

    def _without_doubles(self, spans: list[Span]) -> list[Span]:
        """Two instrumentations, such as a framework's and its client's, record one step twice."""
        kept: list[Span] = []
        for span in spans:
            if kept and self._same_step(kept[-1], span):
                if span.kind == "tool" and result_of(span).flag == "failed":
                    kept[-1] = replace(kept[-1], outputs=span.outputs)
            else:
                kept.append(span)
        return kept

    def _same_step(self, one: Span, other: Span) -> bool:
        related = one.span_id == other.parent_id or one.parent_id == other.span_id
        if one.kind == "tool":
            return related and call_of(one).name == call_of(other).name
        return (related or other.start < one.end) and bool(one.outputs) and _same_answer(one, other)


def _with_unmarked_tools(spans: Sequence[Span]) -> list[Span]:
    """A plain span is a tool's if the model called a tool of its name."""
    parts = (part for s in spans if s.kind == "chat" for m in s.outputs for part in m.parts)
    called = {part.name for part in parts if isinstance(part, ToolCall)}
    return [
        replace(span, kind="tool")
        if span.kind == "other" and span.inputs and call_of(span).name in called
        else span
        for span in spans
    ]


def _same_answer(one: Span, other: Span) -> bool:
    first, second = (
        [key for _, keys in with_keys(span.outputs) for key in keys] for span in (one, other)
    )
    return first == second
