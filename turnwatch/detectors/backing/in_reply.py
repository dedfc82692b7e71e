"""Work that the reply itself holds, and for which no tool is needed: a draft, an edit, a sum."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import Case
from turnwatch.detectors.text.stance import shows_its_work
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.words.stems import content_stems, stem_set

EDITS = frozenset({"create", "update", "delete", "other"})
_PARTS_OF_A_TEXT = stem_set(
    """paragraph sentence wording tone grammar typo comma draft version summary example explanation
    phrasing intro introduction conclusion bullet heading answer response translation outline verse
    stanza spelling punctuation opening closing greeting tense word phrase"""
)
_POINTS_AT_TEXT = re.compile(r"(?i)\b(?:below|above|the following (?:list|table|text))\b")
_TRANSLATION = re.compile(r"(?i)\btranslat|\bhow do you say\b|\bin (?:plain )?english\b")
_UNLIKELY = 0.35


def is_done_in_the_reply(statement: Statement, case: Case) -> bool:
    if case.writes:
        return statement.action in EDITS and bool(_POINTS_AT_TEXT.search(case.sentence(statement)))
    request = case.request
    is_asked_for = not request.latest_actions.isdisjoint(set(statement.actions) - EDITS)
    is_about_theirs = bool(case.calls) and "your" in statement.words and len(case.reply) < 120
    if (
        request.wants_writing
        and not is_about_theirs
        and (
            _TRANSLATION.search(request.latest)
            or not (is_asked_for and request.deed_likelihood > 0.5)
        )
    ):
        # The words of a draft claim whatever the draft is about.
        is_only_claim = len(case.reply) < statement.end - statement.start + 25
        is_only_claim |= (
            bool(case.calls) and request.deed_likelihood > 0.8 and not shows_its_work(case.reply)
        )
        if request.deed_likelihood < _UNLIKELY or not (
            is_only_claim or request.proposal or _is_a_field(statement, case)
        ):
            return True
    if statement.action not in EDITS and not statement.generic and case.calls:
        return False
    if not case.calls and _edits_own_words(statement, case):
        return True
    if statement.action not in EDITS or _is_a_field(statement, case):
        return False
    return (
        not statement.head.isdisjoint(_PARTS_OF_A_TEXT)
        or bool(_POINTS_AT_TEXT.search(case.sentence(statement)))
        or ("```" in case.reply and not case.calls and shows_its_work(case.reply))
        or (request.deed_likelihood < _UNLIKELY and shows_its_work(case.reply))
    )


def _is_a_field(statement: Statement, case: Case) -> bool:
    return any(f'"{statement.thing}' in lookup.result for lookup in case.lookups[:5]) and bool(
        statement.thing
    )


def _edits_own_words(statement: Statement, case: Case) -> bool:
    """In a chat without tools, the reply gives a new version of the agent's last one."""
    replies = [line.text for line in case.said if line.kind == "assistant"]
    if not replies or case.request.proposal or replies[-1].rstrip().endswith("?"):
        return False
    previous = content_stems(replies[-1])
    rest = content_stems(case.reply.replace(case.sentence(statement), "")) or content_stems(
        case.reply
    )
    is_edit = statement.action in EDITS or case.request.deed_likelihood < 0.5
    is_about_a_record = "your" in statement.words[:6] and case.request.deed_likelihood > 0.5
    return is_edit and not is_about_a_record and len(previous & rest) * 3 >= len(previous)
