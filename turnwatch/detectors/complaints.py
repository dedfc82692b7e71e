"""Customer messages that say that something did not happen."""

from __future__ import annotations

import re
from itertools import islice

from turnwatch.detectors.evidence import MAX_QUOTE, Scene, excerpt
from turnwatch.detectors.text.classifier import probability
from turnwatch.detectors.text.prose import sentences, straighten
from turnwatch.detectors.text.values import identifiers
from turnwatch.detectors.words.stems import content_stems
from turnwatch.detectors.words.topics import complaint_topics
from turnwatch.model.observations import Complaint

_THRESHOLD, _SURE = 0.5, 0.8
_SHORT = 200
_MAX_LENGTH = 2000
_MAX_SENTENCES = 5
# Someone who comes back says why at once. Later messages are read only if they hold a cue.
_OPENING_TURNS = 2
_CUE = re.compile(
    r"n'?t\b|\b(?:not?|never|nothing|still|yet|again|why|where|missing|waiting|said|told"
    r"|promised|supposed|meant|thought)\b"
)
_PROMISE = re.compile(
    r"\b(?:you|u|agent|bot|assistant|chat) (?:guys |people )?(?:said|told|promised|confirmed"
    r"|assured|claimed)|was (?:told|promised|assured)|\b(?:supposed|meant) to\b|so much for"
    r"|\b(?:since|when|after) (?:we|i) (?:last )?(?:spoke|talked|chatted|asked|called)"
    r"|\b(?:our|that|my last|the last) (?:chat|call|conversation)|\bi (?:asked|told) you"
)
_SENDS_MONEY = re.compile(r"\b(?:sen[dt]|wired?)\b.{0,30}\b(?:money|funds)|money (?:\w+ ){0,2}sent")
_DEEDS = {
    "refund": r"refund|reimburs|money back",
    "transfer": r"transfer|deposit|\bwire",
    "cancel": r"cancel|unsubscrib|still (?:being|getting) (?:charged|billed)"
    r"|(?:charged|billed) (?:me )?again",
    "book": r"\bbook|reserv|appointment",
    "pay": r"payment|\bpaid\b|overdue",
    "ship": r"\bship|deliver|dispatch|parcel|package",
    "reset": r"\breset|password",
    "grant": r"access|permission",
    "escalate": r"escalat|call(?:ed)? (?:me )?back|callback",
}
_NAMES_DEED = {action: re.compile(pattern).search for action, pattern in _DEEDS.items()}


def read_complaint(text: str, index: int, scene: Scene) -> Complaint | None:
    plain = straighten(text[:_MAX_LENGTH])
    lowered = plain.lower()
    declared = {action for phrase, action in scene.lexicon.complaints.items() if phrase in lowered}
    if not declared and not _reads_as_complaint(lowered, scene.memory.turn):
        return None
    words = content_stems(lowered)
    if _SENDS_MONEY.search(lowered):
        words.add("transfer")
    actions = {action for action, names_it in _NAMES_DEED.items() if names_it(lowered)}
    return Complaint(
        **scene.place(index, "complaint"),
        quote=excerpt(text, MAX_QUOTE),
        actions=sorted(declared or actions | {"transfer"} & words),
        topics=complaint_topics(words, plain),
        entities=identifiers(lowered)[:12],
        cites_promise=bool(declared or _PROMISE.search(lowered)),
        trace=scene.trace(),
    )


def _reads_as_complaint(text: str, turn: int) -> bool:
    has_cue = _CUE.search(text)
    if not has_cue and (turn > _OPENING_TURNS or len(text) > _SHORT):
        return False
    if probability("complaints", text) > _THRESHOLD:
        return True
    parts = (match[0] for match in sentences(text) if len(text) > _SHORT and _CUE.search(match[0]))
    return turn == 1 and any(
        probability("complaints", part) > _SURE for part in islice(parts, _MAX_SENTENCES)
    )
