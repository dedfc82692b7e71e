"""What the text models make of a tool's name, and of its result."""

from __future__ import annotations

import re
from functools import lru_cache

from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.classifier import features, probability, score
from turnwatch.detectors.words.stems import name_words, plain_words, stem, unhumped, word_set

_HEAD, _TAIL = 350, 150
_MAX_WORDS = 60
_VALUE = re.compile(r"(?:(0|\[\]|\{\}|\"\")|([45]\d\d)|(202)|\d{1,3})(?![\w.:/-])")
_NO_TROUBLE = re.compile(
    r"(?:error|err|fail|reject|warning|exception|skipped|not)[a-z ]{0,16}?"
    r" (?:zero|null|none|false|no error)\b"
    r"|\b(?:zero|no) (?:[a-z]+ )?(?:error|fail|reject|warning|problem|conflict)\w*"
)
_NEVER_AN_ECHO = word_set("true false not no status")


def tool_text(tool: str) -> str:
    return " ".join(name_words(tool[:200]))


@lru_cache(maxsize=4096)
def sounds_like_a_write(tool: str) -> float:
    return probability("tools", tool_text(tool))


def write_score(call: Call) -> float:
    if call.deed.is_guess:
        return sounds_like_a_write(call.tool)
    return 0.5 if call.deed.writes is None else call.deed.writes


def result_text(tool: str, arguments: str, result: str) -> str:
    """The result's words, less those that echo the arguments.

    The tool's own words stand as "done", so that "cancelled" is good news after a cancel.
    """
    if len(result) > _HEAD + _TAIL:
        result = f"{result[:_HEAD]} {result[-_TAIL:]}"
    spelled = _VALUE.sub(_spell, unhumped(result))
    own = set(map(stem, name_words(tool[:200])))
    echoed = set(plain_words(arguments)) - _NEVER_AN_ECHO
    words = [
        "done" if word.endswith("ed") and stem(word) in own else word
        for word in plain_words(spelled)
        if word not in echoed
    ]
    return _NO_TROUBLE.sub("clean", " ".join(words[:_MAX_WORDS]))


def _spell(value: re.Match[str]) -> str:
    if value.start() and value.string[value.start() - 1] not in " :=[(\"'\n":
        return " "
    return (
        " zero " if value[1] else " failing " if value[2] else " queued " if value[3] else " some "
    )


def result_scores(tool: str, arguments: str, result: str) -> tuple[float, float]:
    """How much the result reads like a failure, and like work that is still to come."""
    slots = features(result_text(tool, arguments, result))
    return score("failures", slots), score("delays", slots)
