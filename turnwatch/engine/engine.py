"""Events in, observations out: each message judged once, in order, however it is delivered."""

from __future__ import annotations

from bisect import insort
from itertools import islice
from math import inf
from typing import TYPE_CHECKING

from turnwatch.detectors.memory import Memory
from turnwatch.engine.cache import Cache
from turnwatch.engine.conversation import Conversation, ConversationRows, Early
from turnwatch.engine.deadlines import Deadlines
from turnwatch.engine.failures import as_invalid_input
from turnwatch.engine.holding import hold, release
from turnwatch.engine.judging import Reading, check_length, read_event, read_passage
from turnwatch.engine.output import Output, add_counts
from turnwatch.engine.rows import Changes, Load, Rows, row_key
from turnwatch.engine.span_buffer import SpanBuffer
from turnwatch.engine.timeline import Timeline
from turnwatch.engine.traces import TraceWaits
from turnwatch.model.errors import InvalidInput
from turnwatch.model.messages import Segment
from turnwatch.model.settings.engine import EngineSettings
from turnwatch.model.spans import Span

if TYPE_CHECKING:
    from turnwatch.detectors.judge import Judge

MAX_EARLY_EVENTS = 1_000
MAX_EARLY_BYTES = 32 * 1024 * 1024
_EXPIRIES_AT_ONCE = 2_000


def routing_key(item: Segment | Span) -> str:
    """Items with the same key must reach the same engine."""
    return item.conversation_id if isinstance(item, Segment) else item.routing_key


