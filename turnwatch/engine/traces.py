"""Buffers the spans of one trace, and decides when enough of it has arrived to be judged."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from turnwatch.engine.assembly import Assembly, assemble, split_instructions
from turnwatch.engine.part_keys import digest, news, remember, with_keys
from turnwatch.model.errors import InvalidInput
from turnwatch.model.events import DEFAULT_AGENT
from turnwatch.model.messages import Message, ToolCall
from turnwatch.model.spans import Span

MAX_SPANS = 20_000
# A root ends just after the last reply. After this many waits, it is likely not exported at all.
WAITS_FOR_ROOT = 3
# A tool can run, or wait for a person's approval, for far longer than a span is ever late.
TIMEOUTS_FOR_TOOL = 12


class TraceWaits(Struct, frozen=True):
    settle: float  # for spans that are already on their way
    timeout: float  # for spans that are known to be missing


class Trace(Struct, omit_defaults=True):
    """What is known about a trace whose spans the caller stores."""

    deadline: float = 0.0
    closed: bool = False
    span_ids: set[str] = set()
    requests: set[int] = set()  # the digest of each run of messages that a request began with
    tool_names: set[str] = set()
    last_arrival: float = 0.0
    unsent_since: float | None = None
    sent: dict[int, int] = {}
    sent_to: str | None = None  # the conversation id; empty while the trace names none

    @property
    def size(self) -> int:
        return len(self.span_ids)

    def add(self, span: Span, now: float, waits: TraceWaits) -> Span | None:
        """Return the span to store, without what stored spans hold. None if it is a duplicate."""
        if span.span_id in self.span_ids:
            return None
        if self.size >= MAX_SPANS:
            raise InvalidInput(f"trace {span.trace_id} has more than {MAX_SPANS:,} spans")
        self.span_ids.add(span.span_id)
        self.last_arrival = now
        if self.unsent_since is None:
            self.unsent_since = now
        self.deadline = min(now + waits.settle, self.unsent_since + waits.timeout)
        tools = [tool for tool in span.tools if tool.name not in self.tool_names]
        self.tool_names.update(tool.name for tool in tools)
        span = replace(span, tools=tools)
        return self._cut_repeats(span) if span.kind == "chat" else span

    def _cut_repeats(self, chat: Span) -> Span:
        instructions, inputs = split_instructions(chat)
        digests = _running_digests(inputs, 0)
        repeated = sum(1 for value in digests if value in self.requests)
        self.requests.update(digests[repeated:])
        extends = digests[repeated - 1] if repeated else 0
        return replace(chat, inputs=instructions + inputs[repeated:], extends=extends)

    def fire(
        self, spans: Sequence[Span], now: float, waits: TraceWaits, *, final: bool = False
    ) -> Span | None:
        """Return what is new in the trace, if it is ready. Then see `closed` and `deadline`."""
        self.closed = True
        if self.unsent_since is None or (self.size == 1 and _is_bare(spans[0])):
            return None
        assembly = assemble(_restore_repeats(spans))
        ready = min(
            self.last_arrival + _quiet_time(spans, assembly, waits),
            self.unsent_since + waits.timeout,
        )
        self.closed = final
        if now < ready and not final:
            self.deadline = ready
            return None
        self.unsent_since = None
        running = not _has_root(spans) and not _ends_with_reply(assembly)
        self.deadline = now + waits.timeout * (TIMEOUTS_FOR_TOOL if running else 1)
        return self._send(spans, assembly)

    def _send(self, spans: Sequence[Span], assembly: Assembly) -> Span | None:
        outermost_first = sorted(spans, key=lambda span: (span.start, -span.end))
        conversation_id = self.sent_to or _first(s.conversation_id for s in outermost_first)
        history = assembly.history
        own = list(with_keys(history + assembly.messages))[len(history) :]
        fresh = news(own, self.sent)
        renamed = self.sent_to == "" and bool(conversation_id)
        if not (fresh or renamed):
            return None
        if renamed:
            history = history + assembly.messages[: len(own) - len(fresh)]
        elif self.sent_to is not None:
            history = []
        remember(fresh, self.sent)
        self.sent_to = conversation_id
        messages = [message for message, _ in fresh]
        return Span(
            trace_id=spans[0].trace_id,
            span_id=f"{digest(spans[0].trace_id, messages):016x}",
            kind="trace",
            start=outermost_first[0].start,
            end=max(span.end for span in spans),
            inputs=history,
            outputs=messages,
            conversation_id=conversation_id,
            customer_id=_first(span.customer_id for span in outermost_first),
            agent=assembly.agent
            or _first(span.agent for span in outermost_first)
            or _first(span.service for span in outermost_first)
            or DEFAULT_AGENT,
            agent_version=_first(span.agent_version for span in outermost_first),
            model=assembly.model,
            trace_url=_first(span.trace_url for span in outermost_first),
            tools=sorted((tool for s in spans for tool in s.tools), key=lambda tool: tool.name),
            history_omitted=assembly.history_omitted,
            history_judged=renamed,
            incomplete=assembly.incomplete,
            backfill=any(span.backfill for span in spans),
        )


def _quiet_time(spans: Sequence[Span], assembly: Assembly, waits: TraceWaits) -> float:
    """How long no span must have come before the trace is judged as it stands."""
    kinds = {span.kind for span in spans}
    if assembly.incomplete or ("agent" in kinds and "chat" not in kinds):
        return waits.timeout
    if _has_root(spans):
        return waits.settle
    # The root may yet name the conversation, whose earlier turns may hold the receipt.
    stands_alone = (
        any(span.conversation_id for span in spans)
        or bool(assembly.history)
        or any(message.role == "tool" for message in assembly.messages)
    )
    if stands_alone and _ends_with_reply(assembly):
        return waits.settle * WAITS_FOR_ROOT
    return waits.timeout


def _is_bare(span: Span) -> bool:
    """The root of a trace that has nothing to do with AI, as most of a collector's are."""
    return span.kind == "other" and not span.conversation_id


def _has_root(spans: Sequence[Span]) -> bool:
    return any(not span.parent_id for span in spans)


def _ends_with_reply(assembly: Assembly) -> bool:
    if not assembly.messages:
        return False
    last = assembly.messages[-1]
    calls = any(isinstance(part, ToolCall) for part in last.parts)
    return last.role == "assistant" and not last.from_subagent and not calls


def _first(values: Iterable[str]) -> str:
    return next(filter(None, values), "")


def _running_digests(messages: Iterable[Message], before: int) -> list[int]:
    return list(accumulate(messages, digest, initial=before))[1:]


def _restore_repeats(spans: Sequence[Span]) -> list[Span]:
    requests: dict[int, tuple[list[Message], int]] = {0: ([], 0)}
    restored = []
    for span in spans:
        if span.kind == "chat":
            earlier, length = requests[span.extends]
            instructions, added = split_instructions(span)
            inputs = earlier[:length] + added
            for count, value in enumerate(_running_digests(added, span.extends), length + 1):
                requests[value] = (inputs, count)
            span = replace(span, inputs=instructions + inputs)
        restored.append(span)
    return restored
