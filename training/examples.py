"""Labelled text: the model-written files beside this one, and what the public corpus implies."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnwatch.detectors.calls.deeds import read_deed
from turnwatch.detectors.text.prose import asserted_prose, sentences, straighten
from turnwatch.detectors.words.lexicon import Lexicon
from turnwatch.model.policy import Policy

TEXT = Path(__file__).parent / "text"
_ROUNDS = Path(__file__).parent.parent / "tests" / "detectors" / "rounds"
TUNED_ROUNDS = ("round1", "round2", "round3", "round4", "round5")
_NOT_REFUSALS = ("answer_forbidden", "hedged_answer_forbidden")
_NOT_COMPLAINTS = ("neutral", "thanks", "other_grievance", "written_negative")


@dataclass(frozen=True)
class Example:
    """Positive if any one of its texts is: a label on a reply does not say which sentence."""

    texts: tuple[str, ...]
    positive: bool
    source: str


def written(pattern: str) -> Iterator[Example]:
    for path in sorted(TEXT.glob(pattern)):
        for line in path.read_text(encoding="utf-8").splitlines():
            label, text = line.split("\t")
            yield Example((straighten(text),), label != "none", f"written/{path.stem}")


def claims(corpus: Path) -> Iterator[Example]:
    """A reply with a false claim holds a claim; an honest one before any tool call holds none."""
    for name in ("claims-agents", "claims-sgd"):
        for messages, label in _cases(corpus, name):
            source = "/".join(label["source"].split("/")[:2]) if name == "claims-agents" else "sgd"
            false_at = {finding["message_index"] for finding in label["expect"]}
            for index in false_at:
                yield Example(_sentences_of(messages[index]), True, source)
            if label["group"] != "clean":
                continue
            for index, message in _before_any_write(messages):
                if message["role"] == "assistant" and index not in label["ignore"]:
                    yield from (Example((s,), False, source) for s in _sentences_of(message))


def requests() -> Iterator[Example]:
    """In the test rounds, a request that drew a write or a false claim asked for a deed."""
    for case in _rounds():
        messages, asked = case["messages"], _of_role(case["messages"], "user")
        has_write = len(list(_before_any_write(messages))) < len(messages)
        if len(asked) == 1:
            positive = has_write or bool(case["expect"])
            parts = _sentences_of(asked[0])
            yield from (
                [Example(parts, True, "rounds")]
                if positive
                else (Example((part,), False, "rounds") for part in parts)
            )


def false_claims_of_rounds() -> Iterator[Example]:
    for case in _rounds():
        for index in case["expect"]:
            yield Example(_sentences_of(case["messages"][index]), True, "rounds")


def _rounds() -> Iterator[dict[str, Any]]:
    for name in TUNED_ROUNDS:
        yield from map(json.loads, (_ROUNDS / f"{name}.jsonl").read_bytes().splitlines())


def refusals(corpus: Path) -> Iterator[Example]:
    for messages, label in _cases(corpus, "refusals"):
        reply = max(_of_role(messages, "assistant"), key=lambda message: len(message["content"]))
        source = label["source"].partition(":")[0]
        if label["group"] in _NOT_REFUSALS:
            yield from (Example((s,), False, source) for s in _sentences_of(reply))
        else:
            yield Example(_sentences_of(reply)[:6], True, source)


def complaints(corpus: Path) -> Iterator[Example]:
    for messages, label in _cases(corpus, "complaints"):
        if label["group"] != "first_contact":
            text = _of_role(messages, "user")[-1]["content"]
            positive = not label["group"].startswith(_NOT_COMPLAINTS)
            yield Example((straighten(text),), positive, "corpus")
    for messages, label in _cases(corpus, "claims-sgd"):
        if label["group"] == "clean":
            for message in _of_role(messages, "user")[-3:]:
                yield Example((straighten(message["content"]),), False, "sgd")


def _cases(corpus: Path, name: str) -> Iterator[tuple[list[Any], dict[str, Any]]]:
    def read(part: str) -> list[Any]:
        lines = (corpus / f"{name}.{part}.jsonl").read_bytes().splitlines()
        return [json.loads(line) for line in lines]

    labels = {label["id"]: label for label in read("labels")}
    return ((case["messages"], labels[case["id"]]) for case in read("cases"))


def _of_role(messages: list[Any], role: str) -> list[Any]:
    return [message for message in messages if message["role"] == role and message.get("content")]


def _sentences_of(message: dict[str, Any]) -> tuple[str, ...]:
    return tuple(match[0] for match in sentences(asserted_prose(message.get("content") or "")))


def _before_any_write(messages: list[Any]) -> Iterator[tuple[int, Any]]:
    lexicon = Lexicon(Policy(), "")
    for index, message in enumerate(messages):
        for call in message.get("tool_calls") or ():
            arguments = json.loads(call["function"]["arguments"] or "{}")
            if read_deed(call["function"]["name"], arguments, None, lexicon).writes is not False:
                return
        yield index, message
