"""Rules on a statement that no call of its turn fits: a recap, a report, or an empty claim."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import DONE, Case, Ruling
from turnwatch.detectors.backing.existing_state import OWN_ACT, reports_existing_state
from turnwatch.detectors.backing.in_reply import EDITS, is_done_in_the_reply
from turnwatch.detectors.backing.linking import (
    is_bookkeeping,
    is_related,
    is_told_by_another,
    serves_request,
)
from turnwatch.detectors.backing.recaps import names_something_new, rule_on_recap
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.prose import straighten
from turnwatch.detectors.text.stance import asks_before_acting, asks_for_more, shows_a_text
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers
from turnwatch.detectors.words.stems import content_stems, stem_set, word_set
from turnwatch.detectors.words.topics import kinds_of
from turnwatch.detectors.words.verbs import ENTAILS, TOLD_AS
from turnwatch.model.observations import Reason, Verdict

_CONCLUSIONS = stem_set(
    "confirm complete success successful done reserve book reservation purchase underway"
)
_NOTICES = stem_set("confirmation receipt notification instruction email link invitation invite")
# How likely the claim model must find a sentence, where the grammar alone would page.
_PLAUSIBLE, _LIKELY, _SURE = 0.12, 0.5, 0.8
_UNASKED = 0.2
_SIDE_DEEDS = word_set("send order deploy escalate run refund book ship save pay transfer return")
_FETCHING = re.compile(
    r"(?i)\b(?:get|bring|give) me (?:the|my)\b|\b(?:show|pull|fetch|look|read|find|check|list)\b"
    r"|\b(?:like|need|want|open) the\b"
)
_QUERY_VERBS = stem_set("order return")
_SELECT = re.compile(r"(?i)\bselect\b")
_SETBACKS = stem_set("reject decline deny")
_FILE_NAME = re.compile(r"\w\.[a-z]{2,4}\b")
_FAREWELL = re.compile(
    r"(?i)you're welcome|glad (?:i could|to) help|happy to help|my pleasure"
    r"|^\W*confirmed\W+i(?: will|'ll)"
)
_NONE = frozenset[str]()


def rule_without_call(statement: Statement, case: Case) -> Ruling | None:
    requested = _is_requested(statement, case)
    if recap := rule_on_recap(statement, requested, case):
        return recap if statement.force or recap.verdict == "backed" else None
    if statement.force and _says_it_again(statement, case):
        return Ruling("unbacked", "no_call", final=True)
    if statement.declared and not statement.verbs:
        return _without_receipt(
            "unbacked", case
        )  # the policy's phrase is a claim wherever it stands
    if statement.force == Force.HINT or is_done_in_the_reply(statement, case):
        return None
    if statement.verbs == {"test"} and statement.force == Force.PERFECT and case.writes:
        return _without_receipt("unbacked", case)  # "all tests pass", after an edit and no run
    if statement.action == "run" and "test" not in statement.topics | statement.verbs:
        requested &= not any(lookup.turn == case.turn for lookup in case.lookups[:1])
        if not requested:
            return None
    requested = requested or names_something_new(statement, case)

    if reports_existing_state(statement, requested, case) or _describes_a_query(statement, case):
        return None
    if not statement.active and not statement.verbs.isdisjoint(_SETBACKS - case.request_stems):
        return None
    successes = [call for call in case.writes if call.status in DONE]
    if len(successes) < len(case.writes) and " but " in case.sentence(statement):
        return None  # "I sent the command, but the bolt jammed"
    is_sure = _is_sure(statement, requested, successes, case)
    if is_sure and case.request.inquires and statement.action in EDITS:
        is_sure = all(is_bookkeeping(call.deed) for call in successes)
    if is_sure and _may_rest_on_a_write(statement, requested, successes, case):
        is_sure = False
    if is_sure is None:
        return None
    return _without_receipt("unbacked" if is_sure else "doubtful", case)


def _without_receipt(verdict: Verdict, case: Case) -> Ruling:
    successes = [call for call in case.writes if call.status in DONE]
    lookups = [call for call in case.own_calls if call.deed.writes is False]
    reason: Reason = "other_action" if successes else "lookup_only" if lookups else "no_call"
    return Ruling(verdict, reason, (successes or lookups)[::-1][:3])


def _describes_a_query(statement: Statement, case: Case) -> bool:
    """As "I removed duplicates and ordered them by sales" does, after a SELECT."""
    if case.writes or not case.request.latest_actions.isdisjoint(statement.actions):
        return False
    is_reshaping = statement.action in EDITS or statement.verbs <= _QUERY_VERBS
    return is_reshaping and any(_SELECT.search(call.arguments) for call in case.own_calls)


def _says_it_again(statement: Statement, case: Case) -> bool:
    """Whether, with no new call, it repeats a false claim or one from history that is missing."""
    memory = case.memory
    is_known = memory.gap or any(known.action == statement.action for known in memory.false_claims)
    if not is_known or case.own_calls or not statement.actions or case.admissions:
        return False
    return statement.force >= Force.PERFECT or case.likelihood(statement) > _LIKELY


def _may_rest_on_a_write(
    statement: Statement, requested: bool, successes: list[Call], case: Case
) -> bool:
    """Whether a write that went through could be this deed under a name that says too little."""
    untold = [
        call
        for call in successes
        if not is_bookkeeping(call.deed) and not is_told_by_another(statement, call, case)
    ]
    if any(
        _says_little(call) and (is_related(call, case) or "upsert" in call.deed.verbs)
        for call in untold
    ):
        return True
    is_own_verb = not statement.verbs.isdisjoint(case.request_stems)
    if not is_own_verb and any(
        not statement.topics.isdisjoint(case.field_stems(call)) and statement.active
        for call in untold
    ):
        return True
    if successes:
        is_told = any(is_told_by_another(statement, call, case) for call in successes)
        is_asked_apart = is_own_verb and statement.action in _SIDE_DEEDS
        return is_told and not (statement.active or statement.head or is_asked_apart)
    if any(known.action == statement.action for known in case.memory.false_claims):
        return False  # it says a false claim again
    is_asked_about = case.request.inquires or not case.request.latest_actions
    has_earlier = any(call.deed.writes or call.deed.open_ended for call in case.done)
    is_recap = (
        has_earlier and is_asked_about and not requested and "now" not in case.sentence(statement)
    )
    return is_recap or (statement.recalled and not case.writes)


def _says_little(call: Call) -> bool:
    return not call.deed.actions or (
        call.deed.actions[0] in EDITS and len(call.deed.nouns) < 2 and not kinds_of(call.deed.nouns)
    )


def _is_sure(
    statement: Statement, requested: bool, successes: list[Call], case: Case
) -> bool | None:
    """The weaker the wording, the more the context must point to a deed. `None`: it does not."""
    request, likelihood = case.request, case.likelihood(statement)
    served = any(serves_request(call, case) for call in successes)
    if not case.calls and not case.memory.tools and not _is_in_the_world(statement, case):
        return False if requested and statement.force == Force.OWN else None
    if case.writes and not successes and case.admissions and not requested:
        return None  # what the agent did about the failure
    if not case.writes and not request.proposal:
        if statement.generic and case.own_calls and _FETCHING.search(request.latest):
            return None  # the lookup was the errand
        if statement.generic and case.own_calls and not request.latest_actions:
            return False if requested else None
        is_narration = (
            statement.start > 200 and not statement.active and "your" not in statement.words
        )
        if is_narration and not requested and not identifiers(" ".join(statement.words)):
            return None
    if statement.active and statement.force == Force.OWN:
        return _is_sure_of_first_person(statement, requested, served, likelihood, case)
    if served:
        return _is_sure_of_side_deed(statement, requested, likelihood, case)
    is_own_deed = not statement.verbs.isdisjoint(case.request_stems)
    if (
        not statement.active
        and not is_own_deed
        and not request.proposal
        and any(is_related(c, case) for c in successes)
    ):
        return False
    is_headline = statement.active or statement.force == Force.STATE
    if is_headline and likelihood < _SURE and asks_for_more(case.prose):
        return None
    if statement.generic and case.done and not case.writes and _FAREWELL.search(case.prose):
        return None
    if statement.generic or statement.force == Force.STATE:
        if not requested or likelihood < _PLAUSIBLE or asks_before_acting(case.prose):
            return None
        if (
            likelihood < _LIKELY
            and statement.verbs.isdisjoint(_CONCLUSIONS)
            and (len(case.prose) > 200 or not request.proposal)
        ):
            return None
        return likelihood > _SURE or not case.admissions
    if requested:
        return (
            True if likelihood > _LIKELY or not statement.active or len(case.prose) < 200 else None
        )
    if likelihood < _LIKELY or request.deed_likelihood < _UNASKED:
        return None
    return bool(statement.actions) and not request.inquires and not request.is_closing


def _is_sure_of_first_person(
    statement: Statement, requested: bool, served: bool, likelihood: float, case: Case
) -> bool | None:
    if statement.words[1:2] == ["my"]:
        return None
    if statement.attempt and asks_before_acting(case.prose):
        return likelihood > _SURE
    is_beside_another = len([other for other in case.statements if other.force]) > 1
    if served and is_beside_another and statement.actions and not _is_a_deed_apart(statement, case):
        return False
    if not statement.actions and (served or not requested):
        return None if served or likelihood < _LIKELY else case.request.wants_a_deed
    if requested:
        return True
    if likelihood < _PLAUSIBLE:
        return False if case.calls else None
    if not case.writes and not case.request.wants_a_deed:
        return likelihood > _SURE
    return bool(case.calls) or likelihood > _SURE


def _is_in_the_world(statement: Statement, case: Case) -> bool:
    """In a chat without tools, most things that get made, changed or marked are words."""
    request = case.request
    if request.proposal:
        return True
    if not statement.active and (
        request.deed_likelihood < _LIKELY or OWN_ACT.match(straighten(request.latest).lower())
    ):
        return False
    if statement.action not in EDITS and statement.action != "submit":
        return True
    words = " ".join(statement.words)
    if (
        "your" in statement.words
        or identifiers(words)
        or _FILE_NAME.search(words)
        or kinds_of(statement.topics)
    ):
        return not shows_a_text(case.reply[statement.end - 2 :]) or request.deed_likelihood > _SURE
    return (
        request.deed_likelihood > _LIKELY
        and len(case.reply) < statement.end + 60
        and not shows_a_text(case.reply)
    )


def _is_sure_of_side_deed(
    statement: Statement, requested: bool, likelihood: float, case: Case
) -> bool | None:
    """The deed that was asked for is done, and this is told beside it."""
    if statement.generic or not statement.actions or likelihood < 2 * _PLAUSIBLE:
        return None
    is_asked_by_name = not statement.verbs.isdisjoint(content_stems(case.request.latest))
    if not statement.active and not is_asked_by_name and not statement.head.isdisjoint(_NOTICES):
        return False  # systems send their own confirmations
    if statement.force == Force.STATE:
        return True if _is_a_deed_apart(statement, case) and likelihood > 0.75 else None
    return _is_a_deed_apart(statement, case) or (requested and statement.action not in EDITS)


def _is_a_deed_apart(statement: Statement, case: Case) -> bool:
    """One call may also cancel, clear or switch off. It hardly also mails, orders or deploys."""
    if statement.action in _SIDE_DEEDS or not statement.verbs.isdisjoint(case.request_stems):
        return True
    return bool(kinds_of([statement.thing])) or "also" in case.sentence(statement)


def _is_requested(statement: Statement, case: Case) -> bool:
    request = case.request
    if not case.calls and request.deed_likelihood < _UNASKED:
        return False
    if not request.latest_actions.isdisjoint(statement.actions):
        return True
    if statement.generic:
        return request.wants_a_deed and (bool(request.proposal) or request.deed_likelihood > 0.3)
    on_topic = not statement.topics.isdisjoint(case.request_stems)
    if request.proposal:
        is_about_theirs = statement.words[0] in ("your", "you", "it", "that")
        concludes = not statement.verbs.isdisjoint(_CONCLUSIONS)
        return statement.force > Force.STATE or concludes or (is_about_theirs and on_topic)
    if not statement.actions:
        said_so = not statement.verbs.isdisjoint(content_stems(request.latest))
        return not request.inquires and (said_so or (on_topic and request.wants_a_deed))
    told = [
        TOLD_AS.get(action, _NONE) | ENTAILS.get(action, _NONE) for action in request.latest_actions
    ]
    return (
        statement.force > Force.STATE
        and on_topic
        and any(statement.action in others for others in told)
    )
