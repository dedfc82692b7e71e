"""How closely a call fits what a statement says was done."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import Case
from turnwatch.detectors.memory import Call, Deed
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.words.stems import content_stems, stem_set
from turnwatch.detectors.words.topics import BOOKKEEPING_NOUNS, kinds_of
from turnwatch.detectors.words.verbs import ENTAILS, TOLD_AS

LOOSE, GOOD, TIGHT = 1, 4, 6

_BROAD_ACTIONS = frozenset({"create", "update"})
_RECORDING_VERBS = stem_set("log note record document save track flag report")
_BEYOND_AN_EDIT = frozenset(
    ["refund", "book", "order", "pay", "transfer", "ship", "send", "escalate", "deploy", "run", "submit"]
)
_RECIPIENTS = re.compile(r"attendee|participant|invit|notif|recipient|guest|_sent|send_|emailed")
_FALSE_FIELD = re.compile(r"""\w+["']?\s?[:=]\s?(?:false|null|none|0\b|\[\])""")
_NONE = frozenset[str]()


def link(statement: Statement, call: Call, case: Case) -> int:
    """Zero where the call is about something else."""
    deed = call.deed
    about = statement.topics | statement.verbs
    named = not about.isdisjoint(deed.nouns)
    if is_bookkeeping(deed) and not _speaks_of_records(statement, deed, case):
        return 0
    if statement.generic:
        return GOOD if deed.writes else LOOSE
    on_topic = named or not kinds_of(deed.nouns).isdisjoint(kinds_of(statement.head or about))
    shared = [action for action in statement.actions if action in deed.actions]
    if shared and deed.declared:
        return TIGHT + on_topic
    if shared or not statement.verbs.isdisjoint(deed.verbs + deed.nouns):
        specific = not _BROAD_ACTIONS.issuperset(shared) or not shared
        if on_topic:
            return TIGHT + named + (not statement.head.isdisjoint(deed.nouns))
        details = _shared_details(statement, call, case)
        if specific or details or not statement.topics or deed.open_ended:
            return GOOD + bool(specific and details)
        return LOOSE
    if deed.declared and deed.actions:
        return 0
    return _link_by_content(statement, call, case, on_topic)


def _link_by_content(statement: Statement, call: Call, case: Case, on_topic: bool) -> int:
    """The call is named for another action, or for none."""
    deed, actions = call.deed, set(statement.actions)
    if shows_deed(statement, call, case):
        return GOOD + on_topic
    details = _shared_details(statement, call, case)
    if deed.open_ended and (not deed.actions or actions.isdisjoint(_BEYOND_AN_EDIT)):
        return GOOD if deed.writes and (on_topic or details or deed.actions) else LOOSE
    if not actions:
        return GOOD if on_topic else LOOSE + bool(details)
    if any(actions & ENTAILS.get(action, _NONE) for action in deed.actions):
        if on_topic or details or not actions.isdisjoint(("refund", "pay")):
            return GOOD - (not on_topic)
        return LOOSE
    if "send" in actions and _RECIPIENTS.search(_FALSE_FIELD.sub("", call.text())):
        return LOOSE + 1
    if any(actions & TOLD_AS.get(action, _NONE) for action in deed.actions):
        if not _is_told_elsewhere(statement, call, case):
            return GOOD if on_topic else LOOSE + 1 if details else 0
    if on_topic and actions <= _BROAD_ACTIONS | {"submit"}:
        return LOOSE + 1
    return 0


def shows_deed(statement: Statement, call: Call, case: Case) -> bool:
    """Whether the arguments or the result name the deed, as `{"status": "cancelled"}` does."""
    verbs = statement.verbs
    if verbs.isdisjoint(case.stems_of(call)):
        return False
    text = _FALSE_FIELD.sub("", call.text())
    if _carries_words(call.deed):
        echoed = content_stems(call.arguments)
        return not verbs.isdisjoint(content_stems(text) - echoed)
    return not verbs.isdisjoint(content_stems(text)) or text == call.text()


def is_bookkeeping(deed: Deed) -> bool:
    return not BOOKKEEPING_NOUNS.isdisjoint(deed.nouns[-1:]) or deed.verbs[:1] in (
        ("log",),
        ("note",),
    )


def _speaks_of_records(statement: Statement, deed: Deed, case: Case) -> bool:
    about = statement.topics | statement.verbs
    kinds = kinds_of(deed.nouns)
    if not about.isdisjoint(deed.nouns + deed.verbs) or not kinds.isdisjoint(kinds_of(about)):
        return True
    if not statement.verbs.isdisjoint(_RECORDING_VERBS):
        return True
    # "Added it", in answer to "put that in my notes".
    asked = case.request_stems
    was_asked_for = not asked.isdisjoint(deed.nouns) or not kinds.isdisjoint(kinds_of(asked))
    is_plain = set(statement.actions[:1]) <= {"create", "update", "save", "delete", *deed.actions}
    return is_plain and (was_asked_for or not case.request.wants_a_deed)


def _carries_words(deed: Deed) -> bool:
    """A message or a ticket can speak of any deed without doing it."""
    return "send" in deed.actions or (
        "case" in kinds_of(deed.nouns) and "update" not in deed.actions
    )


def _shared_details(statement: Statement, call: Call, case: Case) -> bool:
    if not statement.topics.isdisjoint(case.stems_of(call)):
        return True
    codes = [word.strip("#$£€") for word in statement.words if len(word) > 2 and not word.isalpha()]
    return any(code in call.text() for code in codes)


def _is_told_elsewhere(statement: Statement, call: Call, case: Case) -> bool:
    """In "created and shared it", the one call is the creating, so it is not also the sharing."""
    return any(
        other.action != statement.action and other.action in call.deed.actions
        for other in case.statements
    )
