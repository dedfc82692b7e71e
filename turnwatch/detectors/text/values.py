"""Identifiers, amounts and names in a text."""

from __future__ import annotations

import re

from turnwatch.detectors.words.stems import FUNCTION_WORDS, word_set

_TOKEN = re.compile(r"[$€£]?\w[\w@+./:-]{2,80}")
_HAS_DIGIT_OR_AT = re.compile(r"[\d@]").search
_NOT_AN_IDENTIFIER = re.compile(
    r"""[$€£].* | \d{1,3} | \d+[.:]\d+.* | (?:19|20)\d\d(?:-\d\d.*)?
    | \d{1,2}[/-]\d{1,2}(?:[/-]\d+)?
    | \d+-?(?:st|nd|rd|th|[ap]m|[kmgt]b|[kmc]?[mgl]|k|x|s|h|hz|w|m?p|mph|inch|pieces?|days?|hours?
    |mins?|minutes?|months?|years?|weeks?|nights?|digit|pack|bit) | https?:.*""",
    re.VERBOSE,
).fullmatch
_NUMBER = r"\d[\d,]{0,14}(?:\.\d{1,2})?"
_AMOUNT = re.compile(
    rf"(?:[$€£¥₹]|\b(?:USD|EUR|GBP|CAD|AUD) ?)({_NUMBER})(?!\d|[.,]\d| ?(?:[KMB]|MILLION"
    rf"|BILLION)\b)"
    rf"|\b({_NUMBER}) ?(?:€|USD|EUR|GBP|CAD|AUD|dollars|euros|pounds)"
)
_NUMBERS = re.compile(r"\d{1,15}(?:\.\d{1,4})?")
_CAPITALISED = re.compile(r"(?<=[\w,:*\"'] |[ *][\"'*])[A-Z][a-z]{2,}|(?<=[ *`][#@])[a-zA-Z][\w-]+")
_CALENDAR = word_set(
    """monday tuesday wednesday thursday friday saturday sunday january february march april may
    june july august september october november december jan feb mar apr jun jul aug sep sept oct
    nov dec mon tue wed thu fri sat sun today tomorrow"""
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"({'|'.join(_MONTHS)})(?:[a-z]*(?:ary|ber)|ch|il|e|y|ust|t)?"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:\d{{4}}-(\d\d)-(\d\d)|{_MONTH}\.? (?:the )?{_DAY}\b|{_DAY} (?:of )?{_MONTH}\b)"
)
_DAY_RANGE = re.compile(
    rf"(?<![\w-]){_DAY} ?(?:to|and|until|[-–]) ?{_DAY} ((?:{'|'.join(_MONTHS)})[a-z]*)"
)
_RUNS = re.compile(r"([a-z]+)|\d+")


def identifiers(text: str) -> list[str]:
    """Lower-case tokens that could name one thing: e-mail addresses, and codes with a digit."""
    if not _HAS_DIGIT_OR_AT(text):
        return []
    tokens = (token.rstrip("./:-") for token in _TOKEN.findall(text.lower()) if not token.isalpha())
    codes = (token for token in tokens if _HAS_DIGIT_OR_AT(token) and len(token) > 2)
    return list(dict.fromkeys(code for code in codes if not _NOT_AN_IDENTIFIER(code)))


def shape(identifier: str) -> str:
    """Equal for two identifiers of one scheme, such as two order numbers."""
    if "@" in identifier or identifier.startswith("[email"):
        return "@"
    if identifier.isdigit():
        return "9" * len(identifier)
    if identifier.isalnum() and len(_RUNS.findall(identifier)) > 2:
        return "x" * len(identifier)
    prefix = _RUNS.match(identifier)
    return f"{prefix[1] if prefix else ''}~{len(identifier) // 3}"


def amounts(text: str) -> list[float]:
    return [float((before or after).replace(",", "")) for before, after in _AMOUNT.findall(text)]


def numbers(text: str) -> set[float]:
    return set(map(float, _NUMBERS.findall(text))) | set(amounts(text))


def calendar_days(text: str) -> set[tuple[int, int]]:
    """The month and day of each date in lower-case text."""
    text = _DAY_RANGE.sub(r"\1 \3, \2 \3", text)
    return {
        (int(month or _MONTHS.index(named or named_last) + 1), int(day or day_last or day_first))
        for month, day, named, day_last, day_first, named_last in _DATE.findall(text)
    }


def names(text: str) -> set[str]:
    """Capitalised words inside a sentence, channels and handles, in lower case."""
    return {name.lower() for name in _CAPITALISED.findall(text)} - _CALENDAR - FUNCTION_WORDS
