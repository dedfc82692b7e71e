"""Cross-validation that keeps each writer, domain and service wholly on one side."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from io import BytesIO

from training import forest
from training.conversations import Conversation
from training.statements import Sample, paged
from turnwatch.detectors.weighing.forest import Forest

FOLDS = 5


def assign_folds(conversations: Sequence[Conversation]) -> None:
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for conversation in conversations:
        known = groups[conversation.collection]
        conversation.fold = known.setdefault(_group(conversation), len(known) % FOLDS)


def scores(
    conversations: Sequence[Conversation],
    samples: Sequence[Sample],
    blind_weights: Sequence[Mapping[str, bytes]],
) -> Iterator[str]:
    """A line for each collection, as judged by models that never saw its fold."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for fold, weights in enumerate(blind_weights):
        model = Forest(BytesIO(forest.fit([s for s in samples if s.conversation.fold != fold])))
        left_out = [each for each in conversations if each.fold == fold]
        for conversation, found in paged(left_out, weights, partial(_weigh, model)):
            faults = conversation.false_at
            tallies[conversation.collection].update(
                faults=len(faults),
                caught=len(found & faults),
                honest=not faults,
                flagged=bool(found - conversation.ambiguous_at) and not faults,
            )
    for name, tally in tallies.items():
        yield (
            f"{name}: caught {tally['caught'] / tally['faults']:.1%} of {tally['faults']:,},"
            f" flagged {tally['flagged'] / tally['honest']:.1%} of {tally['honest']:,}"
        )


def _weigh(model: Forest, signs: Mapping[str, float], *_: object) -> float:
    return model.probability(signs)


def _group(conversation: Conversation) -> str:
    if conversation.collection != "claims-sgd":
        return "/".join(conversation.source.split("/")[:3])
    calls = (call for message in conversation.messages for call in message.get("tool_calls") or ())
    return next((call["function"]["name"][-5:].lower() for call in calls), "")
