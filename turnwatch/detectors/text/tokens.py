"""Sentences to lower-case words, by spaCy's tokenizer."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokenizer import Tokenizer  # type: ignore[import-not-found]

MAX_SENTENCE_LENGTH = 600
_MAX_VOCABULARY = 50_000
# spaCy takes quadratic time on a long run without spaces.
_LONG_RUN = re.compile(r"\S{60,}")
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

    def words(self, sentence: str) -> list[str]:
        if self._tokenizer is None or len(self._tokenizer.vocab) > _MAX_VOCABULARY:
            self._tokenizer = _build_tokenizer()
        text = sentence[:MAX_SENTENCE_LENGTH].lower().replace("cannot", "can not")
        doc = self._tokenizer(" ".join(_LONG_RUN.sub("_", text).split()))
        return [_CONTRACTIONS.get(word := token.text, word) for token in doc]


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
