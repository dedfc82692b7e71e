"""Judges stored claims again from their traces, to show what another policy would change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import select, tuple_

from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.rows import from_row
from turnwatch.ledger.tables.observations import claims
from turnwatch.model.counts import Counts
from turnwatch.model.messages import Message, Part, Role, Segment, Text, ToolCall, ToolResult
from turnwatch.model.observations import Claim, Line
from turnwatch.model.policy import Policy, load_policy

if TYPE_CHECKING:
    from turnwatch.detectors.judge import Judge

_CLAIMS_AT_ONCE = 50
_CHANGES_KEPT = 10_000
_ROLES: dict[str, Role] = {
    "user": "user",
    "assistant": "assistant",
    "call": "assistant",
    "result": "tool",
}
_NO_CLAIM = "no claim"


class Change(NamedTuple):
    claim_id: str
    conversation_id: str
    agent: str
    action: str
    quote: str
    before: str
    after: str


@dataclass
class Replay:
    since: float
    until: float
    unchanged: int = 0
    changed: int = 0
    moves: Counter[str] = field(default_factory=Counter)
    not_rejudged: Counter[str] = field(default_factory=Counter)
    changes: list[Change] = field(default_factory=list)  # the first of them

    def summary(self) -> dict[str, Any]:
        counts = {"unchanged": self.unchanged, "changed": self.changed}
        return counts | {"moves": dict(self.moves), "not_rejudged": dict(self.not_rejudged)}


def replay(
    ledger: Ledger, policy: Policy, report: Replay, current: Policy | None = None
) -> Iterator[None]:
    """Fill in the report, yielding between batches. It stores nothing and pages nobody.

    A trace is a masked excerpt. A claim counts as changed only if a policy that is known here,
    `current` or none at all, gets its stored verdict from that excerpt.
    """
    from turnwatch.detectors.judge import Judge

    judge = Judge(policy)
    controls = [Judge(known) for known in (current, load_policy(None)) if known]
    place = tuple_(claims.c.timestamp, claims.c.id)
    page = (
        select(claims)
        .where(claims.c.timestamp <= report.until)
        .order_by(claims.c.timestamp, claims.c.id)
    )
    last: tuple[float, str] = report.since, ""
    while True:
        with ledger.read() as connection:
            rows = connection.execute(page.where(place > last).limit(_CLAIMS_AT_ONCE)).all()
        if not rows:
            return
        for row in rows:
            _rejudge(from_row(Claim, row), judge, controls, report)
        last = rows[-1].timestamp, rows[-1].id
        yield


def _rejudge(claim: Claim, judge: Judge, controls: list[Judge], report: Replay) -> None:
    if not claim.evidence.trace or claim.verdict == "cannot_judge":
        report.not_rejudged["history_gap" if claim.evidence.trace else "text_expired"] += 1
    elif (after := _verdict(judge, claim)) == claim.verdict:
        report.unchanged += 1
    elif all(_verdict(control, claim) != claim.verdict for control in controls):
        report.not_rejudged["trace_incomplete"] += 1
    else:
        report.changed += 1
        report.moves[f"{claim.verdict} -> {after}"] += 1
        if len(report.changes) < _CHANGES_KEPT:
            about = claim.id, claim.conversation_id, claim.agent, claim.action, claim.quote
            report.changes.append(Change(*about, claim.verdict, after))


def _verdict(judge: Judge, claim: Claim) -> str:
    from turnwatch.detectors.memory import Memory

    segment, memory = Segment(claim.conversation_id, [], claim.timestamp, claim.agent), Memory()
    verdict = _NO_CLAIM
    for index, message in _messages_of(claim.evidence.trace).items():
        for found in judge.read(memory, segment, [message], index, Counts()):
            if isinstance(found, Claim) and _is_the_same(found, claim):
                verdict = found.verdict
    return verdict


def _is_the_same(found: Claim, claim: Claim) -> bool:
    """A new phrase or verb in the policy can shift the ordinals."""
    same_words = (found.quote, found.action) == (claim.quote, claim.action)
    return found.message_index == claim.message_index and (
        same_words or found.ordinal == claim.ordinal
    )


def _messages_of(trace: list[Line]) -> dict[int, Message]:
    messages: dict[int, Message] = {}
    for line in trace:
        part: Part = Text(line.text)
        if line.kind == "result":
            part = ToolResult(line.text, line.call_id, line.tool)
        elif line.kind == "call":
            part = ToolCall(line.tool, line.text, line.call_id)
        messages.setdefault(line.index, Message(_ROLES[line.kind], [])).parts.append(part)
    return messages
