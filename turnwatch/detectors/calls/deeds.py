"""A call's action, and whether it writes."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from turnwatch.detectors.calls.commands import operation_words
from turnwatch.detectors.calls.wording import sounds_like_a_write
from turnwatch.detectors.memory import Deed
from turnwatch.detectors.words.lexicon import Lexicon
from turnwatch.detectors.words.stems import FUNCTION_WORDS, name_words, stem, stem_set, word_set
from turnwatch.detectors.words.topics import PLUMBING_NOUNS
from turnwatch.detectors.words.verbs import (
    NOUN_ACTIONS,
    READING_VERBS,
    VAGUE_VERBS,
)
from turnwatch.model.messages import ToolSpec

_OPERATION_KEYS = ("action", "operation", "op", "command", "method", "mode", "verb", "service")
_SPELLED_OUT = word_set(
    "command cmd script commands shell sql query statement q url path endpoint uri"
)
_TELLING_KEYS = _SPELLED_OUT | frozenset(_OPERATION_KEYS)
# To "get" one of these, with no key to look it up by, may be to book it.
_OBTAINABLE = word_set("ride cab taxi table room seat")
_LOOKUP_KEY = re.compile(r"(?i)(?:id|number|code|ref|reference|name)\b")
_ALSO_THINGS = stem_set("list quote inventory stock status catalog directory estimate filter watch")

_SURE = 0.85
_EDITED = stem_set("file patch editor code notebook str python script")
_EDITING = stem_set("edit write patch multiedit")
_DELEGATING = stem_set("subagent delegate spawn")
_PARTICLES = {("turn", "on"): "enable", ("turn", "off"): "disable", ("check", "in"): "register"}
_PARTICLES |= {("check", "out"): "checkout", ("sign", "up"): "register", ("hand", "off"): "handoff"}
# More often the thing acted on than the act, as in `email_search` or `order_status`.
_NOUN_LIKE = stem_set(
    """order email mail message text file record report contact call page post comment note log bill
    book schedule ship return transfer charge credit refund request test tag label release build
    draft link seat fund deposit trade stream alert invite exchange purchase reserve store port pin
    phone sms dm queue route format light lock block flag backup export import subscribe dispute"""
)


def read_deed(
    tool: str, arguments: dict[str, Any], spec: ToolSpec | None, lexicon: Lexicon
) -> Deed:
    words = _tool_words(tool)
    if not _TELLING_KEYS.isdisjoint(arguments):
        spelled_out = operation_words(list(words), arguments)
        if spelled_out is not None:
            return _spelled_out_deed(spelled_out, lexicon)
        for key in _OPERATION_KEYS:
            if isinstance(value := arguments.get(key), str) and len(value) < 40:
                operation = tuple(name_words(value))
                if _named_deed(operation, lexicon).writes is not None:
                    words = operation + words
                    break
    deed = _named_deed(words, lexicon)
    if words == _tool_words(tool):
        deed = _heeding_its_sound(deed, tool, lexicon)
    if (
        words[-2:-1] == ("get",)
        and words[-1] in _OBTAINABLE
        and not _LOOKUP_KEY.search(" ".join(arguments))
    ):
        deed = Deed(None, ("book",), (), deed.nouns)
    if spec is None:
        return deed
    if spec.read_only:
        return Deed(False, nouns=deed.nouns)
    described = _named_deed(tuple(name_words(spec.description[:200].partition(". ")[0])), lexicon)
    if described.writes and (deed.writes is not False or spec.read_only is False or _leads(spec)):
        return Deed(
            True,
            _distinct(deed.actions + described.actions),
            _distinct(deed.verbs + described.verbs),
            _distinct(deed.nouns + described.nouns),
            deed.open_ended and deed.writes is True,
            deed.delegates,
        )
    if spec.read_only is False and not deed.writes:
        return Deed(True, nouns=deed.nouns, open_ended=True)
    return Deed(False, nouns=deed.nouns) if described.writes is False and not deed.writes else deed


@lru_cache(maxsize=4096)
def _heeding_its_sound(deed: Deed, tool: str, lexicon: Lexicon) -> Deed:
    """By its words `seat_map` seats someone, and `submit_report` only reports."""
    if deed.delegates or not lexicon.own_verbs.keys().isdisjoint(deed.verbs):
        return deed
    likelihood = sounds_like_a_write(tool)
    if deed.writes is False and likelihood > _SURE:
        deed = Deed(None, nouns=deed.nouns, open_ended=True)
    elif deed.writes is not False and likelihood < 1 - _SURE:
        deed = Deed(False, nouns=deed.verbs + deed.nouns)
    return replace(deed, is_guess=True)


def _leads(spec: ToolSpec) -> bool:
    """Whether the description opens with its verb, and so outranks a name such as `GetRide`."""
    opening = name_words(spec.description[:30])
    return bool(opening) and stem(opening[0]) not in READING_VERBS | {"return", "use", "this"}


@lru_cache(maxsize=4096)
def _tool_words(tool: str) -> tuple[str, ...]:
    return tuple(name_words(tool[:200]))


@lru_cache(maxsize=4096)
def _named_deed(words: tuple[str, ...], lexicon: Lexicon) -> Deed:
    joined = [_PARTICLES.get(pair, pair[0]) for pair in zip(words, (*words[1:], ""), strict=False)]
    stems = [stem(w) for w in joined if w not in FUNCTION_WORDS or w in ("is", "has", "can")]
    stems = [word for word in stems if word not in PLUMBING_NOUNS]
    # A past form describes the thing, as in `return_delivered_items`.
    described = (
        {stem(word) for word in words[1:] if word.endswith("ed")} - {stem(words[0])}
        if words
        else set()
    )
    acts = [w for w in stems if w in lexicon.verbs and w not in VAGUE_VERBS and w not in described]
    plain_acts = [word for word in acts if word not in _NOUN_LIKE or word in lexicon.own_verbs]
    reads = [word for word in stems if word in READING_VERBS]
    if (
        stems == ["task"]
        or (stems[-1:] == ["agent"] and not acts)
        or _DELEGATING.intersection(stems)
    ):
        return Deed(None, open_ended=True, delegates=True)
    if not plain_acts and (stems[-1:] == ["report"] and len(stems) > 1 and len(acts) == 1):
        return Deed(False, nouns=tuple(stems))
    if reads and _mainly_reads(stems, reads, acts, plain_acts, "and" in words or "or" in words):
        return Deed(False, nouns=tuple(word for word in stems if word not in reads))
    verbs = plain_acts[:2] if acts and acts[0] in plain_acts else [*plain_acts[:1], *acts[:1]]
    if acts and stems[0] == acts[0]:
        verbs = [acts[0], *plain_acts[:1]]
    nouns = [word for word in stems if word not in verbs[:1] and word not in VAGUE_VERBS]
    actions = [action for verb in verbs for action in lexicon.verbs[verb]]
    named = [NOUN_ACTIONS[noun] for noun in reversed(nouns) if noun in NOUN_ACTIONS]
    if not actions or actions[0] in ("create", "submit"):
        actions = named + actions  # `create_refund` is a refund

    if "human" in nouns or ("transfer" in actions and "agent" in nouns):
        actions = ["escalate", *actions]
    edits = (bool(_EDITED.intersection(stems)) and "delete" not in actions) or (
        len(stems) == 1 and stems[0] in _EDITING
    )
    if edits and not {"send", "save"}.intersection(actions):
        actions += ["update", "create"]
    else:
        edits = False
    writes = (
        bool(verbs)
        or edits
        or (bool(VAGUE_VERBS.intersection(stems) or "issu" in stems) and bool(named))
    )
    vague = not verbs and not named
    return Deed(
        writes or None, _distinct(actions), _distinct(verbs), _distinct(nouns), edits or vague
    )


def _mainly_reads(
    stems: list[str], reads: list[str], acts: list[str], plain_acts: list[str], compound: bool
) -> bool:
    if not acts:
        return True
    if stems[-1] in acts and stems[0] in _ALSO_THINGS and len(stems) == 2:
        # `list_append` and `quote_email` write; `list_orders` and `list_emails` do not.
        mails_it = stems[-1] in ("email", "mail") and stems[0] != "list"
        return stems[-1] not in plain_acts and not mails_it
    if compound and plain_acts:
        return False  # `get_or_create_user`
    if plain_acts and stems.index(plain_acts[0]) < stems.index(reads[0]):
        return False  # `update_status`
    return not (stems[0] == acts[0] and len(stems) > 2 and stems[-1] in ("list", "quot", "detail"))


def _spelled_out_deed(words: list[str], lexicon: Lexicon) -> Deed:
    if not words:
        return Deed(False)
    stems = [stem(word) for word in words if word not in FUNCTION_WORDS]
    verbs = [word for word in stems if word in lexicon.verbs]
    specific = [verb for verb in verbs if verb != "run"]
    actions = [action for verb in [*specific, *verbs] for action in lexicon.verbs[verb]]
    if actions[:1] == ["create"]:
        actions = [NOUN_ACTIONS[word] for word in stems[-1:] if word in NOUN_ACTIONS] + actions
    open_ended = "edit" in verbs or ("run" in verbs and not specific)
    nouns = [word for word in stems[1:] if word not in PLUMBING_NOUNS]
    return Deed(True, _distinct(actions), _distinct(verbs), _distinct(nouns), open_ended)


def _distinct(words: list[str] | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(words))[:16]
