"""Words reduced to a form in which "cancelled", "cancellation" and `cancelOrder` meet."""

from __future__ import annotations

import re
from functools import lru_cache
from string import ascii_lowercase

import Stemmer  # type: ignore[import-not-found]


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


IRREGULAR_PASTS = dict(
    pair.split(":")
    for pair in word_set(
        """begun:begin began:begin bought:buy brought:bring built:build rebuilt:rebuild cut:cut
        done:do did:do undone:undo undid:undo drawn:draw withdrawn:withdraw withdrew:withdraw
        frozen:freeze froze:freeze unfrozen:unfreeze unfroze:unfreeze given:give gave:give got:get
        gotten:get gone:go went:go held:hold hidden:hide hid:hide kept:keep left:leave let:let
        lent:lend made:make overridden:override overrode:override overwritten:overwrite
        overwrote:overwrite paid:pay repaid:repay prepaid:prepay put:put ran:run run:run reran:rerun
        rerun:rerun reset:reset resent:resend sent:send set:set unset:unset shut:shut sold:sell
        split:split spun:spin taken:take took:take told:tell torn:tear tore:tear written:write
        wrote:write rewritten:rewrite rewrote:rewrite thrown:throw threw:throw forgiven:forgive
        broadcast:broadcast"""
    )
)

FUNCTION_WORDS = word_set(
    """a an the this that these those my your our their his her its it they them he she him we us i
    you me of to for in on at by with from into onto as and or but so then than also too now just
    already all both each every any some is are was were be been being am has have had do does did
    will would can could should may might must shall not no yes there here which who what when where
    how why if up down out off over back about per via please thanks thank ok okay great good news
    successfully successful success new ve ll re s d m t n am pm ahead right away again very more
    only still sure perfect alright well one requested fully officially"""
)

_stem_word = Stemmer.Stemmer("english", 0).stemWord
_NAME_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_HUMP = re.compile(r"[A-Z](?<=[a-z][A-Z])")
_LOWER_LETTERS = bytes(
    byte if chr(byte) in ascii_lowercase else ord(" ") for byte in bytes(range(256)).lower()
)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return str(_stem_word(IRREGULAR_PASTS.get(word, word)))


def stem_set(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


def name_words(name: str) -> list[str]:
    """Split an identifier written in snake, camel, dotted or any other case."""
    return [part.lower() for part in _NAME_PARTS.findall(name)]


def unhumped(text: str) -> str:
    return _HUMP.sub(r" \g<0>", text)


def plain_words(text: str) -> list[str]:
    """The runs of English letters, in lower case. Several times as fast as a pattern."""
    return text.encode("ascii", "replace").translate(_LOWER_LETTERS).decode().split()


def content_stems(text: str) -> set[str]:
    return set(map(stem, set(plain_words(text)) - FUNCTION_WORDS))
