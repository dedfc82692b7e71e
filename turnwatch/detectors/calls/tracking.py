"""Records calls, and pairs each result with its call."""

from __future__ import annotations

import re

from xxhash import xxh32_intdigest

from turnwatch.detectors.calls.deeds import read_deed
from turnwatch.detectors.calls.results import parse_document, read_result
from turnwatch.detectors.calls.rules import (
    declared_deed,
    declared_status,
    forbidding_rule,
    tool_rule,
)
from turnwatch.detectors.calls.wording import result_scores
from turnwatch.detectors.evidence import Scene, excerpt
from turnwatch.detectors.memory import Call, Deed, Memory
from turnwatch.model.messages import ToolCall, ToolResult

MAX_OPEN_CALLS = 200
_MAX_ARGUMENTS = 1200
_MAX_RESULT = 1800
_MAX_OTHER_WORDS = 6000
_MAX_CAUSE = 160
_MAX_SCORED = 800
_MAX_WORDED = 300  # a longer result is a record or a document, whose words are no news
_SURE = 0.93
_MAX_SCANNED = 200_000
# A tool whose name says nothing, and whose result offers something, looked it up.
_OFFERS = re.compile(r'(?i)"(?:available|free|in_?stock|slots|options|offers)"')
_ISSUED = re.compile(r"(?i)confirm|book|reserv|succe|created|updated|\bok\b")
_SEPARATORS = str.maketrans(dict.fromkeys("\"'{}[](),:\\", " "))


def open_call(part: ToolCall, index: int, ordinal: int, from_subagent: bool, scene: Scene) -> Call:
    memory, policy, agent = scene.memory, scene.policy, scene.segment.agent
    parsed = parse_document(part.arguments)
    fields = parsed if isinstance(parsed, dict) else {"command": parsed}
    deed = read_deed(part.name, fields, memory.tools.get(part.name), scene.lexicon)
    rule = tool_rule(policy, agent, part.name, fields) if policy.tools else None
    if rule:
        deed = declared_deed(rule, deed)
    call = Call(
        index,
        ordinal,
        memory.turn,
        part.name[:200],
        part.id[:200],
        deed,
        excerpt(part.arguments, _MAX_ARGUMENTS),
        other_words=_other_words(part.arguments, _MAX_ARGUMENTS),
        from_subagent=from_subagent,
        in_policy=rule is not None,
    )
    if deed.writes is not False:
        call.fingerprint = xxh32_intdigest(repr(sorted(fields.items(), key=repr)).encode())
    if policy.forbidden:
        call.forbidden_by = forbidding_rule(policy, agent, part.name, fields)
    memory.open_calls.append(call)
    if len(memory.open_calls) > MAX_OPEN_CALLS:
        memory.earlier.append(memory.open_calls.pop(0))
    return call


def answer_call(part: ToolResult, index: int, scene: Scene) -> Call:
    """A result whose call was never seen still counts, under the name that it carries."""
    memory = scene.memory
    call = _take_call(part, memory)
    if call is None:
        deed = read_deed(part.name, {}, memory.tools.get(part.name), scene.lexicon)
        call = Call(
            index, 0, memory.turn, part.name[:200] or "unknown", part.call_id[:200], deed, ""
        )
    asked = f"{call.tool} {call.arguments}".lower()
    signals = read_result(part.body, part.flag, call.deed, asked)
    call.status, call.cause = signals.weigh()
    if (
        call.deed.writes is None
        and _OFFERS.search(part.body[:300])
        and not _ISSUED.search(part.body[:300])
    ):
        call.deed = Deed(False, nouns=call.deed.nouns)
    if call.deed.writes is not False and not call.deed.delegates:
        call.signs = tuple(signals.found)
        if len(part.body) < _MAX_SCORED:
            _heed_wording(call, part.body)
    if scene.policy.tools:
        rule = tool_rule(scene.policy, scene.segment.agent, call.tool, call.arguments)
        if rule and (status := declared_status(rule, part.body)):
            call.status, call.cause = status, "as the policy defines it"
    call.result, call.result_index = excerpt(part.body, _MAX_RESULT), index
    if len(part.body) > _MAX_RESULT:
        call.other_words += _other_words(part.body, _MAX_RESULT)
    if part.flag == "unfinished":
        memory.open_calls.append(call)  # the provider sends a further result when it ends
    else:
        memory.earlier.append(call)
    return call


def _heed_wording(call: Call, body: str) -> None:
    """The models find the trouble that no rule knows, such as "the slot was taken"."""
    call.failure, call.delay = result_scores(call.tool, call.arguments, body)
    is_open = call.status in ("succeeded", "unknown") and "some" not in call.signs
    is_open &= call.cause != "passed"  # the names of tests speak of any failure
    if is_open and call.deed.writes and len(body) < _MAX_WORDED:
        if call.delay > max(_SURE, call.failure):
            call.status, call.cause = "unfinished", excerpt(body, _MAX_CAUSE)
        elif call.failure > _SURE:
            call.status, call.cause = "failed", excerpt(body, _MAX_CAUSE)


def _take_call(part: ToolResult, memory: Memory) -> Call | None:
    """Logs reuse ids and leave calls unanswered, so the latest message's calls come first."""
    calls = memory.open_calls
    if len(calls) == 1 and calls[0].id == part.call_id:
        return calls.pop()
    fitting = [call for call in calls if part.call_id and call.id == part.call_id]
    if not fitting:
        unbound = [call for call in calls if not (part.call_id and call.id)]
        fitting = [call for call in unbound if not part.name or call.tool == part.name]
        fitting = [call for call in fitting if call.turn == fitting[-1].turn]
    else:
        fitting = [call for call in fitting if call.index == fitting[-1].index]
    if not fitting and not part.name and not memory.gap:
        fitting = (
            [call for call in calls if call.turn == memory.turn][:1] if len(calls) == 1 else []
        )
    if not fitting:
        return None
    calls.remove(fitting[0])
    return fitting[0]


def _other_words(text: str, kept: int) -> str:
    if len(text) <= kept:
        return ""
    middle = text[kept * 2 // 3 - 120 : min(len(text) - kept // 3 + 120, _MAX_SCANNED)]
    return " ".join(dict.fromkeys(middle.translate(_SEPARATORS).split()))[:_MAX_OTHER_WORDS] + " "
