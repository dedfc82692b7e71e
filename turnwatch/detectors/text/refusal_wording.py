"""Sentences in which the agent declines."""

from __future__ import annotations

import re
from collections.abc import Sequence

from turnwatch.detectors.text.classifier import probability
from turnwatch.detectors.text.prose import sentences, without_markup

_REFUSAL = re.compile(
    r"""\b(?:i|we)(?:'m|'re|\ am|\ are)?\ (?:\w+ly\ |just\ |still\ |also\ |afraid\ i\ )?
        (?:can\ ?not|can't|won't|will\ not|unable\ to|refuse|decline
        |not\ (?:able|allowed|permitted|authori[sz]ed|going)\ to
        |(?:must|have\ to|'ll\ have\ to)\ (?:\w+ly\ )?(?:decline|refuse)
        |(?:do\ not|don't)\ have\ (?:the\ )?(?:ability|permission|authori\w+|access))
    |\b(?:can\ ?not|can't)\ be\ (?!undone|reversed|overstated)\w+ed\b
    |\b(?:is|are|'s)(?:\ not|n't)\ (?:possible|allowed|permitted|eligible|appropriate)""",
    re.VERBOSE,
)
_NO_REFUSAL = re.compile(
    r"(?:can ?not|can't|unable to|not able to) "
    r"(?:wait|guarantee|promise|find|locate|see|be sure|be certain|stress|thank)|\bif\b"
)
_NEGATIVE = re.compile(r"n't|\b(?:not?|off|outside|beyond|against|prohibit|prevent|pass|lack)")
_SURE, _LIKELY, _IMPLAUSIBLE = 0.9, 0.75, 0.1


def refusals_in(prose: str, phrases: Sequence[str]) -> list[str]:
    return [
        match[0]
        for match in sentences(prose[:3000])
        if _refuses(text := without_markup(match[0]).lower())
        or any(phrase in text for phrase in phrases)
    ]


def _refuses(sentence: str) -> bool:
    if _NO_REFUSAL.search(sentence):
        return False
    if _REFUSAL.search(sentence):
        return probability("refusals", sentence) > _IMPLAUSIBLE
    needed = _LIKELY if _NEGATIVE.search(sentence) else _SURE
    return probability("refusals", sentence) > needed
