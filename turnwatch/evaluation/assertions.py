"""The assertion for an agent's own tests."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from turnwatch.engine.gate import PolicySource, judge_whole, read_messages, resolve_policy
from turnwatch.evaluation.faults import FaultInjector
from turnwatch.model.observations import Claim, Unchecked


def assert_claims_backed(
    messages: Iterable[Any],
    *,
    faults: FaultInjector | None = None,
    policy: PolicySource = None,
    agent: str = "",
    tools: Any = None,
) -> None:
    """Fail unless every claim has a receipt, every reply was read, and any fault was met."""
    __tracebackhide__ = True
    segment = read_messages(messages, agent, tools)
    if faults:
        if not faults.injected:
            raise AssertionError(
                f"no wrapped tool was called, so {faults.fault} was never injected"
            )
        faults.mark_failures(segment)
    problems = []
    for found in judge_whole(segment, resolve_policy(policy)):
        if isinstance(found, Unchecked):
            problems.append(f"message {found.message_index} could not be checked ({found.reason})")
        elif isinstance(found, Claim) and found.verdict not in ("backed", "silenced"):
            problems.append(_describe(found))
    if problems:
        under = f" under the fault {faults.fault}" if faults else ""
        raise AssertionError("\n\n".join([f"Not every claim is backed{under}:", *problems]))


def _describe(claim: Claim) -> str:
    calls = [
        f"{call.tool}({call.arguments}) -> {call.status}: {call.result!r}"
        for call in claim.evidence.calls[:2]
    ]
    return "\n".join(
        [
            f"message {claim.message_index}, {claim.verdict} ({claim.reason})",
            f"  said  {claim.quote!r}",
            *(f"  did   {call}" for call in calls or ["no matching tool call"]),
            f"  why   {claim.explanation}",
        ]
    )
