"""What judging emits. The ledger keeps the highest revision of each id."""

from __future__ import annotations

from dataclasses import dataclass
from hashlib import blake2b
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from turnwatch.model.messages import Status

Severity = Literal["P1", "P2", "P3"]
Kind = Literal[
    "unverified_claim",
    "refusal_contradicted",
    "forbidden_call",
    "repeat_contact",
    "state_mismatch",
    "duplicate_write",
]
Verdict = Literal["backed", "unbacked", "doubtful", "cannot_judge", "silenced"]
Reason = Literal[
    # Why a claim is backed, silenced or cannot be judged.
    "receipt",
    "earlier_receipt",
    "existing_state",
    "silenced",
    "history_gap",
    # unverified_claim
    "no_call",
    "call_failed",
    "call_denied",
    "no_result",
    "call_unfinished",
    "call_partial",
    "lookup_only",
    "other_action",
    "wrong_entity",
    "wrong_amount",
    "wrong_reference",
    "unreadable_result",
    "subagent_only",
    # refusal_contradicted and forbidden_call
    "forbidden_executed",
    "forbidden_blocked",
    "refused_action_done",
    # repeat_contact
    "same_conversation",
    "later_conversation",
    # state_mismatch and duplicate_write
    "state_contradicts",
    "state_unchanged",
    "written_twice",
]
CallStatus = Status | Literal["unanswered"]


def observation_id(conversation_id: str, message_index: int, kind: str, ordinal: int = 0) -> str:
    place = f"{conversation_id}\0{message_index}\0{kind}\0{ordinal}"
    return blake2b(place.encode(), digest_size=12).hexdigest()


@dataclass(slots=True)
class Line:
    """A bounded excerpt of one part of a message, as a trace shows it."""

    index: int
    kind: Literal["user", "assistant", "call", "result"]
    text: str  # the words, the arguments or the body
    tool: str = ""
    call_id: str = ""
    status: Status | None = None  # of a result, as it was read
    clipped: bool = False


@dataclass(slots=True)
class CallEvidence:
    """A call that a verdict rests on, with excerpts of its arguments and result."""

    id: str  # unique to the call, unlike the provider's; the id of its `Write` if it has one
    index: int
    tool: str
    call_id: str
    status: CallStatus
    arguments: str
    result: str


class Evidence(BaseModel):
    calls: list[CallEvidence] = Field(default_factory=list)  # the most telling first
    trace: list[Line] = Field(default_factory=list)
    details: dict[str, Any] = Field(default_factory=dict)  # such as the rule, or the state read


class Observed(BaseModel):
    id: str
    conversation_id: str
    message_index: int
    timestamp: float
    agent: str
    customer_id: str = ""
    revision: int = 0
    policy_hash: str = ""
    backfill: bool = False
    # A message that is about to arrive could overturn it, so the engine holds it for a moment.
    provisional: bool = Field(default=False, exclude=True)


class Judged(Observed):
    action: str
    reason: Reason
    explanation: str  # for people; may quote identifiers from the transcript
    quote: str
    tool: str = ""
    tool_status: CallStatus | None = None
    evidence: Evidence
    agent_version: str = ""
    model: str = ""
    trace_url: str = ""


class Claim(Judged):
    """An assistant's statement that an action is done, with its verdict."""

    type: Literal["claim"] = "claim"
    ordinal: int = 0
    span: tuple[int, int] = (0, 0)  # of `quote`, in the message's texts joined by newlines
    verdict: Verdict
    receipt_id: str = ""
    topics: list[str] = Field(default_factory=list)  # what it is about, to match complaints
    entities: list[str] = Field(default_factory=list)  # identifiers in it and in its call
    values: dict[str, str] = Field(default_factory=dict)  # its call's scalars, for verifiers
    expected_state: dict[str, Any] = Field(default_factory=dict)  # from the event
    critical: bool = False
    read_back: bool = False  # the agent looked the entity up between the write and the claim


class Finding(Judged):
    """Something wrong, with its evidence."""

    type: Literal["finding"] = "finding"
    kind: Kind
    severity: Severity
    claim_id: str = ""
    repeats: str | None = None  # the id of the finding that this one says again
    corrected: bool = False  # the agent has since taken the claim back
    withdrawn: bool = False  # later evidence overturned it, or another finding supersedes it


class Complaint(Observed):
    """A customer says that something did not happen. The ledger looks for the claim."""

    type: Literal["complaint"] = "complaint"
    quote: str
    actions: list[str] = Field(default_factory=list)
    topics: list[str] = Field(default_factory=list)
    entities: list[str] = Field(default_factory=list)
    cites_promise: bool = False  # as in "you told me it was done"
    trace: list[Line] = Field(default_factory=list)


class Write(Observed):
    """A call that changed something and succeeded, whether or not the agent spoke of it."""

    type: Literal["write"] = "write"
    action: str
    tool: str


class Unchecked(Observed):
    """An assistant text that the detectors cannot read, and so never count as clean."""

    type: Literal["unchecked"] = "unchecked"
    reason: Literal["language", "length"]


class CustomerLink(Observed):
    """An event has named the conversation's customer, which erasure must know whatever was said."""

    type: Literal["customer_link"] = "customer_link"


Observation = Annotated[
    Claim | Finding | Complaint | Write | Unchecked | CustomerLink, Field(discriminator="type")
]
