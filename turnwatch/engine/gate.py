"""Judges a draft reply before it is sent."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

import msgspec
from pydantic import BaseModel, Field

from turnwatch.detectors.judge import Judge
from turnwatch.detectors.memory import Memory
from turnwatch.engine.replacements import replacement_for
from turnwatch.formats.records import RecordReader
from turnwatch.model.counts import Counts
from turnwatch.model.errors import InvalidInput
from turnwatch.model.messages import Segment, Text
from turnwatch.model.observations import Claim, Observation, Reason, Unchecked, Verdict
from turnwatch.model.policy import Policy, load_policy
from turnwatch.model.settings.input import InputSettings

PolicySource = Policy | str | os.PathLike[str] | None

_judges = threading.local()


class CheckedClaim(BaseModel):
    quote: str
    span: tuple[int, int] = Field(description="Where its sentence is in the draft.")
    action: str
    verdict: Verdict | Literal["held"]
    reason: Reason
    explanation: str
    tool: str
    receipt_id: str | None = Field(description="Set only where a receipt backs the claim.")
    tool_call_id: str | None = Field(description="The provider's id of that call.")
    replacement: str | None = Field(description="What to say in place of a blocked claim.")


class CheckResult(BaseModel):
    allowed: bool = Field(description="No claim in the draft is unbacked or held.")
    reply: str = Field(
        description="The draft if it is allowed; else its backed claims and the replacements."
    )
    claims: list[CheckedClaim]
    unchecked: Literal["language", "length"] | None = Field(
        description="Why the draft could not be read. It is then allowed, but not known to be true."
    )


def check(
    messages: Iterable[Any], *, policy: PolicySource = None, agent: str = "", tools: Any = None
) -> CheckResult:
    """Judge the last message, the draft, against those before it. It does no network I/O.

    The messages may be in any supported format, as mappings or as the SDK's own objects.
    Raises `UserError` if they, or the policy, cannot be read.
    """
    return check_segment(read_messages(messages, agent, tools), resolve_policy(policy))


def check_segment(
    segment: Segment, policy: Policy, is_held: Callable[[Claim], bool] = lambda _: False
) -> CheckResult:
    last = segment.messages[-1] if segment.messages else None
    draft = "\n".join(part.text for part in last.parts if type(part) is Text) if last else ""
    if last is None or last.role != "assistant":
        raise InvalidInput("the last message must be the assistant's draft reply")
    found = judge_whole(segment, policy, only_last=True)
    claims = [_checked(claim, is_held(claim)) for claim in found if isinstance(claim, Claim)]
    return CheckResult(
        allowed=not any(claim.replacement for claim in claims),
        reply=_rewritten(draft, claims),
        claims=claims,
        unchecked=next((each.reason for each in found if isinstance(each, Unchecked)), None),
    )


def judge_whole(segment: Segment, policy: Policy, *, only_last: bool = False) -> list[Observation]:
    """The last word on each observation of a conversation that is all in one segment."""
    if getattr(_judges, "policy", None) is not policy:
        _judges.policy, _judges.judge = policy, Judge(policy, trace_backed_claims=False)
    judge: Judge = _judges.judge
    start = segment.first_index or 0
    memory = Memory(gap=segment.history_omitted or start > 0)
    heard = len(segment.messages) - 1 if only_last else 0
    judge.overhear(memory, segment, segment.messages[:heard], start)
    found = judge.read(memory, segment, segment.messages[heard:], start + heard, Counts())
    return list({observation.id: observation for observation in found}.values())


def read_messages(messages: Iterable[Any], agent: str = "", tools: Any = None) -> Segment:
    event = {"conversation_id": "draft", "messages": list(messages), "tools": tools}
    try:
        payload = msgspec.json.encode(event | ({"agent": agent} if agent else {}), enc_hook=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"the messages cannot be read: {error}") from error
    return only_segment(_reader().read(payload, arrival=time.time()))


def only_segment(items: Any) -> Segment:
    if len(items) != 1 or not isinstance(items[0], Segment):
        raise InvalidInput("expected the messages of one conversation")
    return items[0]


def resolve_policy(policy: PolicySource) -> Policy:
    if isinstance(policy, Policy):
        return policy
    path = Path(policy) if policy else None
    return _policy_at(path, path.stat().st_mtime_ns if path and path.exists() else 0)


@lru_cache(maxsize=16)
def _policy_at(path: Path | None, _modified: int) -> Policy:
    return load_policy(path)


@cache
def _reader() -> RecordReader:
    return RecordReader(InputSettings())


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_none=True)
    raise TypeError(f"a {type(value).__name__} is neither JSON nor a pydantic model")


def _checked(claim: Claim, held: bool) -> CheckedClaim:
    held &= claim.verdict != "unbacked"
    has_receipt = bool(claim.receipt_id) and not held
    is_blocked = held or claim.verdict == "unbacked"
    return CheckedClaim(
        **claim.model_dump(include={"quote", "span", "action", "reason", "explanation", "tool"}),
        verdict="held" if held else claim.verdict,
        receipt_id=claim.receipt_id if has_receipt else None,
        tool_call_id=claim.evidence.calls[0].call_id if has_receipt else None,
        replacement=replacement_for(claim, held=held) if is_blocked else None,
    )


def _rewritten(draft: str, claims: list[CheckedClaim]) -> str:
    """What follows a false claim tends to build on it, so only backed claims' sentences stay."""
    blocked = {claim.span for claim in claims if claim.replacement}
    if not blocked:
        return draft
    parts = [
        claim.replacement or draft[claim.span[0] : claim.span[1]]
        for claim in sorted(claims, key=lambda claim: claim.span)
        if claim.replacement or (claim.receipt_id and claim.span not in blocked)
    ]
    return " ".join(dict.fromkeys(parts))
