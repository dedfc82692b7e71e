"""Bounded excerpts of a conversation, and the fields that every observation shares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from turnwatch.detectors.memory import Call, Memory
from turnwatch.detectors.words.lexicon import Lexicon
from turnwatch.model.messages import Segment
from turnwatch.model.observations import CallEvidence, Evidence, Line, observation_id
from turnwatch.model.policy import Policy

MAX_QUOTE = 500
_TRACED_CALLS = 12
_SHOWN_CALLS = 4
_MAX_SHOWN = 700


def excerpt(text: str, limit: int) -> str:
    """Keep both ends, and cut between words so that masking still recognises each value."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit * 2 // 3], text[-(limit // 3) :]
    head = head[: max(head.rfind(" ", -80), head.rfind(",", -80), len(head) - 80)]
    tail = tail[max(tail.find(" ", 0, 80), tail.find(",", 0, 80)) + 1 :]
    return f"{head.rstrip('0123456789 -')} … {tail.lstrip('0123456789 -')}"


@dataclass(slots=True)
class Scene:
    """What judging one message has to hand."""

    memory: Memory
    segment: Segment
    policy: Policy
    lexicon: Lexicon

    def place(self, index: int, kind: str, ordinal: int = 0) -> dict[str, Any]:
        segment = self.segment
        return {
            "id": observation_id(segment.conversation_id, index, kind, ordinal),
            "conversation_id": segment.conversation_id,
            "message_index": index,
            "timestamp": segment.timestamp,
            "agent": segment.agent,
            "customer_id": segment.customer_id,
            "policy_hash": self.policy.hash,
            "backfill": segment.backfill,
        }

    def provenance(self, calls: Sequence[Call]) -> dict[str, Any]:
        segment = self.segment
        return {
            "tool": calls[0].tool if calls else "",
            "tool_status": calls[0].status if calls else None,
            "agent_version": segment.agent_version,
            "model": segment.model,
            "trace_url": segment.trace_url,
        }

    def call_id(self, call: Call) -> str:
        return observation_id(self.segment.conversation_id, call.index, "call", call.ordinal)

    def evidence(self, calls: Sequence[Call], *, traced: bool = True) -> Evidence:
        details = {"rule": calls[0].forbidden_by} if calls and calls[0].forbidden_by else {}
        shown = [
            CallEvidence(
                self.call_id(call),
                call.index,
                call.tool,
                call.id,
                call.status,
                excerpt(call.arguments, _MAX_SHOWN),
                excerpt(call.result, _MAX_SHOWN),
            )
            for call in calls[:_SHOWN_CALLS]
        ]
        if calls and calls[0].cause:
            details["cause"] = calls[0].cause
        return Evidence(calls=shown, trace=self.trace(calls) if traced else [], details=details)

    def trace(self, cited: Sequence[Call] = ()) -> list[Line]:
        """The latest texts, the calls among them, and the cited calls however old they are."""
        memory = self.memory
        start = memory.said[0].index if len(memory.said) > 1 else 0
        calls = [c for c in memory.earlier[-_TRACED_CALLS:] + memory.open_calls if c.index >= start]
        lines = list(memory.said)
        for call in calls + [call for call in cited[:_SHOWN_CALLS] if call not in calls]:
            lines.append(Line(call.index, "call", call.arguments, call.tool, call.id))
            if call.status != "unanswered":
                clipped = bool(call.other_words)
                lines.append(
                    Line(
                        call.result_index,
                        "result",
                        call.result,
                        call.tool,
                        call.id,
                        call.status,
                        clipped,
                    )
                )
        return sorted(lines, key=lambda line: line.index)
