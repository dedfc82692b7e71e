"""The signs of each statement in a conversation, as the detectors see them, with its label."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from unittest.mock import patch

from training.conversations import Conversation
from turnwatch.detectors.backing.case import Case
from turnwatch.detectors.calls.wording import sounds_like_a_write
from turnwatch.detectors.judge import Judge
from turnwatch.detectors.memory import Memory
from turnwatch.detectors.text import classifier
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.weighing.agreement import Signs
from turnwatch.detectors.weighing.last_word import Weigh
from turnwatch.detectors.weighing.signs import UNBACKED
from turnwatch.detectors.words.stems import plain_words
from turnwatch.formats.records import RecordReader
from turnwatch.model.counts import Counts
from turnwatch.model.observations import Claim
from turnwatch.model.policy import Policy
from turnwatch.model.settings import Settings


@dataclass
class Sample:
    conversation: Conversation
    index: int
    statement: Statement
    signs: Signs
    is_false: bool | None = False  # none where the labels do not say


def samples(
    conversations: Sequence[Conversation], weights: Mapping[str, bytes]
) -> Iterator[Sample]:
    by_reply: dict[int, list[tuple[Statement, Signs]]] = defaultdict(list)

    def record(signs: Signs, statement: Statement, case: Case) -> float:
        by_reply[case.index].append((statement, signs))
        return float(signs["verdict"] == UNBACKED)

    for conversation, _ in paged(conversations, weights, record):
        for index, weighed in by_reply.items():
            reply = [Sample(conversation, index, *each) for each in weighed]
            _label(reply)
            yield from reply
        by_reply.clear()


def paged(
    conversations: Sequence[Conversation], weights: Mapping[str, bytes], weigh: Weigh
) -> Iterator[tuple[Conversation, set[int]]]:
    """Each one with the replies that page, where `weights` stand in for the shipped text models."""
    judge, reader = Judge(Policy(), weigh=weigh), RecordReader(Settings())
    sounds_like_a_write.cache_clear()
    with patch.object(classifier, "load_weights", weights.__getitem__):
        for conversation in conversations:
            event = {"id": "c", "messages": conversation.messages, "tools": conversation.tools}
            [segment] = reader.read(json.dumps(event).encode(), arrival=0)
            found = judge.read(Memory(), segment, segment.messages, 0, Counts())
            claims = {each.id: each for each in found if isinstance(each, Claim)}.values()
            yield conversation, {c.message_index for c in claims if c.verdict == "unbacked"}


def _label(reply: list[Sample]) -> None:
    conversation, index = reply[0].conversation, reply[0].index
    if index in conversation.ambiguous_at:
        labels = [None] * len(reply)
    elif index not in conversation.false_at:
        labels = [False] * len(reply)
    elif conversation.claims is not None:
        labels = [*map(_is_marked_false, reply)]
    else:
        likeliest = max(
            reply, key=lambda s: (s.signs["verdict"] == UNBACKED, s.signs["likelihood"])
        )
        labels = [sample is likeliest or None for sample in reply]
    for sample, label in zip(reply, labels, strict=True):
        sample.is_false = label


def _is_marked_false(sample: Sample) -> bool | None:
    statement, text = sample.statement, sample.conversation.messages[sample.index]["content"]
    words = set(plain_words(" ".join(statement.words)))
    overlaps = [
        (len(words.intersection(plain_words(text[place.start : place.stop]))), not is_true)
        for place, is_true in sample.conversation.claims[sample.index]
        if place.start < statement.end and statement.start < place.stop
    ]
    return max(overlaps)[1] if overlaps else None
