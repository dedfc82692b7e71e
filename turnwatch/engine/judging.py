"""Judging one event against its conversation: wholly, or not at all."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from turnwatch.detectors.memory import Memory
from turnwatch.engine.alignment import Alignment, align, place
from turnwatch.engine.conversation import Conversation
from turnwatch.engine.digests import DETAIL_BITS, MISSING, digest, same
from turnwatch.engine.failures import as_invalid_input
from turnwatch.engine.rows import decode, encode
from turnwatch.model.counts import Counts
from turnwatch.model.errors import InvalidInput
from turnwatch.model.events import DEFAULT_AGENT
from turnwatch.model.messages import Message, Segment
from turnwatch.model.observations import Claim, CustomerLink, Observation, observation_id

if TYPE_CHECKING:
    from turnwatch.detectors.judge import Judge

# The fields that an event need not say again, each with its value where it is left out.
_ENVELOPE = {"agent": DEFAULT_AGENT, "customer_id": "", "agent_version": "", "model": ""}
_REPLACED_KEPT = 64
_LATE_CALLS_KEPT = 32


@dataclass(slots=True)
class Reading:
    """What one event came to."""

    agent: str
    observations: list[Observation] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)
    turn_start: int = -1  # the index of its last new human message


def read_event(judge: Judge, conversation: Conversation, segment: Segment, limit: int) -> Reading:
    """Judge the messages that are new. Any before `first_index` that are missing are given up.

    Raises `InvalidInput`, and then leaves the conversation as it was.
    """
    with _Attempt(judge, conversation, segment, limit) as attempt:
        attempt.read_event()
    return attempt.reading


def read_passage(
    judge: Judge, conversation: Conversation, segment: Segment, limit: int, *, judged: bool
) -> Reading:
    """Like `read_event` for messages that are known to be new, or to be context alone."""
    with _Attempt(judge, conversation, segment, limit) as attempt:
        attempt.read_passage(judged)
    return attempt.reading


class _Attempt:
    """Only the memory changes before the last step that can fail, so only it needs restoring."""

    def __init__(
        self, judge: Judge, conversation: Conversation, segment: Segment, limit: int
    ) -> None:
        unsaid = {
            name: value
            for name, value in conversation.envelope.items()
            if getattr(segment, name) == _ENVELOPE[name]
        }
        self._segment = replace(segment, **unsaid) if unsaid else segment
        self._judge = judge
        self._conversation = conversation
        self._limit = limit
        self._known_customer = conversation.envelope.get("customer_id", "")
        self.reading = Reading(self._segment.agent)

    def __enter__(self) -> _Attempt:
        conversation = self._conversation
        self._earlier = conversation.memory.earlier
        self._earlier_length = len(self._earlier)
        self._before = encode((replace(conversation.memory, earlier=[]), conversation.late_memory))
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if error is None:
            if self._segment.customer_id != self._known_customer:
                self.reading.observations.append(_customer_link(self._segment))
            return
        conversation = self._conversation
        memories = decode(self._before, tuple[Memory, Memory | None])
        conversation.memory, conversation.late_memory = memories
        conversation.memory.earlier = self._earlier[: self._earlier_length]
        if isinstance(error, Exception):
            raise as_invalid_input(error) from None

    def read_event(self) -> None:
        conversation, segment = self._conversation, self._segment
        history = conversation.history
        digests = [digest(message) for message in segment.messages]
        if not digests:
            return
        # With its last message, so that a producer whose ids start again loses nothing.
        event_id = segment.event_id.encode()
        event = xxh3_64_intdigest(event_id, digests[-1] >> DETAIL_BITS) if event_id else 0
        if event and event in conversation.known_events:
            return
        alignment = self._align(digests)
        late = list(self._late_runs(digests, alignment))
        for offsets in late:
            self._read_late(offsets, alignment)
        if alignment.old < len(digests):
            self._read_new(digests, alignment)
        for offsets in late:
            position = alignment.position - alignment.old + offsets[0]
            history.digests[position : position + len(offsets)] = [digests[n] for n in offsets]
            conversation.mark_rewritten(position)
        history.whole &= alignment.from_start
        history.resends |= alignment.repeats
        if event and alignment.old < len(digests):
            conversation.known_events.add(event)
            conversation.events.append(event)

    def read_passage(self, judged: bool) -> None:
        conversation, messages = self._conversation, self._segment.messages
        digests = [digest(message) for message in messages]
        position = len(conversation.history.digests)
        conversation.memory.gap |= self._segment.history_omitted
        if judged:
            self._read(messages, position + conversation.shift)
        else:
            self._recall(messages, position + conversation.shift)
        conversation.history.digests += digests

    def _align(self, digests: list[int]) -> Alignment:
        history, first_index = self._conversation.history, self._segment.first_index
        if first_index is None:
            alignment = align(history, digests)
            if self._segment.history_omitted and not history.digests:
                return alignment._replace(gap=True)
            if not alignment.repeats and self._regrows_last_turn(digests, alignment.old):
                return Alignment(alignment.old + 1, len(history.digests) - 1)
        elif first_index > len(history.digests):
            alignment = Alignment(0, first_index, gap=True)
        else:
            alignment = place(history, digests, first_index)
        return self._past_replaced(digests, alignment)

    def _past_replaced(self, digests: list[int], alignment: Alignment) -> Alignment:
        """An event that comes again after its messages were regenerated is not new."""
        conversation = self._conversation
        old, position = alignment.old, alignment.position
        if conversation.replaced and position != len(conversation.history.digests):
            marks = (_mark(position + n, d) for n, d in enumerate(digests[old:]))
            if all(mark in conversation.replaced for mark in marks):
                return Alignment(len(digests), position + len(digests) - old, True, True)
        return alignment

    def _late_runs(self, digests: list[int], alignment: Alignment) -> Iterator[list[int]]:
        """The offsets of the event's messages whose places were given up as missing."""
        first_index = self._segment.first_index
        if first_index is None:
            return
        stored = self._conversation.history.digests[first_index : first_index + alignment.old]
        if MISSING in stored:
            for missing, run in groupby(range(len(stored)), lambda n: stored[n] == MISSING):
                if missing:
                    yield list(run)

    def _read_late(self, offsets: list[int], alignment: Alignment) -> None:
        """In a memory of their own: in the main one they would pass for the current turn."""
        conversation = self._conversation
        memory = conversation.late_memory = conversation.late_memory or Memory()
        memory.gap = True
        index = alignment.position - alignment.old + offsets[0] + conversation.shift
        messages = self._segment.messages[offsets[0] : offsets[-1] + 1]
        self.reading.observations += self._judge.read(
            memory, self._segment, messages, index, self.reading.counts
        )
        del memory.earlier[:-_LATE_CALLS_KEPT]

    def _read_new(self, digests: list[int], alignment: Alignment) -> None:
        conversation, sent = self._conversation, self._segment.messages
        stored, position = conversation.history.digests, alignment.position
        messages = sent[alignment.old :]
        if position >= len(stored) - 1 and (added := self._added_parts(messages[0])):
            messages[0], position = added, len(stored) - 1
        index = position + conversation.shift
        if position < len(stored):
            # The index of a replaced message is used again only if no id was made from it.
            index = max(index, conversation.last_observed + 1)

        if conversation.expired and digests[: len(stored)] == stored:
            conversation.memory.gap = False
            self._recall(sent[: alignment.old], conversation.shift)
        conversation.memory.gap |= alignment.gap
        self._read(messages, index)

        if position < len(stored):
            marks = [_mark(n, stored[n]) for n in range(position, len(stored))]
            conversation.replaced = (conversation.replaced + marks)[-_REPLACED_KEPT:]
            conversation.mark_rewritten(position)
        stored += [MISSING] * (position - len(stored))
        stored[position:] = digests[alignment.old :]
        conversation.shift = index - position
        conversation.last_parts = len(sent[-1].parts)

    def _regrows_last_turn(self, digests: list[int], offset: int) -> bool:
        stored = self._conversation.history.digests
        return (
            len(stored) > 1
            and len(digests) > offset + 1
            and same(digests[offset], stored[-2])
            and self._added_parts(self._segment.messages[offset + 1]) is not None
        )

    def _added_parts(self, message: Message) -> Message | None:
        """Some formats keep a whole turn in one message, which is sent again as it grows."""
        known = self._conversation.last_parts
        if 0 < known < len(message.parts):
            beginning = digest(replace(message, parts=message.parts[:known]))
            if same(beginning, self._conversation.history.digests[-1]):
                return replace(message, parts=message.parts[known:])
        return None

    def _read(self, messages: list[Message], index: int) -> None:
        conversation, reading = self._conversation, self.reading
        check_length(index + len(messages), self._limit)
        reading.observations += self._judge.read(
            conversation.memory, self._segment, messages, index, reading.counts
        )
        reading.counts.conversations = int(not conversation.counted)
        conversation.counted = True
        for offset in reversed(range(len(messages))):
            if messages[offset].role == "user":
                reading.turn_start = index + offset
                break
        for observation in reading.observations:
            conversation.last_observed = max(conversation.last_observed, observation.message_index)
        conversation.envelope = {
            name: value
            for name, absent in _ENVELOPE.items()
            if (value := getattr(self._segment, name)) != absent
        }
        conversation.expired = False

    def _recall(self, messages: list[Message], index: int) -> None:
        """Read messages that were judged before, for their receipts."""
        memory = self._conversation.memory
        check_length(index + len(messages), self._limit)
        observations = self._judge.read(memory, self._segment, messages, index, Counts())
        # A claim without any call suggests a history that was kept without its tool calls.
        memory.gap |= any(isinstance(o, Claim) and o.reason == "no_call" for o in observations)


def _customer_link(segment: Segment) -> CustomerLink:
    return CustomerLink(
        id=observation_id(segment.conversation_id, 0, f"customer:{segment.customer_id}"),
        conversation_id=segment.conversation_id,
        message_index=0,
        timestamp=segment.timestamp,
        agent=segment.agent,
        customer_id=segment.customer_id,
    )


def check_length(length: int, limit: int) -> None:
    if length > limit:
        raise InvalidInput(
            f"the conversation would have {length:,} messages, and max_conversation_messages "
            f"is {limit:,}"
        )


def _mark(position: int, digest: int) -> int:
    return (digest >> DETAIL_BITS) ^ (position << 64 - DETAIL_BITS) % (1 << 64)
