"""Whether a complaint is about a claim."""

from __future__ import annotations

from collections.abc import Sequence

from turnwatch.detectors.text.values import shape
from turnwatch.detectors.words.stems import stem_set
from turnwatch.detectors.words.topics import kinds_of
from turnwatch.model.observations import Complaint

# They share an action, and yet a lost deposit is no complaint about a transfer.
_MOVEMENTS = stem_set("transfer deposit withdrawal refund")
_MATTERS = frozenset({"money", "card", "parcel", "secret", "admission", "ride", "stay"})


def match_strength(
    complaint: Complaint, *, action: str, topics: Sequence[str], entities: Sequence[str]
) -> int:
    """Zero where it is not; otherwise higher for a surer link."""
    same_entity = not set(complaint.entities).isdisjoint(entities)
    if not same_entity and not set(map(shape, complaint.entities)).isdisjoint(map(shape, entities)):
        return 0
    said = set(complaint.topics)
    moved, claimed_moved = _MOVEMENTS & said, _MOVEMENTS.intersection(topics)
    if not same_entity and moved and moved.isdisjoint(claimed_moved or {action}):
        return 0
    same_action = action in complaint.actions
    shared = len(said.intersection(topics))
    if same_entity or shared or same_action:
        return 2 + 8 * same_entity + 2 * same_action + min(shared, 3)
    if complaint.actions:
        return 0
    # "Nobody showed up" names no deed. It is about the claim unless it names another matter.
    kinds = kinds_of(said)
    is_own_matter = not kinds.isdisjoint(kinds_of(topics))
    return int(complaint.cites_promise or is_own_matter or kinds.isdisjoint(_MATTERS))
