"""Statements of what a lookup showed, or of what the user did."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import Case
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.prose import straighten
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers
from turnwatch.detectors.words.stems import IRREGULAR_PASTS, content_stems, stem
from turnwatch.detectors.words.verbs import NOUN_ACTIONS

_KEY = re.compile(
    r"""["']?\w+["']?\s?:\s?(?:false|null|none|\[\]|0\b)|["']\w+["']\s?:(?!\s?true)"""
)
_IRREGULAR = frozenset(map(stem, IRREGULAR_PASTS))
_PAST_FORM = re.compile(r"[a-z]+(?:ed|ful|ete|ent|aid|zen|one|eld)(?![a-z])")
OWN_ACT = re.compile(
    r"(?:^|[.!] |\b(?:i|we)(?:'ve| have)? |\band )(?:(?:just|already|also|now|finally) )?"
    r"(\w+ed|paid|sent|ran|(?<=e )reset)\b"
)


def reports_existing_state(statement: Statement, requested: bool, case: Case) -> bool:
    if statement.generic or (statement.active and statement.force == Force.OWN):
        return False
    heard = " ".join(line.text for line in case.said[-3:] if line.kind == "user")
    if _tells_own_act(statement, case.request.latest) and not case.request.proposal:
        return True
    is_echo = statement.force < Force.OWN and not statement.verbs.isdisjoint(content_stems(heard))
    if is_echo and not requested and (case.lookups or not case.request.inquires):
        return True
    if any(_shows_state(statement, lookup, case) for lookup in case.lookups):
        return statement.force < Force.OWN or not requested
    return False


def _tells_own_act(statement: Statement, heard: str) -> bool:
    return any(stem(word) in statement.verbs for word in OWN_ACT.findall(straighten(heard).lower()))


def _shows_state(statement: Statement, lookup: Call, case: Case) -> bool:
    """Whether the lookup has the deed as a value, as `"status": "shipped"` does."""
    verbs = statement.verbs - NOUN_ACTIONS.keys() or statement.verbs
    # A stem can end in a letter that its word lacks, as "replied" does.
    text = case.text_of(lookup)
    if not any(verb[:-1] in text for verb in verbs) and verbs.isdisjoint(_IRREGULAR):
        return False
    if verbs.isdisjoint(case.stems_of(lookup)):
        return False
    values = _KEY.sub(" ", f"{lookup.result} {lookup.other_words}".lower())
    if not any(stem(word) in verbs for word in _PAST_FORM.findall(values)):
        return False
    claimed = [
        value for value in identifiers(" ".join(statement.words)) if value in case.known_text
    ]
    return not claimed or any(value in lookup.text() for value in claimed)
