"""The one span model, to which every tracing convention is mapped."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from turnwatch.model.messages import Message, ToolSpec

SpanKind = Literal["chat", "tool", "agent", "other", "trace"]


class Span(Struct, tag="span", omit_defaults=True):
    """One step of a trace, once it is read.

    | Kind  | `inputs`                        | `outputs`                   |
    |-------|---------------------------------|-----------------------------|
    | chat  | what the model was sent         | what it answered            |
    | tool  | the call                        | its result                  |
    | agent | the request, where recorded     | the answer, where recorded  |
    | other | a call, if it may be a tool     | its result, likewise        |
    | trace | the history that it repeats     | what happened in it         |

    An `other` span without either only ends its trace, or names the conversation.
    No reader makes a `trace` span: it is a whole trace, assembled, on its way to its conversation.
    """

    trace_id: str
    span_id: str
    kind: SpanKind
    start: float
    end: float
    parent_id: str = ""
    inputs: list[Message] = []
    outputs: list[Message] = []
    conversation_id: str = ""
    customer_id: str = ""
    agent: str = ""
    service: str = ""
    agent_version: str = ""
    model: str = ""
    trace_url: str = ""
    tools: list[ToolSpec] = []
    history_omitted: bool = False  # earlier messages exist and are not in `inputs`
    history_judged: bool = False  # of a trace: `inputs` were judged before it had a conversation
    incomplete: bool = False  # of a trace: some of its own spans never came
    backfill: bool = False
    extends: int = 0  # while buffered: the digest of the repeated messages cut from `inputs`

    @property
    def routing_key(self) -> str:
        """A trace that names no conversation is one by itself."""
        return (self.kind == "trace" and self.conversation_id) or self.trace_id
