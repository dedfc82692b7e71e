"""Sentences to lower-case words, by spaCy's tokenizer."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokenizer import Tokenizer  # type: ignore[import-not-found]

MAX_SENTENCE_LENGTH = 600
_MAX_VOCABULARY = 50_000
# spaCy takes quadratic time on a long run without spaces.
_LONGEST_CHUNK = 60
_CONTRACTIONS = {
    "'ve": "have",
    "'m": "am",
    "'re": "are",
    "'ll": "will",
    "'d": "would",
    "n't": "not",
    "ca": "can",
    "wo": "will",
}


class Tokens:
    """Loads spaCy on first use, and renews its vocabulary, which otherwise grows with every id."""

    def __init__(self) -> None:
        self._tokenizer: Tokenizer | None = None
        self._split = lru_cache(maxsize=_MAX_VOCABULARY)(self._tokenize)

    def words(self, sentence: str) -> list[str]:
        words: list[str] = []
        for chunk in sentence[:MAX_SENTENCE_LENGTH].lower().replace("cannot", "can not").split():
            if chunk.isalnum():
                words.append(chunk)
            else:
                words += self._split(chunk) if len(chunk) < _LONGEST_CHUNK else "_"
        return words

    def _tokenize(self, chunk: str) -> tuple[str, ...]:
        if self._tokenizer is None or len(self._tokenizer.vocab) > _MAX_VOCABULARY:
            self._tokenizer = _build_tokenizer()
        return tuple(_CONTRACTIONS.get(token.text, token.text) for token in self._tokenizer(chunk))


def _build_tokenizer() -> Tokenizer:
    """English clitics and punctuation only: the full rules split ids, and are slow to load."""
    from spacy.tokenizer import Tokenizer
    from spacy.vocab import Vocab

    return Tokenizer(
        Vocab(),
        prefix_search=re.compile(r"""^[("'\[]""").search,
        suffix_search=re.compile(r"""(?:n't|'(?:ve|m|re|ll|d|s)|[)\]"'.,!?:;…])$""").search,
        infix_finditer=re.compile(r"[—–]|(?<=[a-z])[,;](?=[a-z])").finditer,
    )
