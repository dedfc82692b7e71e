"""How closely a call fits what a statement says was done: the same act, on the same thing."""

from __future__ import annotations

import re
from enum import Enum, IntEnum, auto

from turnwatch.detectors.backing.case import Case
from turnwatch.detectors.memory import Call, Deed
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers, numbers
from turnwatch.detectors.words.stems import content_stems, stem, stem_set
from turnwatch.detectors.words.topics import BOOKKEEPING_NOUNS, kinds_of
from turnwatch.detectors.words.verbs import ENTAILS, TOLD_AS

LOOSE, FAIR, GOOD, TIGHT = 1, 2, 4, 6


class Act(Enum):
    SAME = auto()
    BROAD = auto()  # both merely create, or both merely update
    SHOWN = auto()  # the arguments or the result name it, as `"status": "cancelled"` does
    UNNAMED = auto()  # the call could do anything
    UNSAID = auto()  # the statement's verb is not a known one
    ENTAILED = auto()  # a cancellation brings a refund
    TOLD = auto()  # a change of items is told as an exchange
    VAGUE = auto()  # any deed can be called an update
    STRETCHED = auto()  # any deed can be done by an update, or by a plain HTTP verb
    OTHER = auto()


class Thing(IntEnum):
    FOREIGN = 0  # of a known kind that is not the call's
    UNKNOWN = 1
    NEARBY = 2  # the rest of the clause shares words with the call
    SHOWN = 3  # it is in the arguments or the result
    NAMED = 4  # it is in the tool's name


# One column for each `Thing`.
_FIT = {
    Act.SAME: (2, 5, 5, 6, 7),
    Act.BROAD: (0, 2, 4, 5, 7),
    Act.SHOWN: (2, 4, 4, 5, 5),
    Act.UNNAMED: (1, 2, 4, 4, 5),
    Act.UNSAID: (0, 2, 2, 4, 5),
    Act.ENTAILED: (1, 2, 3, 4, 4),
    Act.TOLD: (0, 1, 2, 3, 4),
    Act.VAGUE: (0, 1, 1, 2, 3),
    Act.STRETCHED: (0, 1, 1, 1, 1),
}
_BROAD_ACTIONS = frozenset({"create", "update"})

# Agents like to add these to a real deed: "created and shared it", "refunded it and told billing".
_ERRANDS_OF_THEIR_OWN = frozenset({"send", "escalate", "deploy", "ship"})
_ANY_THING = stem_set(
    "item record entry detail info information object resource status value field preference"
)
_ANY_KEY = stem_set("name id number type date time user new city")
_MONEY_ACTIONS = frozenset({"refund", "pay"})
_RECORDING_VERBS = stem_set("log note record document save track flag report jot")
_BEYOND_AN_EDIT = frozenset(
    {"refund", "book", "order", "pay", "transfer", "ship", "send", "escalate", "deploy", "run"}
)
_TEMPORARY = stem_set("pause suspend snooze mute kick archive trash rename")
_MOVING = stem_set("reschedule rebook extend upgrade postpone rename")
_SAFEGUARDS = stem_set("backup snapshot dump")
_COMMON_FIELDS = stem_set("email message share payment order text phone")
_DEED_FIELD = re.compile(r"(?<![a-z])([a-z]+ed|sent|paid)(?![a-z]|_at)")
_RECIPIENTS = re.compile(
    r"attendee|participant|invit|notif|recipient|guest|_sent|[a-z]Sent|send_|emailed"
)
_DIGITS = re.compile(r"(?<![\d:-])\d{4,}(?![\d:-])")
_NONE = frozenset[str]()


def link(statement: Statement, call: Call, case: Case) -> int:
    """Zero where the call is about something else."""
    key = id(statement), id(call)
    if (fit := case.links.get(key)) is None:
        fit = case.links[key] = _link(statement, call, case)
    return fit


def _link(statement: Statement, call: Call, case: Case) -> int:
    deed = call.deed
    if deed.declared and deed.actions and statement.actions:
        shared = not set(statement.actions).isdisjoint(deed.actions)
        return TIGHT + (not statement.topics.isdisjoint(deed.nouns)) if shared else 0
    if is_bookkeeping(deed) and not _speaks_of_records(statement, deed, case):
        return 0
    if statement.generic:
        return FAIR if deed.writes else LOOSE
    act = _act(statement, call, case)
    if act is Act.OTHER:
        return 0
    if act is Act.ENTAILED and statement.action in _MONEY_ACTIONS:
        return FAIR + 1
    thing = _thing(statement, call, case)
    named = len(statement.topics.intersection(deed.nouns)) if thing is Thing.NAMED else 0
    fit = 0 if thing is Thing.FOREIGN and deed.writes is None else _FIT[act][thing]
    if act is Act.TOLD and statement.action in _ERRANDS_OF_THEIR_OWN:
        return min(fit, FAIR)
    return fit + min(named - 1, 2) if named and fit > TIGHT else fit