class Engine:
    """It has no I/O and no clock: the runner supplies the time and keeps the rows.

    The changes from one `take_changes` must be saved all or nothing, and be visible to `load`
    before the next call. If they cannot be saved, discard the engine and make another.
    """

    def __init__(
        self,
        judge: Judge,
        settings: EngineSettings,
        load: Load = lambda key: None,
        *,
        cache_size: int | None = None,
    ) -> None:
        self.judge = judge
        self._verdict_wait = settings.verdict_wait.total_seconds()
        self._reorder_wait = settings.reorder_wait.total_seconds()
        self._idle = settings.conversation_idle.total_seconds()
        self._retention = settings.conversation_retention.total_seconds()
        self._limit = settings.max_conversation_messages
        self._rows = Rows(load)
        self._stored = ConversationRows(self._rows)
        size = cache_size or settings.cached_conversations
        self._conversations = Cache(size, self._stored.load, self._stored.save)
        self._trace_waits = TraceWaits(
            settings.trace_wait.total_seconds(), settings.trace_timeout.total_seconds()
        )
        self._spans = SpanBuffer(self._rows, self._trace_waits, size)
        self._waits = Deadlines(self._rows, "waits")
        self._expiries = Deadlines(self._rows, "expiries")
        self._output = Output()
        self._now = 0.0

    def apply(self, item: Segment | Span, now: float) -> None:
        """Raise `InvalidInput`, with all state as it was, if the item cannot be judged."""
        self._now = now
        if isinstance(item, Span) and item.kind != "trace":
            self._spans.add(item, now)
            return
        key = row_key("c", routing_key(item))
        known = self._conversations.get(key)
        conversation = known or Conversation()
        if isinstance(item, Segment):
            self._apply_segment(key, conversation, item)
        else:
            conversation.timeline = conversation.timeline or Timeline()
            conversation.timeline.add(item, now, self._trace_waits)
        if not known or conversation.expires_at > now + self._idle:
            conversation.expires_at = now + self._idle
            self._expiries.add(key, conversation.expires_at, now)
        conversation.last_seen = now
        self._keep(key, conversation)

    def advance(self, now: float) -> None:
        """End the waits that are over, and expire idle conversations.

        Call it only while intake has caught up: an event still in the backlog is not missing.
        """
        self._now = now
        self._spans.advance(now, self._output)
        for due, key in self._waits.take_due(now):
            self._wake(key, due, now)
        for due, key in islice(self._expiries.take_due(now), _EXPIRIES_AT_ONCE):
            self._expire(key, due)

    def finish(self) -> None:
        """End every wait, as at the end of a file. Apply what it forwards, and finish again."""
        self.finish_traces()
        self.finish_conversations()

    def finish_traces(self, limit: int | None = None) -> bool:
        """End up to `limit` waits for spans, and return whether any remain."""
        return self._spans.finish(self._now, self._output, limit)

    def finish_conversations(self, limit: int | None = None) -> bool:
        """End up to `limit` of the other waits, and return whether any remain."""
        for due, key in islice(self._waits.take_due(), limit):
            self._wake(key, due, inf)
        return self._waits.any_pending()

    def erase(self, conversation_id: str) -> None:
        """Forget a conversation's text. Its hashes stay, so a redelivery is not judged again."""
        key = row_key("c", conversation_id)
        if conversation := self._conversations.get(key):
            self._forget_text(key, conversation)

    def take_output(self) -> Output:
        output, self._output = self._output, Output()
        return output

    def take_changes(self) -> Changes:
        """The rows that changed since the last call; `None` deletes one, if it exists."""
        self._conversations.save()
        self._spans.save()
        self._waits.save()
        self._expiries.save()
        return self._rows.take_changes()

    def take_overflow(self) -> Changes:
        """Only the rows that no longer fit in memory: enough for a runner that never restarts."""
        return self._rows.take_changes()

    def _apply_segment(self, key: str, conversation: Conversation, segment: Segment) -> None:
        first_index = segment.first_index or 0
        if first_index <= len(conversation.history.digests):
            self._emit(conversation, read_event(self.judge, conversation, segment, self._limit))
        else:
            check_length(first_index + len(segment.messages), self._limit)
            number = conversation.early_count = conversation.early_count + 1
            size = self._rows.put(f"{key}/early/{number}", segment)
            due = self._now + self._reorder_wait
            insort(conversation.early, Early(first_index, number, size, due))
        self._read_early(key, conversation, -inf)

    def _read_early(self, key: str, conversation: Conversation, now: float) -> None:
        """Read the events whose turn has come, and those that can wait no longer."""
        early = conversation.early
        while early and (
            early[0].first_index <= len(conversation.history.digests)
            or len(early) > MAX_EARLY_EVENTS
            or sum(event.size for event in early) > MAX_EARLY_BYTES
            or min(event.due for event in early) <= now
        ):
            segment = self._take_early(key, early.pop(0))
            try:
                self._emit(conversation, read_event(self.judge, conversation, segment, self._limit))
            except InvalidInput as error:
                self._output.rejected.append((segment, error))

    def _take_early(self, key: str, event: Early) -> Segment:
        segment = self._rows.require(f"{key}/early/{event.number}", Segment)
        self._rows.delete(f"{key}/early/{event.number}")
        return segment

    def _read_traces(self, conversation: Conversation, timeline: Timeline, now: float) -> None:
        _, first = timeline.held[0]
        try:
            passages = timeline.release(now)
        except Exception as error:
            self._output.rejected.append((first, as_invalid_input(error)))
            return
        for segment, judged in passages:
            try:
                self._emit(
                    conversation,
                    read_passage(self.judge, conversation, segment, self._limit, judged=judged),
                )
            except InvalidInput as error:
                conversation.memory.gap = True
                self._output.rejected.append((segment, error))

    def _emit(self, conversation: Conversation, reading: Reading) -> None:
        output, held = self._output, conversation.held
        if self._verdict_wait:
            output.observations += hold(held, reading.observations, self._now + self._verdict_wait)
        else:
            output.observations += reading.observations
        if held:
            output.observations += release(
                held, lambda entry: entry.observation.message_index < reading.turn_start
            )
        if reading.agent in output.counts:
            add_counts(output.counts[reading.agent], reading.counts)
        else:
            output.counts[reading.agent] = reading.counts

    def _keep(self, key: str, conversation: Conversation) -> None:
        deadlines = [event.due for event in conversation.early]
        if conversation.timeline and conversation.timeline.deadline is not None:
            deadlines.append(conversation.timeline.deadline)
        if conversation.held:
            deadlines += [e.due + self._grace(conversation) for e in conversation.held.values()]
        if deadlines and (conversation.wakes_at is None or min(deadlines) < conversation.wakes_at):
            conversation.wakes_at = min(deadlines)
            self._waits.add(key, conversation.wakes_at, self._now)
        self._conversations.put(key, conversation)

    def _grace(self, conversation: Conversation) -> float:
        """A message that is known to be on its way may be the one that overturns a verdict."""
        return self._reorder_wait if conversation.early else 0

    def _wake(self, key: str, due: float, now: float) -> None:
        conversation = self._conversations.get(key)
        if conversation and conversation.wakes_at == due:
            conversation.wakes_at = None
            self._end_waits(key, conversation, now)
            self._keep(key, conversation)

    def _end_waits(self, key: str, conversation: Conversation, now: float) -> None:
        self._read_early(key, conversation, now)
        if conversation.timeline and conversation.timeline.held:
            self._read_traces(conversation, conversation.timeline, now)
        grace = self._grace(conversation)
        self._output.observations += release(conversation.held, lambda e: e.due + grace <= now)

    def _expire(self, key: str, due: float) -> None:
        """First the receipts go, and much later the hashes."""
        conversation = self._conversations.get(key)
        if not conversation or conversation.expires_at != due:
            return
        due = conversation.last_seen + self._idle
        if due <= self._now:
            self._end_waits(key, conversation, inf)
            self._forget_text(key, conversation)
            due = conversation.last_seen + self._retention
        if due <= self._now:
            self._conversations.drop(key)
            self._stored.delete(key, conversation)
            return
        conversation.expires_at = due
        self._expiries.add(key, due, self._now)
        self._conversations.put(key, conversation)

    def _forget_text(self, key: str, conversation: Conversation) -> None:
        self._stored.drop_pages(key, conversation.pages, "calls")
        for event in conversation.early:
            self._take_early(key, event)
        conversation.memory, conversation.late_memory = Memory(gap=True), None
        conversation.envelope.pop("customer_id", None)
        conversation.held, conversation.early = {}, []
        if conversation.timeline:
            conversation.timeline.held, conversation.timeline.deadline = [], None
        conversation.expired = True
        self._conversations.put(key, conversation)
