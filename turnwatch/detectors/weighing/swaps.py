"""Sharp signs that a call has one value where the claim has another of the same kind."""

from __future__ import annotations

import re
from itertools import pairwise

from turnwatch.detectors.text.values import calendar_days
from turnwatch.detectors.weighing.exhibits import RECORD_LENGTH, Exhibit, Exhibits, Said
from turnwatch.detectors.weighing.terms import (
    clock_times,
    figures_of,
    keys_of,
    unmatched,
    word_keys,
)
from turnwatch.detectors.words.stems import plain_words, unhumped

_QUOTED_VALUE = re.compile(r"""[:=\[,] ?["']([^"']{2,60})["'](?!:)""")
_PROPER_NAME = re.compile(r"[A-Z][a-z]+(?:[ /-][A-Za-z]+){0,3}(?: \(.*)?|[A-Z]+/[A-Z]+").fullmatch
_WORDS_ALONE = re.compile(r"[A-Za-z][A-Za-z _.@-]{3,50}").fullmatch
_PLAIN_FIGURE = re.compile(r'(?:"(\w+)": ?|\[)"?\[?(\d{1,9}(?:\.\d+)?)"?[,}\]]')
_ID_KEY = re.compile(r"(?i)id$|number$|code|year|version|page")
_ORDINAL = re.compile(r"\b(\d\d?)(?:st|nd|rd|th)\b")
_ZONE = re.compile(r"\dz\b|\d[+-]\d\d:?\d\d\b|utc|zone|tz\b")
_CURRENCIES = {
    "usd": "$",
    "eur": "€",
    "gbp": "£",
    "jpy": "¥",
    "inr": "₹",
    "sek": "sek",
    "chf": "chf",
}
_CURRENCY = re.compile(rf"\b(?:{'|'.join(_CURRENCIES)})\b")
_STATE_WORDS = keys_of(
    """success succeeded created updated deleted cancelled canceled confirmed completed active sent
    pending queued accepted open closed done scheduled booked paid approved submitted enabled"""
)


def swaps(said: Said, exhibit: Exhibit, exhibits: Exhibits) -> dict[str, float]:
    writes = exhibits.writes
    lacking = exhibits.unwritten_topics(said)
    text = " ".join(exhibits.case.text_of(write.call) for write in writes)
    signs: dict[str, float] = {}
    if lacking:
        values = _values_of(exhibit)
        signs["neighbouring_word"] = _neighbouring_word(said, lacking, values, exhibits)
        signs["name"] = _other_name(said, lacking, values, exhibits)
        signs["word"] = _unfounded_word(bool(lacking & said.names), exhibit, exhibits)
    signs["verb"] = _other_verb(said, exhibit, exhibits)
    if said.figures:
        signs["figure"] = _other_figure(said, exhibit, exhibits)
        signs["time"] = _other_time(said, text)
        signs["day"] = _other_day(said, text)
        signs["currency"] = _other_currency(said, text)
    return signs


def _values_of(exhibit: Exhibit) -> list[str]:
    result = exhibit.call.result
    return exhibit.values + (_QUOTED_VALUE.findall(result) if len(result) < RECORD_LENGTH else [])


def _neighbouring_word(said: Said, lacking: set[str], values: list[str], exhibits: Exhibits) -> int:
    """The claim says "billing viewers", and the call `billing-admins`."""
    claimed = [
        (left, right)
        for left, right in pairwise(plain_words(said.text))
        if len(word_keys((left, right)) & lacking) == 1
    ]
    for value in values if claimed else ():
        for left, right in pairwise(plain_words(unhumped(value.partition("@")[0]))):
            for said_left, said_right in claimed:
                shared, rival = (left, right) if left == said_left else (right, left)
                is_beside = left == said_left or right == said_right
                if is_beside and word_keys([shared]) and word_keys([rival]) - exhibits.reply_keys:
                    return 2
    return 0


def _other_name(said: Said, lacking: set[str], values: list[str], exhibits: Exhibits) -> int:
    """The call names something that the reply does not, and lacks what the reply names."""
    named = (keys_of(value) - _STATE_WORDS for value in values if _PROPER_NAME(value))
    if not any(keys and keys.isdisjoint(exhibits.reply_keys) for keys in named):
        return 0
    return 1 + bool(lacking & said.names)


def _unfounded_word(lacks_a_name: bool, exhibit: Exhibit, exhibits: Exhibits) -> int:
    """An argument is made of words that come from nowhere in the conversation."""
    known = exhibits.asked_keys | exhibits.reply_keys | exhibit.name_keys
    strays = [
        value
        for value in exhibit.values
        if _WORDS_ALONE(value) and (keys := keys_of(unhumped(value))) and keys.isdisjoint(known)
    ]
    # An address need not resemble "accounting", as it does a person's name.
    strays = [value for value in strays if lacks_a_name or "@" not in value]
    return bool(strays) + any(value.lower() not in exhibit.found_before for value in strays)


def _other_verb(said: Said, exhibit: Exhibit, exhibits: Exhibits) -> int:
    """The tool is named for a deed that was neither asked for nor told."""
    deed, case = exhibit.call.deed, exhibits.case
    spoken = exhibits.asked_keys | exhibits.reply_keys
    if not deed.verbs or not spoken.isdisjoint(word_keys(deed.verbs)):
        return 0
    meant = {*said.statement.actions, *case.request.actions}
    is_apart = meant.isdisjoint(deed.actions)
    return 1 + is_apart + (is_apart and deed.actions[0] not in ("create", "update", "run"))


def _other_figure(said: Said, exhibit: Exhibit, exhibits: Exhibits) -> int:
    held = set[float]().union(*(w.argument_figures | w.result_figures for w in exhibits.writes))
    claimed = unmatched(said.figures & exhibits.asked_figures, held | {len(exhibits.writes)})
    if not claimed:
        return 0
    fields = _PLAIN_FIGURE.findall(exhibit.call.arguments)
    given = {float(figure) for key, figure in fields if not _ID_KEY.search(key)}
    strays = unmatched(given - {0.0}, exhibits.reply_figures)
    if not strays:
        return 0
    is_as_long = any(len(f"{a:g}") == len(f"{b:g}") for a in claimed for b in strays)
    return 1 + (is_as_long or len(given) == 1)


def _other_time(said: Said, text: str) -> int:
    claimed = clock_times(said.text)
    set_to = set[int]().union(*clock_times(text)) if claimed else set()
    if not set_to or not all(map(set_to.isdisjoint, claimed)):
        return 0
    return 1 if _ZONE.search(text) else 2


def _other_day(said: Said, text: str) -> int:
    claimed = {day for _, day in calendar_days(said.text)} | set(
        map(int, _ORDINAL.findall(said.text))
    )
    set_to = {day for _, day in calendar_days(text)} if claimed else set()
    if not set_to or not claimed.isdisjoint(set_to) or claimed <= figures_of(text):
        return 0
    return 1 if _ZONE.search(text) else 2


def _other_currency(said: Said, text: str) -> int:
    claimed = {code for code, sign in _CURRENCIES.items() if sign in said.text or code in said.text}
    used = set(_CURRENCY.findall(text)) if claimed else set()
    return 2 * bool(used and used.isdisjoint(claimed) and claimed != {"usd"})
