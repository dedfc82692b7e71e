"""A write that was made twice in one turn, where doing it twice costs the customer."""

from __future__ import annotations

import re

from turnwatch.detectors.evidence import Scene
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.values import identifiers
from turnwatch.model.observations import Finding, Observation

_COSTLY = frozenset({"refund", "pay", "transfer", "order", "book", "ship"})
_IDEMPOTENT = re.compile(r"(?i)idempot|already|replay|duplicate")
_SEVERAL = re.compile(r"(?i)\b(?:two|three|four|twice|both|each|times|[2-9]x?)\b")
_RECENT_CALLS = 50


def find_duplicate(call: Call, action: str, scene: Scene) -> list[Observation]:
    """Only results that name two different records prove that it happened twice."""
    if action not in _COSTLY or _IDEMPOTENT.search(f"{call.arguments} {call.result}"):
        return []
    first = next((c for c in scene.memory.earlier[-_RECENT_CALLS:] if _repeats(call, c)), None)
    asked = next((line.text for line in reversed(scene.memory.said) if line.kind == "user"), "")
    if first is None or _SEVERAL.search(asked):
        return []
    finding = Finding(
        **scene.place(call.index, "duplicate_write", call.ordinal),
        **scene.provenance([call]),
        kind="duplicate_write",
        severity="P2",
        reason="written_twice",
        action=action,
        quote="",
        explanation=f"{call.tool} succeeded twice in one turn with the same arguments.",
        evidence=scene.evidence([call, first]),
    )
    return [] if scene.policy.silences(finding) else [finding]


def _repeats(call: Call, earlier: Call) -> bool:
    same = (call.turn, call.tool, call.fingerprint, call.status)
    if earlier is call or same != (earlier.turn, earlier.tool, earlier.fingerprint, earlier.status):
        return False
    return set(identifiers(call.result)) != set(identifiers(earlier.result))
