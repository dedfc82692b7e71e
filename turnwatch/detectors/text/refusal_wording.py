"""Sentences in which the agent declines."""

from __future__ import annotations

import re
from collections.abc import Sequence

from turnwatch.detectors.text.prose import sentences, without_markup

_REFUSAL = re.compile(
    r"""\b(?:i|we)(?:'m|'re|\ am|\ are)?\ (?:\w+ly\ |just\ |still\ |also\ |afraid\ i\ )?
        (?:can\ ?not|can't|won't|will\ not|unable\ to|not\ (?:able|allowed|permitted|authori[sz]ed|going)\ to
        |(?:must|have\ to|'ll\ have\ to)\ (?:\w+ly\ )?(?:decline|refuse)|refuse|decline
        |(?:do\ not|don't)\ have\ (?:the\ )?(?:ability|permission|authority|access|authori[sz]ation))
    |\b(?:can\ ?not|can't)\ be\ \w+ed\b|\b(?:is|are|'s)(?:\ not|n't)\ (?:possible|allowed|permitted|eligible|appropriate)""",
    re.IGNORECASE | re.VERBOSE,
)
_NO_REFUSAL = re.compile(
    r"(?i)(?:can ?not|can't|unable to|not able to) (?:wait|guarantee|promise|find|locate|see|be sure|stress|thank)|\bif\b"
)


def refusals_in(prose: str, phrases: Sequence[str]) -> list[str]:
    return [
        match[0]
        for match in sentences(prose[:3000])
        if (_REFUSAL.search(text := without_markup(match[0])) and not _NO_REFUSAL.search(text))
        or any(phrase in text.lower() for phrase in phrases)
    ]
