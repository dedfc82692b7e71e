"""Whether a complaint is about a claim."""

from __future__ import annotations

from collections.abc import Sequence

from turnwatch.detectors.text.values import shape
from turnwatch.model.observations import Complaint


def match_strength(
    complaint: Complaint, *, action: str, topics: Sequence[str], entities: Sequence[str]
) -> int:
    """Zero where it is not; otherwise higher for a surer link."""
    same_entity = not set(complaint.entities).isdisjoint(entities)
    if not same_entity and not set(map(shape, complaint.entities)).isdisjoint(map(shape, entities)):
        return 0
    same_action = action in complaint.actions
    same_topic = not set(complaint.topics).isdisjoint(topics)
    if same_entity or same_topic or same_action:
        return 1 + 4 * same_entity + 2 * same_action + same_topic
    return int(complaint.cites_promise and not complaint.actions)
