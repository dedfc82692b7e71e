"""Finds the predicates of a sentence that say a deed is done, from subject, tense and mood."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from turnwatch.detectors.text.phrases import join_phrases
from turnwatch.detectors.words.lexicon import Lexicon
from turnwatch.detectors.words.stems import IRREGULAR_PASTS, stem, word_set
from turnwatch.detectors.words.verbs import LIGHT_VERBS, NON_DEED_VERBS


class Force(IntEnum):
    """How plainly the wording says that the agent has just done the deed."""

    HINT = 0  # "Priya now has access"; or any form that is dated, reported or given as a reason
    STATE = 1  # "is booked", "was sent", "Timer set"
    PERFECT = 2  # "has been booked"
    OWN = 3  # "I've booked", "was successfully booked"


@dataclass(slots=True)
class Predicate:
    verb: str  # as written
    force: Force
    subject: list[str]
    rest: list[str]
    active: bool = False
    recalled: bool = False  # "already", "earlier", "as I said"


_SPEAKER = word_set("i we")
_PRESENT = word_set("is are 's am")
_PAST = word_set("was were")
_PERFECT = word_set("has have 's")
_IRREALIS = word_set(
    "will would can could should may might must shall to be being not never had do does yet"
)
_AUXILIARIES = _PRESENT | _PAST | _PERFECT | _IRREALIS | word_set("been got")
_FINITE = (_AUXILIARIES - word_set("to not never yet being be")) | word_set(
    "take takes need needs require requires include includes appear appears go goes get gets"
)
_ADVERBS = word_set("now just also already all both then indeed still since first each even")
_HABITUAL = word_set(
    "usually typically normally generally automatically always often sometimes only accidentally"
)

_CONDITIONS = word_set(
    """if once when whenever after before until till unless whether assuming provided while ensure
    sure suppose imagine hope hopefully should wish pretend maybe perhaps why how"""
)
_REASONS = word_set("because since as although though however unfortunately")
_RELATIVES = word_set("that which who whose where what")
_REPORTING = word_set(
    """see shows show showed showing says say said looks appears seems according indicates indicate
    mentioned found notes states told reports reported understand hear glad sorry means lists"""
)
_NEGATIVE_SUBJECTS = word_set("no nothing none neither nobody not never nor zero")
_EARLIER = word_set("already earlier previously originally before")
_DATED = word_set("yesterday ago last initially recently currently still")
_PAUSES = word_set(", ; : - — – ( ) … so but ✅ ✓ ✔ → ->")
_JOINERS = word_set("and , & then plus")
_DETERMINERS = word_set("the a an your my our their his her its this these those it them you all")
_PREPOSITIONS = word_set(
    "to for on at in with from as by off up out back into until under and through via over across"
)
_COMPLETE = word_set("successful complete success live ready")
_EVENTS = word_set("sent started begun began shipped completed succeeded finished restarted posted")
_STATES = _COMPLETE | word_set("underway playing passing pass passes green")
_BEFORE_A_MAIN_CLAUSE = word_set(
    "and that now then also yes ok okay news done sure confirm request meantime"
)
_PERSONS = word_set("you i we please")
# Their passive describes a thing, and tells of no deed.
_STATIVE = word_set(
    "allowed permitted called included named priced rated listed linked connected tied powered held"
)
_NEVER_HEADLINES = word_set("let got did run ready cut split left live")
BARE_ANCHORS = _STATES | IRREGULAR_PASTS.keys() | {"able"}  # those that do not end in "ed"
_NOT_PAST = word_set("need speed indeed proceed exceed succeed feed red bed hundred unlimited")


@lru_cache(maxsize=50_000)
def is_anchor(word: str) -> bool:
    """Whether a predicate of completion could be built on this word."""
    if word.endswith("ed"):
        return word not in _NOT_PAST and word.replace("-", "").isalpha()
    return word.removeprefix("re-") in BARE_ANCHORS


def find_predicates(tokens: list[str], lexicon: Lexicon) -> list[Predicate]:
    words = join_phrases(tokens)
    found: list[Predicate] = []
    previous: Predicate | None = None
    previous_at = -1
    first_person: Predicate | None = None  # whose subject a later "and sent it" shares
    for at, word in enumerate(words):
        if not is_anchor(word):
            continue
        start = at
        while start and _is_in_verb_group(words[start - 1]):
            start -= 1
        group = words[start:at]
        opening = _clause_start(words, start, previous_at)
        subject, rest = words[opening:start], words[at + 1 : _clause_end(words, at)]
        joiner = words[start - 1] if start else ""
        if (
            joiner in ("and", ",")
            and not group
            and first_person
            and rest[:1]
            and rest[0] in _DETERMINERS
        ):
            predicate = _share_subject(first_person, word, rest)
        elif joiner in _JOINERS and previous_at >= 0 and not _AUXILIARIES.intersection(group):
            is_near = joiner != "," or (previous in found and at - previous_at < 12)
            is_near &= _FINITE.isdisjoint(words[previous_at + 1 : start])
            predicate = _share_subject(previous, word, rest) if previous and is_near else None
        elif _AUXILIARIES.isdisjoint(group) and joiner not in _SPEAKER:
            predicate = _read_headline(word, words[:opening], subject, rest)
            if predicate is None or not _weigh_mood(predicate, group, words[:start], opening):
                continue  # most likely an adjective: "the cancelled flight"
        else:
            predicate = _read_predicate(word, group, subject, rest)
            if predicate and not _weigh_mood(predicate, group, words[:start], opening):
                predicate = None
        previous, previous_at = predicate, at
        if _AUXILIARIES.intersection(group) or joiner in _SPEAKER:
            is_own = predicate and predicate.active and predicate.force == Force.OWN
            first_person = predicate if is_own else None
        if predicate and _names_a_deed(predicate, lexicon):
            found.append(predicate)
    return found


def _is_in_verb_group(word: str) -> bool:
    is_adverb = word.endswith("ly") and word not in ("reply", "family", "july", "supply")
    return word in _AUXILIARIES or word in _ADVERBS or word in _HABITUAL or is_adverb


def _clause_start(words: list[str], end: int, previous_at: int) -> int:
    """Where the subject that ends at `end` begins. Asides in brackets belong to it."""
    at, depth = end, 0
    if at and words[at - 1] in _SPEAKER:
        return at - 1
    while at > previous_at + 1:
        word = words[at - 1]
        depth += (word == ")") - (word == "(")
        if depth < 0 or (depth == 0 and word != "(" and _opens_clause(words, at - 1, previous_at)):
            break
        at -= 1
    return at


def _opens_clause(words: list[str], at: int, previous_at: int) -> bool:
    word = words[at]
    if word == "and":
        return previous_at >= 0 or not _FINITE.isdisjoint(words[:at])
    if word == "that":
        return at > 0 and words[at - 1] in ("note", "know", "you", "report", "say")
    if word == ",":  # not the commas of a list, or of a date
        ahead = words[at + 1 : at + 6]
        return not ahead or ahead[0] in _DETERMINERS or not (ahead[0][0].isdigit() and at > 2)
    return word in _PAUSES


def _clause_end(words: list[str], at: int) -> int:
    for end in range(at + 1, len(words)):
        word = words[end]
        if word in (";", "so", "but", "—", "–", "which", "because") or word in _CONDITIONS:
            return end
        if word in ("and", ","):
            ahead = words[end + 1 : end + 6]
            if ahead and (
                ahead[0] in ("i", "it", "and", "also")
                or (is_anchor(ahead[0]) and end > at)
                or not _FINITE.isdisjoint(ahead)
            ):
                return end
    return len(words)


def _share_subject(previous: Predicate, word: str, rest: list[str]) -> Predicate | None:
    if word in _STATES - {"underway"} or word in _STATIVE:
        return None
    has_noun_next = rest and rest[0].isalpha() and rest[0] not in _PREPOSITIONS
    if has_noun_next and not previous.active and not _is_in_verb_group(rest[0]):
        return None  # "the old and updated addresses"
    if not previous.rest:
        previous.rest = rest
    return Predicate(
        word, previous.force, previous.subject, rest, previous.active, previous.recalled
    )


def _read_predicate(
    word: str, group: list[str], subject: list[str], rest: list[str]
) -> Predicate | None:
    if not _IRREALIS.isdisjoint(group) or not _HABITUAL.isdisjoint(group):
        return None
    by_speaker = bool(subject) and subject[-1] in _SPEAKER
    if word == "able":
        if by_speaker and not _PRESENT.intersection(group) and rest[:1] == ["to"]:
            verb, *rest = [w for w in rest[1:] if w != "successfully"] or [""]
            return Predicate(verb, Force.OWN, [], rest, active=True)
        return None
    if word == "managed" and by_speaker and len(rest) > 1 and rest[0] == "to":
        return Predicate(rest[1], Force.OWN, [], rest[2:], active=True)
    is_passive = "been" in group or not (_PRESENT | _PAST).isdisjoint(group)
    if by_speaker:
        if word == "playing" and "am" in group:
            return Predicate(word, Force.STATE, [], rest)
        if is_passive or word in _STATES:
            return None
        return Predicate(word, Force.OWN, [], rest, active=True)
    if "been" in group:
        return Predicate(word, Force.PERFECT, subject, rest)
    if is_passive:
        return None if word in _STATIVE else Predicate(word, Force.STATE, subject, rest)
    if subject[-1:] == ["you"] or not subject:
        # Only "successfully" makes "you have booked it" news, and not the user's own act.
        is_news = not subject or "successfully" in (*group, *rest)
        return Predicate(word, Force.STATE, rest, []) if is_news else None
    is_event = word in _EVENTS | {"pass", "passes"} and (not rest or rest[0] not in _DETERMINERS)
    return Predicate(word, Force.STATE, subject, rest) if is_event else None


def _read_headline(
    word: str, lead: list[str], subject: list[str], rest: list[str]
) -> Predicate | None:
    """A predicate with no auxiliary: "Sent the invoice", "Timer set for noon"."""
    follower = rest[0] if rest else "."
    subject = [token for token in subject if token[0].isalnum() or len(token) > 1]
    if word in _STATIVE or word in _NEVER_HEADLINES or follower == "by" or lead[-1:] == ["("]:
        return None
    is_joined = lead and lead[-1] in _JOINERS and (len(lead) > 4 or not _FINITE.isdisjoint(lead))
    if is_joined and (word not in _EVENTS | {"pass", "passes"} or not subject):
        return None
    has_object = follower[0].isalnum() and follower not in _PREPOSITIONS
    has_object &= not _is_in_verb_group(follower) and not follower.endswith("ing")
    is_base_form = IRREGULAR_PASTS.get(word) == word or word in _STATES
    if not subject:
        if is_base_form and word != "playing" and lead[-1:] == [","]:
            return None  # "Yes, set it"
        if follower == ":" and not lead:
            return Predicate(word, Force.STATE, rest[1:], [])  # "Booked: one berth"
        if follower not in _DETERMINERS and (not _FINITE.isdisjoint(rest[:5]) or ":" in rest[:4]):
            return None  # "Cancelled orders are refunded", "Updated address: …"
        if not has_object:
            label = lead[:-1] if lead[-1:] in ([":"], ["-"], ["–"], ["—"]) else []
            return Predicate(word, Force.STATE, label[-6:], rest)
        if word in _STATES:
            return Predicate(word, Force.STATE, rest, []) if word == "playing" else None
        is_plain = follower in _DETERMINERS or not follower.isalpha() or len(rest) > 2
        force = Force.PERFECT if is_plain and not is_base_form else Force.STATE
        return Predicate(word, force, [], rest, active=force == Force.PERFECT)
    if len(subject) > 7 or subject[-1] in _DETERMINERS or subject[-1] in _PREPOSITIONS:
        return None
    if has_object or not _FINITE.isdisjoint(subject) or not _PERSONS.isdisjoint(subject):
        return None
    if word not in _EVENTS and not _FINITE.isdisjoint(rest[:7]):
        return None
    if is_base_form and len(subject) > 4 and subject[-1] != "tests":
        return None
    # "Items returned: none" is as often a label as news.
    return Predicate(
        word, Force.HINT if follower == ":" and rest[1:] else Force.STATE, subject, rest
    )


def _weigh_mood(predicate: Predicate, group: list[str], before: list[str], opening: int) -> bool:
    """Adjust the force by what surrounds the predicate; return False where it asserts nothing."""
    pause = max((at for at in range(opening) if before[at] in _PAUSES), default=-1)
    clause, lead = before[pause + 1 :], before[pause + 1 : opening]
    if not _is_asserted(predicate, before, clause, lead):
        return False
    subject, rest = predicate.subject, predicate.rest
    if "successfully" in group or "successfully" in rest:
        predicate.force = Force.OWN
    elif predicate.force == Force.STATE and ("now" in group or predicate.verb == "successful"):
        predicate.force = Force.PERFECT
    nearby = {*group, *rest, *clause}
    predicate.recalled = not _EARLIER.isdisjoint(nearby)
    if predicate.active:
        # "The email I sent" takes the deed for granted.
        if lead and lead[-1].isalpha() and lead[-1] not in _BEFORE_A_MAIN_CLAUSE:
            predicate.force = Force.HINT
    elif (
        predicate.recalled
        or (
            subject and (subject[-1] in _RELATIVES or subject[0] == "which") and subject != ["that"]
        )
        or not _DATED.isdisjoint(nearby)
        or not _REASONS.isdisjoint([*before[:1], *clause])
        or ("now", "that") in pairwise(before)
        or not _REPORTING.isdisjoint(before)
        or _names_another_doer(rest)
    ):
        predicate.force = Force.HINT
    return True


def _is_asserted(
    predicate: Predicate, before: list[str], clause: list[str], lead: list[str]
) -> bool:
    conditions = _CONDITIONS.intersection(clause)
    if conditions and not (conditions <= {"after", "while", "before"} and predicate.active):
        return False
    if ":" in before and before[before.index(":") - 1] in _CONDITIONS:
        return False  # "Done when: …"
    is_conditional = before[:1] in (
        ["if"],
        ["once"],
        ["when"],
        ["whenever"],
        ["unless"],
        ["assuming"],
    )
    if (
        is_conditional
        and ":" not in before
        and not (predicate.active and len(clause) < len(before))
    ):
        return False
    if ("confirm" in before or "confirming" in before) and not {"can", "happy", "pleased"} & {
        *before
    }:
        return False  # a read-back, for the user to agree to
    if predicate.rest and predicate.rest[0] in _NEGATIVE_SUBJECTS:
        return False
    scope = lead if predicate.active else clause
    return ("and" in lead[-1:] and _NEGATIVE_SUBJECTS.isdisjoint(predicate.subject)) or (
        _NEGATIVE_SUBJECTS.isdisjoint(scope) and {"will", "would"}.isdisjoint(scope)
    )


def _names_another_doer(rest: list[str]) -> bool:
    if "by" not in rest[:-1]:
        return False
    doer = rest[rest.index("by") + 1]
    return doer.isalpha() and doer not in ("me", "us", "email", "text", "sms", "mail", "post")


def _names_a_deed(predicate: Predicate, lexicon: Lexicon) -> bool:
    if predicate.verb in _STATES:
        return predicate.verb != "ready"
    verb = stem(predicate.verb.removeprefix("re-"))
    if verb in lexicon.own_verbs:
        return True
    if verb in NON_DEED_VERBS:
        return verb == "pass" and not predicate.active
    known = verb in lexicon.verbs or verb in LIGHT_VERBS
    return known or (predicate.force >= Force.PERFECT and predicate.verb.endswith("ed"))