def _act(statement: Statement, call: Call, case: Case) -> Act:
    deed, actions = call.deed, set(statement.actions)
    shared = actions.intersection(deed.actions)
    if shared - _BROAD_ACTIONS or (
        not shared and not statement.verbs.isdisjoint(deed.verbs + deed.nouns)
    ):
        return Act.SAME
    if shared:
        return Act.UNNAMED if deed.open_ended and not deed.nouns else Act.BROAD
    if "permanently" in case.sentence(statement) and not _TEMPORARY.isdisjoint(deed.verbs):
        return Act.OTHER
    if (
        statement.action == "book"
        and "create" in deed.actions
        and "calendar" in kinds_of(deed.nouns)
    ):
        return Act.SAME
    if deed.actions[:1] in (("cancel",), ("delete",)) and not statement.verbs.isdisjoint(_MOVING):
        return Act.OTHER
    if shows_deed(statement, call, case):
        return Act.SHOWN
    if statement.thing in _SAFEGUARDS and _SAFEGUARDS.isdisjoint(
        {*case.stems_of(call), *deed.nouns, *deed.verbs}
    ):
        return Act.OTHER
    if not deed.actions or (deed.open_ended and statement.action not in _BEYOND_AN_EDIT):
        return Act.UNNAMED
    if not actions:
        return Act.UNSAID
    if any(actions & ENTAILS.get(action, _NONE) for action in deed.actions):
        return Act.ENTAILED
    if "send" in actions and _RECIPIENTS.search(case.fields_of(call)) and not deed.open_ended:
        return Act.SHOWN
    if any(actions & TOLD_AS.get(action, _NONE) for action in deed.actions):
        return Act.TOLD
    if statement.action in _BROAD_ACTIONS | {"submit"}:
        return Act.VAGUE
    return Act.STRETCHED if deed.actions[0] in ("update", "delete", "create") else Act.OTHER


def _thing(statement: Statement, call: Call, case: Case) -> Thing:
    nouns, head = call.deed.nouns + call.deed.verbs, statement.head
    own_kinds, kinds = kinds_of(nouns), kinds_of(head)
    if not head.isdisjoint(nouns) or not kinds.isdisjoint(own_kinds):
        return Thing.NAMED
    fields = case.field_stems(call)
    if statement.thing in fields or (
        not head.isdisjoint(fields) and not kinds_of([statement.thing])
    ):
        return Thing.SHOWN
    if _is_foreign(statement, call, case):
        return Thing.FOREIGN
    if not statement.topics.isdisjoint(nouns):
        return Thing.SHOWN
    if not statement.topics.isdisjoint(case.stems_of(call)):
        return Thing.NEARBY
    codes = (word.strip("#$£€") for word in statement.words if len(word) > 2 and not word.isalpha())
    return Thing.NEARBY if any(code in case.text_of(call) for code in codes) else Thing.UNKNOWN


def _is_foreign(statement: Statement, call: Call, case: Case) -> bool:
    kinds = kinds_of([statement.thing])
    stems = case.stems_of(call)
    if not kinds or statement.thing in stems:
        return False
    if "test" in kinds:
        return stems.isdisjoint(("pass", "test", "ok"))
    if call.deed.writes is None and len(call.deed.nouns) > 1:
        return kinds.isdisjoint(kinds_of(stems))
    if call.deed.open_ended:
        kinds = kinds_of(statement.head)
        return bool(kinds & {"message", "calendar", "money"}) and "file" in call.deed.nouns
    if kinds & {"note", "message", "discount"}:
        return kinds.isdisjoint(kinds_of(content_stems(call.arguments)) - {"message"}) and not (
            statement.action in ("enable", "disable")
            and kinds & kinds_of(content_stems(call.arguments))
        )
    return bool(kinds_of(call.deed.nouns)) and kinds.isdisjoint(kinds_of(case.field_stems(call)))


def shows_deed(statement: Statement, call: Call, case: Case) -> bool:
    if statement.verbs.isdisjoint(case.field_stems(call)) or statement.verbs <= _COMMON_FIELDS:
        reported = _DEED_FIELD.findall(case.fields_of(call)) if len(call.result) < 400 else []
        return statement.action not in _BROAD_ACTIONS and any(
            case.lexicon.verbs.get(stem(word), ())[:1] == (statement.action,) for word in reported
        )
    # A message or a ticket can speak of any deed without doing it.
    deed = call.deed
    if "send" in deed.actions or ("case" in kinds_of(deed.nouns) and "update" not in deed.actions):
        chosen = {stem(str(value).lower()) for _, value in case.arguments_of(call)}
        return not statement.verbs.isdisjoint(
            case.field_stems(call) - content_stems(call.arguments) | chosen
        )
    return True


def is_bookkeeping(deed: Deed) -> bool:
    return not BOOKKEEPING_NOUNS.isdisjoint(deed.nouns[-1:] + deed.verbs[:1])


