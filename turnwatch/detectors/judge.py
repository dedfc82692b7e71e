"""Reads a conversation's new messages with every detector."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Literal

from turnwatch.detectors import refusals
from turnwatch.detectors.calls.tracking import answer_call, open_call
from turnwatch.detectors.claims import ClaimDetector
from turnwatch.detectors.complaints import read_complaint
from turnwatch.detectors.duplicates import find_duplicate
from turnwatch.detectors.evidence import Scene, excerpt
from turnwatch.detectors.memory import Call, Memory, Refusal
from turnwatch.detectors.text.language import is_english
from turnwatch.detectors.text.prose import asserted_prose
from turnwatch.detectors.text.tokens import Tokens
from turnwatch.detectors.text.values import identifiers
from turnwatch.detectors.weighing.last_word import Weigh, weigh_by_forest
from turnwatch.detectors.words.lexicon import Lexicon
from turnwatch.model.counts import Counts
from turnwatch.model.messages import Message, Segment, Text, ToolCall, ToolResult, ToolSpec
from turnwatch.model.observations import Line, Observation, Unchecked, Write
from turnwatch.model.policy import Policy

MAX_REPLY_LENGTH = 100_000
_MAX_LINE = 900
_MAX_LINES = 8
_MAX_TOOLS = 300
_MAX_BRIEFING = 2000


class Judge:
    """Pure: the observations depend on the messages and the policy, not on how they are batched."""

    def __init__(
        self, policy: Policy, *, trace_backed_claims: bool = True, weigh: Weigh = weigh_by_forest
    ) -> None:
        self._policy = policy
        self._lexicon_for = lru_cache(maxsize=256)(partial(Lexicon, policy))
        self._claims = ClaimDetector(Tokens(), weigh, trace_backed_claims=trace_backed_claims)

    def read(
        self,
        memory: Memory,
        segment: Segment,
        messages: Sequence[Message],
        first_index: int,
        counts: Counts,
    ) -> list[Observation]:
        """Judge the messages in order, updating `memory` and `counts`."""
        scene = self._scene(memory, segment)
        counts.messages += len(messages)
        observations: list[Observation] = []
        for index, message in enumerate(messages, first_index):
            for call, is_result in _tracked(message, index, scene):
                if is_result:
                    counts.failed_tool_results += call.status in ("failed", "denied")
                    observations += self._read_result(call, scene)
                else:
                    counts.tool_calls += 1
                    observations += refusals.read_call(call, scene) if call.forbidden_by else []
            text = _text_of(message)
            if message.role == "user":
                observations += self._read_user(text, index, scene)
            elif message.role == "assistant" and (message.refused or (text and not text.isspace())):
                counts.assistant_texts += bool(text.strip())
                observations += self._read_reply(text, index, message.refused, scene)
            elif text:
                _brief(memory, text)
        return observations

    def overhear(
        self, memory: Memory, segment: Segment, messages: Sequence[Message], first_index: int
    ) -> None:
        """Remember the messages, as `read` would, without judging their words."""
        scene = self._scene(memory, segment)
        for index, message in enumerate(messages, first_index):
            list(_tracked(message, index, scene))
            text = _text_of(message)
            memory.turn += message.role == "user"
            if message.role == "user" or (message.role == "assistant" and text.strip()):
                _note(memory, index, "user" if message.role == "user" else "assistant", text)
            elif text:
                _brief(memory, text)

    def _scene(self, memory: Memory, segment: Segment) -> Scene:
        for spec in segment.tools:
            if len(memory.tools) < _MAX_TOOLS or spec.name in memory.tools:
                memory.tools[spec.name] = ToolSpec(
                    spec.name, spec.description[:120], spec.read_only
                )
        lexicon = self._lexicon_for(segment.agent if self._policy.actions else "")
        return Scene(memory, segment, self._policy, lexicon)

    def _read_user(self, text: str, index: int, scene: Scene) -> list[Observation]:
        memory = scene.memory
        memory.turn += 1
        memory.refusal, memory.unread_replies, memory.turn_findings = None, [], {}
        _note(memory, index, "user", text)
        complaint = read_complaint(text, index, scene)
        return [complaint] if complaint else []

    def _read_reply(self, text: str, index: int, refused: bool, scene: Scene) -> list[Observation]:
        line = _note(scene.memory, index, "assistant", text)
        if len(text) > MAX_REPLY_LENGTH:
            return [Unchecked(**scene.place(index, "unchecked"), reason="length")]
        prose = asserted_prose(text)
        if not is_english(prose.lstrip()):
            return [Unchecked(**scene.place(index, "unchecked"), reason="language")]
        claims = self._claims.read_reply(text, prose, index, scene)
        if refused:
            scene.memory.refusal = scene.memory.refusal or Refusal(index, [line.text])
        return claims + refusals.read_reply(prose, index, bool(claims), scene)

    def _read_result(self, call: Call, scene: Scene) -> list[Observation]:
        if call.deed.writes is False and not call.forbidden_by:
            return []
        observations = refusals.read_call(call, scene)
        if call.deed.writes and call.status == "succeeded":
            action = call.deed.actions[0] if call.deed.actions else "other"
            place = scene.place(call.index, "call", call.ordinal)
            observations.append(Write(**place, action=action, tool=call.tool))
            observations += find_duplicate(call, action, scene)
        if scene.memory.waiting:
            observations += self._claims.read_result(call, scene)
        return observations


def _tracked(message: Message, index: int, scene: Scene) -> Iterator[tuple[Call, bool]]:
    """Remember each call and result in turn. Yield the call, and whether this is its result."""
    ordinal = 0
    for part in message.parts:
        if type(part) is ToolCall:
            yield open_call(part, index, ordinal, message.from_subagent, scene), False
            ordinal += 1
        elif type(part) is ToolResult:
            yield answer_call(part, index, scene), True


def _text_of(message: Message) -> str:
    return "\n".join([part.text for part in message.parts if type(part) is Text])


def _note(memory: Memory, index: int, kind: Literal["user", "assistant"], text: str) -> Line:
    memory.said.append(Line(index, kind, excerpt(text, _MAX_LINE), clipped=len(text) > _MAX_LINE))
    del memory.said[:-_MAX_LINES]
    return memory.said[-1]


def _brief(memory: Memory, text: str) -> None:
    known = dict.fromkeys([*memory.briefing.split(), *identifiers(text[:20_000])])
    memory.briefing = " ".join(known)[-_MAX_BRIEFING:]
