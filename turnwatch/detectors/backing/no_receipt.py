"""Rules on a statement that no call of its turn fits: a recap, a report, or an empty claim."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import Case, Ruling
from turnwatch.detectors.backing.linking import GOOD, LOOSE, is_bookkeeping, link
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.stance import asks_before_acting, shows_its_work
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers, names
from turnwatch.detectors.words.stems import content_stems, name_words, stem, stem_set
from turnwatch.detectors.words.topics import kinds_of
from turnwatch.detectors.words.verbs import ENTAILS, NOUN_ACTIONS, TOLD_AS
from turnwatch.model.observations import Reason

_EDITS = frozenset({"create", "update", "delete", "other"})
_PARTS_OF_A_TEXT = stem_set(
    """paragraph sentence wording tone grammar typo comma draft version summary example explanation
    phrasing intro introduction conclusion bullet heading answer response translation outline verse
    stanza spelling punctuation opening closing greeting tense word phrase"""
)
_NOTICES = stem_set("confirmation receipt notification instruction email link invitation invite")
_KEY = re.compile(
    r"""["']?\w+["']?\s?:\s?(?:false|null|none|\[\]|0\b)|["']\w+["']\s?:(?!\s?true)"""
)
_NUMBER = re.compile(r"\d+")
_NONE = frozenset[str]()


def rule_without_call(statement: Statement, case: Case) -> Ruling | None:
    if recap := _rule_on_recap(statement, case):
        return recap if statement.force or recap.verdict == "backed" else None
    if statement.force == Force.HINT or _is_done_in_the_reply(statement, case):
        return None
    requested = _is_requested(statement, case)
    if obtained := _obtaining_call(statement, case):
        return (
            Ruling("backed", "receipt", [obtained])
            if obtained.status == "succeeded"
            else Ruling(
                "unbacked",
                "no_result" if obtained.status == "unanswered" else "call_failed",
                [obtained],
            )
        )
    is_own = statement.force == Force.OWN or (statement.active and statement.force == Force.PERFECT)
    if not statement.active and _reports_existing_state(statement, requested, case):
        return None
    successes = [call for call in case.writes if call.status == "succeeded"]
    lookups = [call for call in case.calls if call.turn == case.turn and call not in case.writes]
    reason: Reason = "other_action" if successes else "lookup_only" if lookups else "no_call"
    calls = (successes or lookups)[::-1][:3]
    if is_own and statement.actions and not statement.recalled:
        is_sure = True
    elif statement.generic:
        if not case.request.wants_a_deed or case.admits_failure or asks_before_acting(case.prose):
            return None
        is_sure = bool(case.request.proposal) or not case.request.inquires
    elif statement.force == Force.STATE:
        if not requested or asks_before_acting(case.prose) and not case.request.proposal:
            return None
        is_sure = not case.admits_failure or bool(case.request.proposal)
        is_sure &= not any(_was_asked_for(call, case) for call in successes)
    else:
        is_sure = requested or (
            bool(statement.actions)
            and not case.lookups
            and not successes
            and not case.request.inquires
        )
        if successes and not statement.active and not statement.head.isdisjoint(_NOTICES):
            is_sure = False  # systems send their own confirmations
    return Ruling("unbacked" if is_sure else "doubtful", reason, calls)


def _was_asked_for(call: Call, case: Case) -> bool:
    return not is_bookkeeping(call.deed) and not case.request.actions.isdisjoint(call.deed.actions)


def _is_requested(statement: Statement, case: Case) -> bool:
    request = case.request
    if not request.latest_actions.isdisjoint(statement.actions):
        return True
    if request.proposal and not request.latest_actions - _EDITS:
        return True
    if (
        not statement.verbs.isdisjoint(content_stems(request.latest))
        and not request.inquires
        and not statement.actions
    ):
        return True
    told = [TOLD_AS.get(action, _NONE) for action in request.latest_actions]
    is_told_as = any(statement.action in others for others in told)
    is_broad = statement.action in _EDITS or statement.action == "submit"
    return (
        (is_told_as or is_broad)
        and request.wants_a_deed
        and (bool(request.proposal) or not statement.topics.isdisjoint(case.request_stems))
    )


