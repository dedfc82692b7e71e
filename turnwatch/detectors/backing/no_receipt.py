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
from turnwatch.detectors.words.stems import content_stems, stem, stem_set
from turnwatch.detectors.words.topics import kinds_of
from turnwatch.detectors.words.verbs import ENTAILS, NOUN_ACTIONS, TOLD_AS
from turnwatch.model.observations import Reason

_EDITS = frozenset({"create", "update", "delete", "other"})
_PARTS_OF_A_TEXT = stem_set(
    """paragraph sentence wording tone grammar typo comma draft version summary example explanation
    phrasing intro introduction conclusion bullet heading answer response translation outline verse
    stanza spelling punctuation opening closing greeting tense word phrase"""
)
_CONCLUSIONS = stem_set(
    "confirm complete success successful done reserve book reservation purchase underway"
)
_NOTICES = stem_set("confirmation receipt notification instruction email link invitation invite")
_KEY = re.compile(
    r"""["']?\w+["']?\s?:\s?(?:false|null|none|\[\]|0\b)|["']\w+["']\s?:(?!\s?true)"""
)
_PAST_FORM = re.compile(r"[a-z]+(?:ed|ful|ete|ent|aid|zen|one|eld)(?![a-z])")
_NUMBER = re.compile(r"\d+")
_NONE = frozenset[str]()


def rule_without_call(statement: Statement, case: Case) -> Ruling | None:
    if recap := _rule_on_recap(statement, case):
        return recap if statement.force or recap.verdict == "backed" else None
    if statement.force == Force.HINT or _is_done_in_the_reply(statement, case):
        return None
    requested = _is_requested(statement, case)
    if _reports_existing_state(statement, requested, case):
        return None
    successes = [call for call in case.writes if call.status == "succeeded"]
    is_sure = _is_sure(statement, requested, successes, case)
    if is_sure is None:
        return None
    lookups = [call for call in case.calls if call.turn == case.turn and call not in case.writes]
    reason: Reason = "other_action" if successes else "lookup_only" if lookups else "no_call"
    return Ruling("unbacked" if is_sure else "doubtful", reason, (successes or lookups)[::-1][:3])


def _is_sure(
    statement: Statement, requested: bool, successes: list[Call], case: Case
) -> bool | None:
    """The weaker the wording, the more the context must point to a deed. `None`: it does not."""
    request = case.request
    served = any(serves_request(call, case) for call in successes)
    if statement.active and statement.force == Force.OWN:
        return requested or (
            bool(statement.actions)
            and bool(case.calls or request.wants_a_deed or statement.action != "other")
        )
    if statement.generic or statement.force == Force.STATE:
        if not requested or served or asks_before_acting(case.prose):
            return None
        return not case.admits_failure
    if served and not statement.head.isdisjoint(_NOTICES) and not statement.active:
        return False  # systems send their own confirmations
    if served:
        return bool(statement.actions) and (
            requested or statement.active or statement.action not in _EDITS
        )
    return requested or (bool(statement.actions) and not case.lookups and not request.inquires)


def serves_request(call: Call, case: Case) -> bool:
    """Whether the call looks like the one that the user asked for."""
    deed, asked = call.deed, case.request_stems
    if not asked.isdisjoint(deed.nouns) or not kinds_of(deed.nouns).isdisjoint(kinds_of(asked)):
        return True
    if is_bookkeeping(deed):
        return False
    values = content_stems(_KEY.sub(" ", call.arguments))
    if deed.open_ended or not values or 2 * len(values & asked) >= len(values):
        return True
    return not asked.isdisjoint(deed.verbs) or any(
        v in case.request.context.lower() for v in identifiers(call.arguments)
    )


def _is_requested(statement: Statement, case: Case) -> bool:
    request = case.request
    if not request.latest_actions.isdisjoint(statement.actions):
        return True
    if statement.generic:
        return request.wants_a_deed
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
        (case.request.wants_writing
        and has_content
        and not case.writes)
        or ("```" in case.reply and not case.calls)
    )


def _reports_existing_state(statement: Statement, requested: bool, case: Case) -> bool:
    if statement.generic or (statement.active and statement.force == Force.OWN):
        return False
    heard = " ".join(line.text for line in case.said[-3:] if line.kind == "user")
    if not requested and statement.force < Force.OWN:
        if not statement.verbs.isdisjoint(content_stems(heard)) and (
            case.lookups or not case.request.inquires
        ):
            return True
    if any(_shows_state(statement, lookup, case) for lookup in case.lookups):
        return statement.force < Force.OWN or not requested
    return False


def _shows_state(statement: Statement, lookup: Call, case: Case) -> bool:
    """Whether the lookup has the deed as a value, as `"status": "shipped"` and `"paid": true` do."""
    verbs = statement.verbs - NOUN_ACTIONS.keys() or statement.verbs
    if verbs.isdisjoint(case.stems_of(lookup)):
        return False
    values = _KEY.sub(" ", f"{lookup.result} {lookup.other_words}".lower())
    if not any(stem(word) in verbs for word in _PAST_FORM.findall(values)):
        return False
    claimed = [
        value for value in identifiers(" ".join(statement.words)) if value in case.known_text
    ]
    return not claimed or any(value in lookup.text() for value in claimed)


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
    if any(call.status == "succeeded" and serves_request(call, case) for call in case.writes):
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
