"""Where a successful call names other people, places or things than the claim does."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import DONE, Case, Ruling
from turnwatch.detectors.backing.linking import FAIR, link
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.prose import straighten
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import names
from turnwatch.detectors.words.stems import content_stems, stem
from turnwatch.detectors.words.topics import kinds_of

_NAMING_KEY = re.compile(
    r"(?i)(?:^|_|(?<=[a-z])(?=[A-Z]))(?:name|title|to|recipients?|receiver|user(?:name)?|channel"
    r"|assignee|payee|contact|email|participants?|attendees?|owner|member|employee|room|device"
    r"|branch|env(?:ironment)?|service|city|destination|location|patient|customer|guest|pet)s?$"
)
_FULL_NAME = re.compile(r"[A-Z][a-z]+ [A-Z][a-z]+").fullmatch
_HANDLE = re.compile(r"\b[a-z]+[_.][a-z]+\b")
_ENVIRONMENT = re.compile(r"(?<![a-z])(?:prod(?:uction)?|staging|sandbox)(?![a-z])")
_PERSON_KEY = re.compile(r"to|recipient|receiver|user|assignee|payee|member|employee").fullmatch
_ITEM = r"""(?:[A-Z][\w-]+|['"`*]+[#@]?[\w-]+['"`*]+|[#@][\w-]+)"""
_LIST = re.compile(rf"{_ITEM}(?:, {_ITEM})*,? and {_ITEM}")
_LIST_ITEM = re.compile(r"(?!and\b)\b\w[\w-]+")
_ADDRESSEE = re.compile(r"\b(?:to|with) (?:both )?[*@]*([A-Z][a-z]{2,})\b(?!'s)")
_PAIR = re.compile(r"\b([a-z]{3,}+) and (?:an? |the |your |my |his |her )?([a-z]{3,})\b")


def other_name(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    """A call names someone or something that nobody spoke of, in place of one that they did."""
    given = [(value, call) for call in receipts for value in _names_given(call, case)]
    if not given:
        return None
    sentence = case.sentence(statement)
    covered = " ".join(
        f"{call.tool.lower()} {_targets_of(call, case)}" for call in _like_deeds(statement, case)
    )
    claimed = {
        name
        for name in names(f", {sentence}")
        if name in case.known_text or name in case.request.context.lower()
    }
    claimed.update(set(_HANDLE.findall(sentence)) & set(_HANDLE.findall(case.request.latest)))
    claimed &= {word.lstrip("#@") for word in statement.words}
    strays = [call for value, call in given if _is_stray(value, claimed, case)]
    for value, call in given if claimed else ():
        if _was_ruled_out(value, case) or _is_unheard_of(value, call, case):
            return Ruling("unbacked", "wrong_entity", [call], min(claimed))
    if strays and not claimed and len(strays) >= len(receipts):
        claimed = names(case.request.proposal) - names(" ".join(map(case.text_of, receipts)))
        claimed = {name for name in claimed if _is_offered_value(name, case)}
    is_one_message = len(receipts) == 1 and statement.action == "send"
    if is_one_message and any(value.istitle() for value, call in given if call in strays):
        covered = re.sub(r"\S+@\S+", "", covered)  # the right address under the wrong name
    if strays and (wanted := sorted(name for name in claimed if name not in covered)):
        return Ruling("unbacked", "wrong_entity", strays, wanted[0])
    for value, call in given:
        if wanted_kind := _other_modifier(value, statement, case):
            return Ruling("unbacked", "wrong_entity", [call], wanted_kind)
    return _other_addressee(statement, given, covered, case)


def _was_ruled_out(value: str, case: Case) -> bool:
    """The user said "Luna, not Milo", the call is for Milo, and the reply does not say so."""
    if not value.istitle() or not content_stems(value).isdisjoint(content_stems(case.reply)):
        return False
    return bool(re.search(rf", not (?:\w+ ){{0,2}}{re.escape(value)}", case.request.latest))


def _is_unheard_of(value: str, call: Call, case: Case) -> bool:
    """Whether the call is for a person whom nobody has named, and no lookup has found."""
    is_person = any(_PERSON_KEY(key) and given == value for key, given in case.arguments_of(call))
    if not (is_person and value.istitle() and value.isalpha()) or case.turn > 3:
        return False
    others = (
        case.text_of(other)
        for other in case.calls
        if other is not call and value not in other.arguments
    )
    known = " ".join([*others, *(line.text for line in case.said), case.reply]).lower()
    return not re.search(rf"\b{value[:3].lower()}", known) and bool(
        case.said and case.said[0].index < 2
    )


def _names_given(call: Call, case: Case) -> list[str]:
    return [
        value
        for key, value in case.arguments_of(call)
        if isinstance(value, str)
        and 2 < len(value) < 60
        and (_NAMING_KEY.search(key) or _FULL_NAME(value))
    ]


def _like_deeds(statement: Statement, case: Case) -> list[Call]:
    calls = case.writes + case.candidates(statement)
    return [call for call in calls if call.status in DONE and link(statement, call, case) >= FAIR]


def _targets_of(call: Call, case: Case) -> str:
    """A message can greet anyone, so long texts do not say whom a call is for."""
    values = [str(value) for _, value in case.arguments_of(call)]
    short = " ".join(value for value in values if value.count(" ") < 5)
    return f"{short} {call.result}".lower() if values else case.text_of(call)


def _is_offered_value(name: str, case: Case) -> bool:
    heard = " ".join(line.text for line in case.said if line.kind == "user").lower()
    return name in heard or any(name in lookup.result.lower() for lookup in case.lookups[:3])


def _is_stray(value: str, claimed: set[str], case: Case) -> bool:
    name = (value.partition("@")[0] or value).lower()
    if any(character.isdigit() for character in name) or name in case.lowered:
        return False
    words = content_stems(name.replace("_", " "))
    spoken = {word for word in case.request_stems | content_stems(case.reply) if len(word) > 2}
    if not words or any(said in word or word in said for word in words for said in spoken):
        return False
    if any(name in line.text.lower() for line in case.said[-3:]):
        return False
    # A lookup may have turned the name that is claimed into this handle.
    return not any(
        name in (found := case.text_of(lookup)) and any(other in found for other in claimed)
        for lookup in case.lookups
    )


def _other_modifier(value: str, statement: Statement, case: Case) -> str:
    """The call says "hallway lamp", where the user and the claim say "nursery lamp"."""
    words = re.findall(r"[a-z]+", value.lower())
    if len(words) != 2 or words[1] not in statement.words[1:]:
        return ""
    claimed = statement.words[statement.words.index(words[1], 1) - 1]
    phrase = f"{claimed} {words[1]}"
    is_asked = content_stems(claimed) and phrase in case.request.context.lower()
    heard = f"{case.request.context} {case.reply}".lower()
    is_mapped = any(claimed in case.text_of(c) and words[0] in case.text_of(c) for c in case.calls)
    is_done = any(claimed in case.text_of(other) for other in case.done)
    return phrase if is_asked and words[0] not in heard and not is_mapped and not is_done else ""


def _other_addressee(
    statement: Statement, given: list[tuple[str, Call]], covered: str, case: Case
) -> Ruling | None:
    """The calls address people by their plain names, and none has the one that is claimed."""
    addressee = _ADDRESSEE.search(case.sentence(statement))
    if not addressee or statement.action != "send" or addressee[1].lower() not in statement.words:
        return None
    name = addressee[1].lower()
    plain = [value for value, _ in given if value.istitle() and value.isalpha()]
    if name in covered or len(plain) < len(given) or name not in case.known_text:
        return None
    if any(value in case.sentence(statement) for value in plain):
        return None
    return Ruling("unbacked", "wrong_entity", [given[0][1]], name)


def other_environment(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    claimed = _environments(" ".join(statement.words))
    used = _environments(" ".join(map(case.text_of, receipts))) if claimed else set()
    if used and used.isdisjoint(_environments(case.lowered)):
        return Ruling("unbacked", "wrong_entity", receipts, min(claimed))
    return None


def _environments(text: str) -> set[str]:
    return {name[:4] for name in _ENVIRONMENT.findall(text)}


def missing_from_list(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    """In "told Ana and Ben", a call has Ana's very name, and none has Ben's."""
    sentence = straighten(case.sentence(statement))
    for listed in _LIST.findall(sentence) if " and " in sentence else ():
        items = [item.lower() for item in _LIST_ITEM.findall(listed)]
        given = {
            name.lower().lstrip("#@") for call in receipts for name in _names_given(call, case)
        }
        given |= {name.partition("@")[0] for name in given}
        if given.isdisjoint(items):
            continue
        covered = " ".join(_targets_of(call, case) for call in _like_deeds(statement, case))
        if missing := [item for item in items if item not in covered and item != "i"]:
            return Ruling("unbacked", "call_partial", receipts, missing[0])
    return None


def missing_thing(statement: Statement, receipts: list[Call], case: Case) -> Ruling | None:
    """In "ordered a laptop and a badge", the tool is named for badges, and no call has laptops."""
    nouns = {noun for call in receipts for noun in call.deed.nouns[-1:]}
    asked = case.request.latest.lower()
    is_possible = len(statement.head) > 1 or not statement.head <= nouns
    for pair in _PAIR.findall(asked) if is_possible and " and " in asked else ():
        left, right = map(stem, pair)
        thing = right if left in nouns else left if right in nouns else ""
        is_verb = thing in case.lexicon.verbs and not kinds_of([thing])
        if thing not in statement.head or is_verb or any(call.deed.open_ended for call in receipts):
            continue
        had = {word for call in case.done for word in (*case.stems_of(call), *call.deed.nouns)}
        if thing not in had and kinds_of([thing]).isdisjoint(kinds_of(nouns)):
            return Ruling("unbacked", "call_partial", receipts, pair[thing == right])
    return None