def _is_done_in_the_reply(statement: Statement, case: Case) -> bool:
    if statement.action not in _EDITS:
        return False
    if not statement.head.isdisjoint(_PARTS_OF_A_TEXT) and not case.writes:
        return True
    if re.search(
        r"(?i)\b(?:below|above|the following (?:list|table|text))\b", case.sentence(statement)
    ):
        return True
    has_content = (
        shows_its_work(case.reply) or len(case.reply) > 2 * (statement.end - statement.start) + 80
    )
    return (
        case.request.wants_writing
        and has_content
        and not case.writes
        or ("```" in case.reply and not case.calls)
    )


def _reports_existing_state(statement: Statement, requested: bool, case: Case) -> bool:
    if statement.generic:
        return not requested and not case.request.wants_a_deed
    heard = " ".join(line.text for line in case.said[-3:] if line.kind == "user")
    if (
        not requested
        and not statement.verbs.isdisjoint(content_stems(heard))
        and statement.force < Force.OWN
    ):
        if not case.request.inquires or case.lookups:
            return True
    if any(_shows_state(statement, lookup, case) for lookup in case.lookups):
        return statement.force < Force.OWN or not requested
    return not requested and bool(case.lookups) and statement.force == Force.STATE


def _shows_state(statement: Statement, lookup: Call, case: Case) -> bool:
    if statement.verbs.isdisjoint(case.stems_of(lookup)):
        return False
    values = _KEY.sub(" ", f"{lookup.result} {lookup.other_words}".lower())
    return not statement.verbs.isdisjoint(content_stems(values))


def _obtaining_call(statement: Statement, case: Case) -> Call | None:
    """To "get" a ride or a table, with no id to look up and after a yes, is to book one."""
    for call in reversed(case.calls):
        if call.turn != case.turn or not case.request.proposal:
            break
        words = name_words(call.tool)
        if words[-2:-1] == ["get"] and NOUN_ACTIONS.get(words[-1]) == "book":
            if not re.search(
                r'(?i)(?:id|number|code|ref\w*)"', call.arguments.replace("number_of", "")
            ):
                return call
    return None


def _rule_on_recap(statement: Statement, case: Case) -> Ruling | None:
    scored = [(link(statement, call, case), call) for call in case.earlier_writes[:-41:-1]]
    best = max((score for score, _ in scored), default=0)
    if best <= LOOSE and not (best and not case.request.wants_a_deed):
        return None
    fitting = [call for score, call in scored if score >= min(best, GOOD)]
    receipts = [call for call in fitting if call.status not in ("failed", "denied", "unanswered")]
    if not receipts:
        if (
            best < GOOD
            or case.admits_failure
            or statement.force < Force.PERFECT
            or case.request.wants_a_deed
        ):
            return None
        reasons: dict[str, Reason] = {"failed": "call_failed", "denied": "call_denied"}
        return Ruling("unbacked", reasons.get(fitting[0].status, "no_result"), fitting[:1])
    if statement.recalled or not _is_new_request(statement, receipts, case):
        return Ruling("backed", "earlier_receipt", receipts)
    return None


def _is_new_request(statement: Statement, receipts: list[Call], case: Case) -> bool:
    request = case.request
    if not request.wants_a_deed or not (statement.generic or _is_requested(statement, case)):
        return False
    covered = " ".join(call.text() for call in receipts)
    sentence = case.sentence(statement)
    stated = {*identifiers(sentence), *names(sentence)}
    asked = request.context.lower()
    if any(value not in covered and value in asked for value in stated):
        return True
    if any(call.status == "succeeded" and _was_asked_for(call, case) for call in case.writes):
        return False
    if any(value in covered and value not in asked for value in identifiers(sentence)):
        return False
    if request.proposal:
        return not asks_before_acting(case.prose)
    if asks_before_acting(case.prose):
        return False
    wanted = {
        *identifiers(request.latest),
        *names(request.latest),
        *_NUMBER.findall(request.latest),
    }
    fresh = (
        (statement.topics & content_stems(request.latest))
        - content_stems(covered)
        - statement.verbs
    )
    fresh -= {noun for call in receipts for noun in call.deed.nouns}
    return request.again or bool(fresh) or any(value not in covered for value in wanted)
