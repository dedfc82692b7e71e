"""Customer messages that say that something did not happen."""

from __future__ import annotations

import re

from turnwatch.detectors.evidence import MAX_QUOTE, Scene, excerpt
from turnwatch.detectors.text.prose import straighten
from turnwatch.detectors.text.values import identifiers
from turnwatch.detectors.words.stems import content_stems
from turnwatch.detectors.words.topics import complaint_topics
from turnwatch.detectors.words.verbs import NOUN_ACTIONS
from turnwatch.model.observations import Complaint

_COMPLAINT = re.compile(
    r"\b(?:still (?:no|not|haven't|hasn't|waiting|being|getting)|never (?:got|received|arrived|came|showed)"
    r"|(?:have|has|did)(?:n't| not) (?:yet )?(?:been|received?|got|gotten|get|arrived?|come|show|shown|gone|go)|where(?:'s| is) my)\b"
)
_PROMISE = re.compile(
    r"\b(?:you|agent|bot|assistant) (?:said|told|promised|confirmed)|was (?:told|promised)"
)


def read_complaint(text: str, index: int, scene: Scene) -> Complaint | None:
    lowered = straighten(text[:2000]).lower()
    if not _COMPLAINT.search(lowered):
        return None
    stems = content_stems(lowered)
    actions = {NOUN_ACTIONS[word] for word in stems if word in NOUN_ACTIONS}
    return Complaint(
        **scene.place(index, "complaint"),
        quote=excerpt(text, MAX_QUOTE),
        actions=sorted(actions),
        topics=complaint_topics(stems),
        entities=identifiers(lowered)[:12],
        cites_promise=bool(_PROMISE.search(lowered)),
        trace=scene.trace(),
    )
