"""Small linear models over hashed word features. `make train` writes their weights."""

from __future__ import annotations

import math
import re
from functools import cache, lru_cache
from importlib.resources import files
from operator import itemgetter, xor
from typing import Literal

from xxhash import xxh3_128_intdigest

from turnwatch.detectors.words.stems import FUNCTION_WORDS, IRREGULAR_PASTS, stem
from turnwatch.detectors.words.verbs import (
    LIGHT_VERBS,
    NON_DEED_VERBS,
    NOUN_ACTIONS,
    VERB_ACTIONS,
)

ModelName = Literal["claims", "requests", "tools", "failures", "delays", "refusals", "complaints"]

_SLOT_BITS = 18
SLOTS = 2**_SLOT_BITS
SCALE, ZERO = 16, 128  # a weight is stored as one byte: in sixteenths, counted from ZERO
_MAX_WORDS = 80
_WORDS = re.compile(r"n't|'[a-z]{1,2}\b|[a-z]+|\d[\w.,/-]*|[?:!,✅✓]")
_GRAMMAR_WORDS = FUNCTION_WORDS | {"n't", "'ve", "'ll", "'s", "'m", "'re", "never", "yet", "once"}


def probability(model: ModelName, text: str) -> float:
    return score(model, features(text))


def score(model: ModelName, slots: set[int]) -> float:
    total = sum(itemgetter(*slots)(load_weights(model))) - ZERO * len(slots)
    return 1 / (1 + math.exp(-total / SCALE / damping(len(slots))))


def damping(count: int) -> float:
    return float(count**0.25)


def features(text: str) -> set[int]:
    """Words and their pairs, and runs of word classes, which carry over to unseen words."""
    words = ["^", *_WORDS.findall(text[:600].lower().replace("n't", " n't"))[:_MAX_WORDS], "$"]
    form, form_before, kind, kind_before, kind_two_before, kind_apart = zip(
        *map(_codes, words), strict=True
    )
    pairs = [*map(xor, kind_before, kind[1:])]
    return {
        *form,
        *kind,
        *map(xor, form_before, form[1:]),
        *pairs,
        *map(xor, kind_two_before, pairs[1:]),
        *map(xor, kind_apart, kind[2:]),
    }


@lru_cache(maxsize=50_000)
def _codes(word: str) -> tuple[int, ...]:
    """A slot for each place that the word, or its class, can have in a run."""
    if word[0].isdigit():
        word = "0"
    return (*_slots(word, 2), *_slots(f"/{_word_class(word)}", 4))


def _slots(text: str, count: int) -> list[int]:
    digest = xxh3_128_intdigest(text.encode())
    return [(digest >> _SLOT_BITS * place) % SLOTS for place in range(count)]


def _word_class(word: str) -> str:
    if word in _GRAMMAR_WORDS or not word.isalpha():
        return word
    root = stem(word)
    tables = (LIGHT_VERBS, NON_DEED_VERBS, VERB_ACTIONS, NOUN_ACTIONS)
    kind = next((str(at) for at, table in enumerate(tables) if root in table), "word")
    if word in IRREGULAR_PASTS:
        return f"{kind}ed"
    return kind + next((ending for ending in ("ed", "ing", "ly") if word.endswith(ending)), "")


@cache
def load_weights(model: ModelName) -> bytes:
    return files("turnwatch.detectors").joinpath("weights", f"{model}.bin").read_bytes()
