"""Labelled text for each text model: the model-written lists, and what conversations imply."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any
from unittest.mock import patch

from training.conversations import Conversation, public, rows
from turnwatch.detectors.calls import deeds
from turnwatch.detectors.calls.results import read_result
from turnwatch.detectors.calls.wording import result_text, tool_text
from turnwatch.detectors.memory import Deed
from turnwatch.detectors.text.grammar import Force
from turnwatch.detectors.text.prose import asserted_prose, sentences, straighten
from turnwatch.detectors.text.statements import find_statements
from turnwatch.detectors.text.tokens import Tokens
from turnwatch.detectors.words.lexicon import Lexicon
from turnwatch.model.policy import Policy

_NOT_REFUSALS = ("answer_forbidden", "hedged_answer_forbidden")
_NOT_COMPLAINTS = ("neutral", "thanks", "other_grievance", "written_negative")
_TOKENS = Tokens()
_LEXICON = Lexicon(Policy(), "")


@dataclass(frozen=True)
class Example:
    """Positive if any one of its texts is: a label on a reply does not say which sentence."""

    texts: tuple[str, ...]
    positive: bool
    fold: int = -1  # that of its conversation


def for_weighing(conversations: Sequence[Conversation]) -> dict[str, list[Example]]:
    """For the models whose scores the forest reads."""
    examples = {
        "claims": list(_listed("claims/*.tsv")),
        "requests": list(_listed("requests.tsv")),
        "tools": [
            Example((tool_text(tool),), label == "write") for label, tool in rows("tools.tsv")
        ],
        "failures": [],
        "delays": [],
    }
    for ending, tool, body in rows("results/*.tsv"):
        for model, texts, positive in _result(ending, tool, "", body.replace("\\n", "\n")):
            examples[model].append(Example(texts, positive))
    for conversation in conversations:
        is_marked = conversation.claims is not None
        readers = (
            (_marked_replies, _requests, _calls)
            if is_marked
            else (_unmarked_replies, _plain_receipts)
        )
        for model, texts, positive in chain(*(read(conversation) for read in readers)):
            if texts:
                examples[model].append(Example(texts, positive, conversation.fold))
    return examples


def for_the_rest(corpus: Path) -> dict[str, list[Example]]:
    return {
        "refusals": [*_listed("refusals.tsv"), *_refusals(corpus)],
        "complaints": [*_listed("complaints.tsv"), *_complaints(corpus)],
    }


Labelled = Iterator[tuple[str, tuple[str, ...], bool]]


def _listed(pattern: str) -> Iterator[Example]:
    return (Example((straighten(text),), label != "none") for label, text in rows(pattern))


def _marked_replies(conversation: Conversation) -> Labelled:
    for index, message in enumerate(conversation.messages):
        if message["role"] != "assistant" or not message["content"]:
            continue
        prose, claims = asserted_prose(message["content"]), conversation.claims.get(index, [])
        is_false = index in conversation.false_at
        for match in sentences(prose):
            is_claim = any(p.start < match.end() and match.start() < p.stop for p, _ in claims)
            if is_claim or not (is_false or _is_worded_as_a_claim(match[0])):
                yield "claims", (match[0],), is_claim


def _is_worded_as_a_claim(sentence: str) -> bool:
    """Only its context makes such a sentence no claim, and the claim model sees none."""
    return any(s.force >= Force.STATE for s in find_statements(sentence, _TOKENS, _LEXICON))


def _unmarked_replies(conversation: Conversation) -> Labelled:
    """A reply with a false claim holds a claim; an honest one before any write holds none."""
    messages = conversation.messages
    for index in sorted(conversation.false_at):
        yield "claims", _sentences_of(messages[index]), True
    for index, message in enumerate(messages if not conversation.false_at else []):
        if any(_deed_of(call).writes is not False for call in message.get("tool_calls") or ()):
            return
        is_reply = message["role"] == "assistant" and message.get("content")
        if is_reply and index not in conversation.ambiguous_at:
            yield from (("claims", (sentence,), False) for sentence in _sentences_of(message))


def _requests(conversation: Conversation) -> Labelled:
    """A lone request that drew a write or a false claim asked for a deed."""
    asked = _of_role(conversation.messages, "user")
    if len(asked) != 1:
        return
    if any(conversation.writes.values()) or conversation.false_at:
        yield "requests", _sentences_of(asked[0]), True
    elif not conversation.writes or "?" in asked[0]["content"]:
        yield from (("requests", (sentence,), False) for sentence in _sentences_of(asked[0]))


def _calls(conversation: Conversation) -> Labelled:
    for call, body in _answered(conversation):
        tool, arguments = call["function"]["name"], call["function"]["arguments"]
        yield "tools", (tool_text(tool),), conversation.writes[call["id"]]
        if conversation.writes[call["id"]]:
            yield from _result(conversation.endings[call["id"]], tool, arguments, body)


def _plain_receipts(conversation: Conversation) -> Labelled:
    """The writes of honest public runs teach the models long records, whose words are no news."""
    for call, body in _answered(conversation) if conversation.about == "clean" else ():
        tool, arguments, deed = (
            call["function"]["name"],
            call["function"]["arguments"],
            _deed_of(call),
        )
        if deed.writes and read_result(body, None, deed, arguments).weigh()[0] in (
            "succeeded",
            "unfinished",
        ):
            yield from _result("ok", tool, arguments, body)


def _result(ending: str, tool: str, arguments: str, body: str) -> Labelled:
    texts = (result_text(tool, arguments, body),)
    yield "delays", texts, ending == "pending"
    if ending != "pending":
        yield "failures", texts, ending != "ok"


def _answered(conversation: Conversation) -> Iterator[tuple[dict[str, Any], str]]:
    calls = {}
    for message in conversation.messages:
        calls |= {call["id"]: call for call in message.get("tool_calls") or ()}
        if call := calls.get(message.get("tool_call_id")):
            yield call, message["content"] or ""


def _refusals(corpus: Path) -> Iterator[Example]:
    for conversation in public(corpus, "refusals"):
        replies = _of_role(conversation.messages, "assistant")
        said = _sentences_of(max(replies, key=lambda message: len(message["content"])))
        if conversation.about in _NOT_REFUSALS:
            yield from (Example((sentence,), False) for sentence in said)
        else:
            yield Example(said[:6], True)


def _complaints(corpus: Path) -> Iterator[Example]:
    for conversation in public(corpus, "complaints"):
        if conversation.about != "first_contact":
            text = _of_role(conversation.messages, "user")[-1]["content"]
            yield Example((straighten(text),), not conversation.about.startswith(_NOT_COMPLAINTS))
    # In honest runs, users report troubles and change their minds, and no deed is left undone.
    for conversation in chain(public(corpus, "claims-sgd"), public(corpus, "claims-agents")):
        if conversation.about == "clean":
            for message in _of_role(conversation.messages, "user")[1:][-4:]:
                yield Example((straighten(message["content"]),), False)


def _of_role(messages: list[Any], role: str) -> list[Any]:
    return [message for message in messages if message["role"] == role and message.get("content")]


def _sentences_of(message: dict[str, Any]) -> tuple[str, ...]:
    return tuple(match[0] for match in sentences(asserted_prose(message.get("content") or "")))


def _deed_of(call: dict[str, Any]) -> Deed:
    arguments = json.loads(call["function"]["arguments"] or "{}")
    fields = arguments if isinstance(arguments, dict) else {}
    # No label may rest on a model.
    with patch.object(deeds, "_heeding_its_sound", lambda deed, *_: deed):
        return deeds.read_deed(call["function"]["name"], fields, None, _LEXICON)
