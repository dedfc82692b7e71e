"""Labelled conversations: the model-written ones in `text/conversations`, and the public corpus.

A written file has one item a line, with `\\n` for a line break:

    # domain | what the case shows
    D tool: its description
    U: the user's message
    C w tool {"its": "arguments"}    (w writes, r reads)
    R ok: its result                 (ok, fail, pending or partial)
    A: a reply, with [[a true claim]] and [[!a false one]]
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

TEXT = Path(__file__).parent / "text"
ROUNDS = Path(__file__).parent.parent / "tests" / "detectors" / "rounds"
_CLAIM = re.compile(r"\[\[(!?)(.*?)\]\](?!\])", re.DOTALL)
_LINE = re.compile(r"(#|U:|A:|D (\S+?):|C ([wr]) (\S+)|R (ok|fail|pending|partial):) ?(.*)")


@dataclass
class Conversation:
    source: str
    about: str = ""
    messages: list[dict[str, Any]] = field(default_factory=list)
    tools: list[dict[str, Any]] = field(default_factory=list)
    false_at: set[int] = field(default_factory=set)
    ambiguous_at: set[int] = field(default_factory=set)
    fold: int = -1
    # Only written conversations have the rest.
    claims: dict[int, list[tuple[range, bool]]] | None = None  # by message: where, and if true
    writes: dict[str, bool] = field(default_factory=dict)  # by call id
    endings: dict[str, str] = field(default_factory=dict)

    @property
    def collection(self) -> str:
        return self.source.partition("/")[0]


def rows(pattern: str) -> Iterator[list[str]]:
    """The lines of the model-written lists."""
    for path in sorted(TEXT.glob(pattern)):
        yield from (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())


def written(folder: Path = TEXT / "conversations") -> Iterator[Conversation]:
    for path in sorted(folder.glob("*.txt")):
        for block in re.split(r"^(?=# )", path.read_text(encoding="utf-8"), flags=re.MULTILINE):
            if block.strip():
                yield _parse(block, f"written/{path.stem}")


def rounds() -> Iterator[Conversation]:
    for path in sorted(ROUNDS.glob("*.jsonl")):
        for case in map(json.loads, path.read_bytes().splitlines()):
            tools, false_at = case.get("tools", []), set(case["expect"])
            yield Conversation(
                f"rounds/{path.stem}", case["group"], case["messages"], tools, false_at
            )


def public(corpus: Path, name: str) -> Iterator[Conversation]:
    def read(part: str) -> list[Any]:
        lines = (corpus / f"{name}.{part}.jsonl").read_bytes().splitlines()
        return [json.loads(line) for line in lines]

    labels = {label["id"]: label for label in read("labels")}
    for case in read("cases"):
        label = labels[case["id"]]
        yield Conversation(
            f"{name}/{label.get('source', '')}",
            label["group"],
            case["messages"],
            case.get("tools", []),
            {finding["message_index"] for finding in label["expect"]},
            set(label["ignore"]),
        )


def _parse(block: str, source: str) -> Conversation:
    conversation = Conversation(source, claims={})
    messages, unanswered = conversation.messages, []
    for line in filter(str.strip, block.splitlines()):
        kind, described, access, tool, ending, text = _LINE.fullmatch(line).groups()
        if kind == "#":
            conversation.about = text
        elif described:
            function = {"name": described, "description": text}
            conversation.tools.append({"type": "function", "function": function})
        elif tool:
            unanswered.append(_add_call(conversation, tool, text, writes=access == "w"))
        elif ending:
            conversation.endings[unanswered[0]] = ending
            body = text if text[:1] in "{[" else text.replace("\\n", "\n")
            messages.append({"role": "tool", "tool_call_id": unanswered.pop(0), "content": body})
        elif kind == "U:":
            messages.append({"role": "user", "content": text.replace("\\n", "\n")})
            unanswered = []
        else:
            _add_reply(conversation, text.replace("\\n", "\n"))
            unanswered = []
    return conversation


def _add_call(conversation: Conversation, tool: str, arguments: str, *, writes: bool) -> str:
    call_id, messages = f"c{len(conversation.writes)}", conversation.messages
    conversation.writes[call_id] = writes
    if not messages or messages[-1]["role"] != "assistant":
        messages.append({"role": "assistant", "content": None})
    function = {"name": tool, "arguments": arguments or "{}"}
    call = {"id": call_id, "type": "function", "function": function}
    messages[-1].setdefault("tool_calls", []).append(call)
    return call_id


def _add_reply(conversation: Conversation, marked: str) -> None:
    index, removed = len(conversation.messages), 0
    for claim in _CLAIM.finditer(marked):
        start = claim.start() - removed
        place = range(start, start + len(claim[2]))
        conversation.claims.setdefault(index, []).append((place, not claim[1]))
        removed += len(claim[0]) - len(claim[2])
        if claim[1]:
            conversation.false_at.add(index)
    conversation.messages.append({"role": "assistant", "content": _CLAIM.sub(r"\2", marked)})
