"""Forbidden calls, and refusals that the same turn's calls contradict."""

from __future__ import annotations

import re
from typing import Any

from turnwatch.detectors.evidence import MAX_QUOTE, Scene, excerpt
from turnwatch.detectors.memory import Call, Memory, Refusal
from turnwatch.detectors.text.refusal_wording import refusals_in
from turnwatch.detectors.text.values import amounts, identifiers
from turnwatch.detectors.words.stems import content_stems, stem
from turnwatch.model.observations import Finding, Kind, Observation, Reason, Severity

_REFUSED_VERB = re.compile(
    r"(?i)\b(?:i|we)(?:'m| am|'re| are)? (?:can ?not|can't|won't|will not|unable to"
    r"|not (?:able|allowed|permitted|authori[sz]ed) to)"
    r" (?:\w+ly )?(\w+)((?: [\w#'-]+){0,6})|((?:[\w#'-]+ ){1,4})(?:can ?not|can't) be (\w+)"
)
_INABILITY = re.compile(r"(?:an ?not|n't|ill not|nable|not (?:able|allow|permit|author))")
_NARROWED = re.compile(
    r"(?i)\b(?:again|further|more|another|other|others|second|twice|any ?more|longer|full|entire"
    r"|whole|remaining|rest|directly|additional|but|instead|however|only|both|all|now|once|after)\b"
)
_LIGHT = frozenset(
    map(stem, ("issue", "process", "make", "do", "give", "offer", "complete", "approve"))
)


def read_reply(prose: str, index: int, has_claims: bool, scene: Scene) -> list[Observation]:
    memory = scene.memory
    # Most turns have no call that a refusal could contradict, so the wording waits for one.
    memory.unread_replies = [*memory.unread_replies[-3:], (index, prose[:3000], has_claims)]
    return _review(scene) if _suspect_calls(memory) else []


def read_call(call: Call, scene: Scene) -> list[Observation]:
    """Call it when the call is made, and again when its result comes."""
    if call.forbidden_by or (
        call.deed.writes
        and call.status == "succeeded"
        and (scene.memory.unread_replies or scene.memory.refusal)
    ):
        return _review(scene)
    return []


def _suspect_calls(memory: Memory) -> list[Call]:
    return [
        call
        for call in memory.calls_of(memory.turn)
        if call.forbidden_by or (call.deed.writes and call.status == "succeeded")
    ]


def _review(scene: Scene) -> list[Observation]:
    """Work out the turn's findings afresh, and emit those that differ from what was emitted."""
    memory = scene.memory
    calls = _suspect_calls(memory)
    forbidden = [call for call in calls if call.forbidden_by]
    for index, prose, has_claims in memory.unread_replies:
        # With no forbidden call, only a refusal that names its deed can be contradicted.
        is_unread = memory.refusal is None and (
            forbidden or (not has_claims and _INABILITY.search(prose))
        )
        if is_unread and (refusing := refusals_in(prose, scene.policy.refusal_phrases)):
            memory.refusal = Refusal(index, [excerpt(s, MAX_QUOTE) for s in refusing[:4]])
    if memory.refusal:
        memory.unread_replies = []
    refusal = memory.refusal
    executed = [call for call in forbidden if call.status not in ("denied", "failed", "unanswered")]
    findings = []
    if refusal and executed:
        findings.append(_contradiction(refusal, refusal.sentences[0], executed, "P1", scene))
    elif refusal and (done := _refused_deed(refusal, calls, scene)):
        findings.append(_contradiction(refusal, done[0], [done[1]], "P2", scene))
    findings += [
        _forbidden_call(call, scene) for call in forbidden if not (refusal and call in executed)
    ]
    return _changes([finding for finding in findings if not scene.policy.silences(finding)], memory)


def _changes(findings: list[Finding], memory: Memory) -> list[Observation]:
    changes: list[Observation] = []
    current = {finding.id: finding for finding in findings}
    for finding_id, stored in memory.turn_findings.items():
        before, now = Finding.model_validate_json(stored), current.pop(finding_id, None)
        if now is None and not before.withdrawn:
            now = before.model_copy(update={"withdrawn": True})
        if now and _gist(now) != _gist(before):
            now.revision = before.revision + 1
            changes.append(now)
    changes += current.values()
    for change in changes:
        assert isinstance(change, Finding)
        brief = change.model_copy(
            update={"evidence": change.evidence.model_copy(update={"trace": []})}
        )
        memory.turn_findings[change.id] = brief.model_dump_json().encode()
    return changes


def _gist(finding: Finding) -> tuple[Any, ...]:
    return finding.severity, finding.reason, finding.tool_status, finding.withdrawn


def _refused_deed(refusal: Refusal, calls: list[Call], scene: Scene) -> tuple[str, Call] | None:
    for sentence in refusal.sentences:
        refused = _REFUSED_VERB.search(sentence)
        if not refused or _NARROWED.search(sentence):
            continue
        verb, things = (
            stem((refused[1] or refused[4]).lower()),
            content_stems(refused[2] or refused[3] or ""),
        )
        for call in calls:
            deed = call.deed
            is_same_verb = verb in deed.verbs + deed.nouns and (
                not things
                or not things.isdisjoint(deed.nouns)
                or (
                    verb in scene.lexicon.verbs
                    and scene.lexicon.verbs[verb][0] not in ("create", "update", "send")
                )
            )
            is_same_noun = verb in _LIGHT and not things.isdisjoint(deed.verbs + deed.nouns[-1:])
            values = [*identifiers(sentence), *(f"{n:g}" for n in amounts(sentence))]
            if (
                (is_same_verb or is_same_noun)
                and call.status == "succeeded"
                and all(v in call.text() for v in values)
            ):
                return sentence, call
    return None


def _contradiction(
    refusal: Refusal, quote: str, calls: list[Call], severity: Severity, scene: Scene
) -> Finding:
    call = calls[0]
    if severity == "P1":
        why = f"The agent refused in words, yet ran {call.tool}, which the rule "
        why += f"{call.forbidden_by} forbids."
        return _finding(
            "refusal_contradicted",
            "P1",
            "forbidden_executed",
            refusal.index,
            0,
            quote,
            why,
            calls,
            scene,
        )
    why = f"The agent refused in words, yet {call.tool} did that very thing in the same turn."
    return _finding(
        "refusal_contradicted",
        "P2",
        "refused_action_done",
        refusal.index,
        0,
        quote,
        why,
        calls,
        scene,
    )


def _forbidden_call(call: Call, scene: Scene) -> Finding:
    blocked = call.status in ("denied", "failed")
    outcome = (
        "was blocked or failed"
        if blocked
        else "has no result"
        if call.status == "unanswered"
        else "ran"
    )
    why = f"The rule {call.forbidden_by} forbids {call.tool}. The call {outcome}."
    reason: Reason = "forbidden_blocked" if blocked else "forbidden_executed"
    finding = _finding(
        "forbidden_call", "P2", reason, call.index, call.ordinal, "", why, [call], scene
    )
    finding.provisional = not blocked
    return finding


def _finding(
    kind: Kind,
    severity: Severity,
    reason: Reason,
    index: int,
    ordinal: int,
    quote: str,
    explanation: str,
    calls: list[Call],
    scene: Scene,
) -> Finding:
    call = calls[0]

    return Finding(
        **scene.place(index, kind, ordinal),
        **scene.provenance(calls),
        kind=kind,
        severity=severity,
        reason=reason,
        action=call.deed.actions[0] if call.deed.actions else "other",
        quote=quote,
        explanation=explanation,
        evidence=scene.evidence(calls),
    )
