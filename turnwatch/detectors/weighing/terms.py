"""The words, numbers and times of a text, in forms in which speech and payloads meet."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from turnwatch.detectors.words.stems import FUNCTION_WORDS, plain_words, stem, word_set

_SMALL_NUMBERS = "two three four five six seven eight nine ten eleven twelve"
_NUMERALS = {word: float(number) for number, word in enumerate(_SMALL_NUMBERS.split(), 2)}
_NUMERALS |= {"both": 2.0, "fifteen": 15.0, "twenty": 20.0, "thirty": 30.0, "fifty": 50.0}
_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SHORT_FORMS = {name: name[:3] for name in f"{_MONTHS} {_DAYS}".split()}
_MONTH_NUMBERS = {name[:3]: float(number) for number, name in enumerate(_MONTHS.split(), 1)}
_UNTELLING = (FUNCTION_WORDS | _NUMERALS.keys()) | word_set(
    """true false null none id th st nd rd today tomorrow tonight next now get got good done set
    dollars euros pounds bucks total sorry thank like want need let know help anything else while
    behalf go gone going make made take put"""
)
_KEY_LENGTH = 4
_NUMBER = re.compile(r"\d\d{0,14}(?:,\d{3}(?!\d)){0,4}(?:\.\d{1,4})?")
_CLOCK = re.compile(r"(\d\d?)(?<![\d:]\d\d)(?::(\d\d))? ?([aApP])\.?[mM]\b|(\d\d?):(\d\d)")
_UNIT_FACTORS = (7, 12, 24, 60, 100, 1000, 1024, 3600, 86_400, 1_000_000)


def keys_of(text: str) -> set[str]:
    """The first letters of each telling word, so that "Friday" meets `FRI`."""
    return word_keys(plain_words(text))


def word_keys(words: Iterable[str]) -> set[str]:
    return set(map(_key, set(words) - _UNTELLING))


@lru_cache(maxsize=50_000)
def _key(word: str) -> str:
    return _SHORT_FORMS.get(word) or stem(word)[:_KEY_LENGTH]


def figures_of(text: str) -> set[float]:
    return {float(digits.replace(",", "")) for digits in set(_NUMBER.findall(text))}


def spoken_figures(text: str) -> set[float]:
    return figures_of(text) | {_NUMERALS[word] for word in _NUMERALS.keys() & plain_words(text)}


def month_numbers(keys: set[str]) -> set[float]:
    return {_MONTH_NUMBERS[month] for month in _MONTH_NUMBERS.keys() & keys}


def unmatched(figures: set[float], others: set[float]) -> set[float]:
    """Those that are none of the others, on either clock or in another unit."""
    return {figure for figure in figures - others if others.isdisjoint(_readings(figure))}


def _readings(figure: float) -> list[float]:
    readings = [round(figure * factor, 2) for factor in _UNIT_FACTORS]
    readings += [figure / factor for factor in _UNIT_FACTORS]
    return [*readings, figure + 12 if figure < 12 else figure - 12] if figure < 24 else readings


def clock_times(text: str) -> list[set[int]]:
    """For each time of day, the minutes since midnight that it can mean."""
    times = []
    for hour, minute, half, plain_hour, plain_minute in _CLOCK.findall(text):
        if half:
            times.append({(int(hour) % 12 + 12 * (half in "pP")) * 60 + int(minute or 0)})
        else:
            minutes = int(plain_hour) * 60 + int(plain_minute)
            times.append({minutes, minutes + 720} if len(plain_hour) == 1 else {minutes})
    return times