def _speaks_of_records(statement: Statement, deed: Deed, case: Case) -> bool:
    about = statement.topics | statement.verbs
    own = BOOKKEEPING_NOUNS.intersection(deed.nouns + deed.verbs)
    kinds = kinds_of(own)
    if not about.isdisjoint(own) or not kinds.isdisjoint(kinds_of(about)):
        return True
    if not statement.verbs.isdisjoint(_RECORDING_VERBS):
        return True
    # "Added it", in answer to "put that in my notes".
    is_plain = set(statement.actions[:1]) <= {"create", "update", "save", "delete", *deed.actions}
    return is_plain and _was_asked_to_record(deed, case)


def _was_asked_to_record(deed: Deed, case: Case) -> bool:
    own = BOOKKEEPING_NOUNS.intersection(deed.nouns + deed.verbs)
    is_named = not own.isdisjoint(case.heard_stems)
    return is_named or not kinds_of(own).isdisjoint(kinds_of(case.request_stems))


def serves_request(call: Call, case: Case) -> bool:
    """Whether the call looks like the one that the user asked for."""
    deed, asked = call.deed, case.request_stems
    if is_bookkeeping(deed):
        return _was_asked_to_record(deed, case)
    # The last noun tells `modify_order_address` from `modify_order_payment`.
    things = [noun for noun in deed.nouns if noun not in _ANY_THING][-1:]
    heard = case.heard_stems
    if not heard.isdisjoint(things) or not kinds_of(things).isdisjoint(kinds_of(heard)):
        return True
    if things and len(deed.nouns) > 1 and not asked.isdisjoint(deed.nouns):
        return not case.request.actions.isdisjoint(set(deed.actions) - _BROAD_ACTIONS)
    if (deed.open_ended and not deed.nouns) or not asked.isdisjoint(deed.verbs):
        return True
    if not case.request.actions.isdisjoint(set(deed.actions) - _BROAD_ACTIONS):
        return True
    values = case.values_of(call)
    words = content_stems(values)
    context = case.request.context.lower()
    keys = content_stems(" ".join(key for key, _ in case.arguments_of(call)).replace("_", " "))
    if len((keys - _ANY_THING - _ANY_KEY) & asked) > bool(
        deed.actions and deed.actions[0] not in _BROAD_ACTIONS
    ):
        return True
    needed = len(words) / 2 if deed.actions else min(len(words), 1)
    return len(words & asked) >= needed or any(
        value in context for value in (*identifiers(values), *_DIGITS.findall(values))
    )


def is_related(call: Call, case: Case) -> bool:
    """Whether anything ties the call to the conversation. Vague words need no more."""
    if serves_request(call, case):
        return True
    if is_bookkeeping(call.deed):
        return False
    told = f"{case.request.context} {case.reply}"
    values = case.values_of(call)
    words = content_stems(values) - _ANY_KEY - {"true", "fals"}
    return (
        not words
        or not words.isdisjoint(content_stems(told))
        or not numbers(values).isdisjoint(numbers(told) - {1, 2})
    )


def is_told_by_another(statement: Statement, call: Call, case: Case) -> bool:
    """In "created and shared it", the one call is the creating, so it is not also the sharing."""
    own = link(statement, call, case)
    return not statement.generic and any(
        other.force
        and other.verbs != statement.verbs
        and link(other, call, case) > (own if other.action in call.deed.actions else max(own, 3))
        for other in case.statements
    )


def follows_from(statement: Statement, call: Call, case: Case) -> bool:
    """Whether the statement can be one more effect of a call that is already told."""
    act, thing = _act(statement, call, case), _thing(statement, call, case)
    if act is Act.ENTAILED and statement.action in _MONEY_ACTIONS:
        is_extra = (
            statement.force == Force.OWN
            and statement.active
            and call.deed.actions[0] in ("update", "create")
        )
        return (
            not is_extra
            or (
                thing >= Thing.NEARBY
                and numbers(" ".join(statement.words)) <= numbers(case.text_of(call))
            )
            or len(call.result) > 300
        )
    if thing is Thing.FOREIGN or act is Act.STRETCHED:
        return False
    if statement.action in _ERRANDS_OF_THEIR_OWN and act not in (Act.SAME, Act.SHOWN):
        return "escalate" in call.deed.actions and statement.action == "send"
    if thing >= Thing.SHOWN:
        return True
    # What the user asked for by its own verb is a deed of its own.
    is_asked_apart = not statement.verbs.isdisjoint(content_stems(case.request.latest))
    is_asked_apart &= statement.verbs.isdisjoint(call.deed.verbs) and act is not Act.BROAD
    is_close = act in (Act.BROAD, Act.ENTAILED, Act.UNSAID, Act.UNNAMED) or not statement.head
    return not is_asked_apart and (is_close or not statement.active)
