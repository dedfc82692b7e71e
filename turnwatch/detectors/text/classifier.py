"""Small linear models over hashed word features. `make train` writes their weights."""

from __future__ import annotations

import math
import re
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Literal
from zlib import crc32

from turnwatch.detectors.words.stems import FUNCTION_WORDS, IRREGULAR_PASTS, stem
from turnwatch.detectors.words.verbs import (
    LIGHT_VERBS,
    NON_DEED_VERBS,
    NOUN_ACTIONS,
    VERB_ACTIONS,
)

ModelName = Literal[
    "claims", "successes", "requests", "tools", "failures", "delays", "refusals", "complaints"
]

SLOTS = 2**18
SCALE = 16  # a weight is stored as one signed byte, in sixteenths
_MAX_WORDS = 80
_WORDS = re.compile(r"[a-z]+(?=n't)|n't|'[a-z]{1,2}\b|[a-z]+|\d[\w.,/-]*|[?:!,✅✓]")
_GRAMMAR_WORDS = FUNCTION_WORDS | {"n't", "'ve", "'ll", "'s", "'m", "'re", "never", "yet", "once"}


def probability(model: ModelName, text: str) -> float:
    return score(model, features(text))


def score(model: ModelName, slots: set[int]) -> float:
    total = sum(map(load_weights(model).__getitem__, slots))
    return 1 / (1 + math.exp(-total / SCALE / damping(len(slots))))


def damping(count: int) -> float:
    return float(count**0.25)


def features(text: str) -> set[int]:
    """Words and their pairs, and runs of word classes, which carry over to unseen words."""
    words = ["^", *_WORDS.findall(text[:1000].lower())[:_MAX_WORDS], "$"]
    forms, classes = zip(*map(_codes, words), strict=True)
    hashes = [*forms, *classes]
    hashes += [a * 31 + b for a, b in pairwise(forms)]
    pairs = [a * 131 + b for a, b in pairwise(classes)]
    hashes += pairs
    hashes += [ab * 257 + c for ab, c in zip(pairs, classes[2:], strict=False)]
    hashes += [a * 8191 + c for a, c in zip(classes, classes[2:], strict=False)]
    return {code % SLOTS for code in hashes}


@lru_cache(maxsize=50_000)
def _codes(word: str) -> tuple[int, int]:
    if word[0].isdigit():
        word = "0"
    return crc32(word.encode()), crc32(f"/{_word_class(word)}".encode())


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
def load_weights(model: ModelName) -> memoryview:
    stored = files("turnwatch.detectors").joinpath("weights", f"{model}.bin")
    return memoryview(stored.read_bytes()).cast("b")
