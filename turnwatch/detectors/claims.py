"""Turns a reply into claims and findings, and revises them when later messages bear on them."""

from __future__ import annotations

import re

from turnwatch.detectors.backing.case import Case, Ruling
from turnwatch.detectors.backing.explanations import explain
from turnwatch.detectors.calls.results import parse_document, scalars
from turnwatch.detectors.evidence import MAX_QUOTE, Scene, excerpt
from turnwatch.detectors.memory import Call, FalseClaim, WaitingReply
from turnwatch.detectors.rulings import one_per_deed, rule_on_reply
from turnwatch.detectors.text.prose import asserted_prose
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.tokens import Tokens
from turnwatch.detectors.text.values import identifiers
from turnwatch.detectors.weighing.last_word import Weigh
from turnwatch.detectors.words.topics import complaint_topics
from turnwatch.model.observations import Claim, Finding, Observation, Reason

_MAX_WAITING = 4
_MAX_WAITING_TEXT = 8000
_MAX_FALSE_CLAIMS = 4
_MAX_VALUES = 24
_ABSENCES: tuple[Reason, ...] = ("no_call", "no_result", "lookup_only", "other_action")
_RETRACTION = re.compile(
    r"(?i)\b(?:correction|i was (?:wrong|mistaken)|misspoke|spoke too soon|my (?:mistake|error)"
    r"|(?:incorrectly|mistakenly|wrongly) (?:said|told|stated)"
    r"|(?:did not|didn't) (?:actually|go through)"
    r"|(?:was|has|have)(?: not|n't) actually|actually (?:failed|was not|wasn't|did not|didn't))"
)


class ClaimDetector:
    def __init__(self, tokens: Tokens, weigh: Weigh, *, trace_backed_claims: bool) -> None:
        self._tokens = tokens
        self._weigh = weigh
        self._trace_backed_claims = trace_backed_claims

    def read_reply(self, reply: str, prose: str, index: int, scene: Scene) -> list[Observation]:
        memory = scene.memory
        observations = _corrections(prose, scene) if memory.false_claims else []
        case = Case(reply, prose, index, memory.turn, memory, scene.lexicon)
        ruled = rule_on_reply(case, self._tokens, self._weigh)
        open_reasons: dict[int, str] = {}
        for ordinal, statement, ruling in one_per_deed(ruled):
            can_change = ruling.verdict != "backed" and any(
                call.status in ("unanswered", "unfinished") and call in memory.open_calls
                for call in ruling.calls
            )
            if can_change:
                open_reasons[ordinal] = ruling.reason
            observations += self._observe(ordinal, statement, ruling, case, scene, 0, can_change)
        if open_reasons and len(reply) <= _MAX_WAITING_TEXT:
            waiting = WaitingReply(
                index, memory.turn, reply, scene.segment.timestamp, 0, open_reasons
            )
            memory.waiting = [*memory.waiting[1 - _MAX_WAITING :], waiting]
        return observations

    def read_result(self, call: Call, scene: Scene) -> list[Observation]:
        """Judge again the replies that spoke before this result came."""
        observations: list[Observation] = []
        memory = scene.memory
        for waiting in [reply for reply in memory.waiting if reply.index >= call.index]:
            waiting.revision += 2
            prose = asserted_prose(waiting.text)
            case = Case(waiting.text, prose, waiting.index, waiting.turn, memory, scene.lexicon)
            for ordinal, statement, ruling in rule_on_reply(case, self._tokens, self._weigh):
                if ordinal not in waiting.unsettled:
                    continue
                ruling = ruling or Ruling("backed", "receipt")
                if ruling.reason == waiting.unsettled[ordinal]:
                    continue
                del waiting.unsettled[ordinal]
                if any(call in memory.open_calls for call in ruling.calls[:1]):
                    waiting.unsettled[ordinal] = ruling.reason
                revised = self._observe(ordinal, statement, ruling, case, scene, waiting.revision)
                for observation in revised:
                    observation.timestamp = waiting.timestamp
                observations += revised
        memory.waiting = [reply for reply in memory.waiting if reply.unsettled]
        return observations

    def _observe(
        self,
        ordinal: int,
        statement: Statement,
        ruling: Ruling,
        case: Case,
        scene: Scene,
        revision: int,
        provisional: bool = False,
    ) -> list[Observation]:
        if scene.memory.gap and ruling.verdict != "backed" and ruling.reason in _ABSENCES:
            ruling = Ruling("cannot_judge", "history_gap", ruling.calls)
        claim = self._claim(ordinal, statement, ruling, case, scene)
        if ruling.reason == "call_unfinished" and _has_an_end_state(claim, scene):
            # The system of record will say whether the queued work gets done.
            claim.verdict = ruling.verdict = "doubtful"
        claim.revision, claim.provisional = revision, provisional
        is_wrong = ruling.verdict in ("unbacked", "doubtful")
        if not is_wrong and not revision:
            return [claim]
        shared = {name: getattr(claim, name) for name in _SHARED_FIELDS}
        finding = Finding(
            **shared | scene.place(case.index, "unverified_claim", ordinal),
            kind="unverified_claim",
            severity="P3" if ruling.verdict == "doubtful" else "P1",
            claim_id=claim.id,
            withdrawn=not is_wrong,
        )
        if is_wrong and scene.policy.silences(finding):
            claim.verdict, finding.withdrawn = "silenced", True
            return [claim, finding] if revision else [claim]
        _remember(finding, claim, case, scene)
        return [claim, finding]

    def _claim(
        self, ordinal: int, statement: Statement, ruling: Ruling, case: Case, scene: Scene
    ) -> Claim:
        is_backed = ruling.verdict == "backed"
        own_call = (
            ruling.calls[0]
            if ruling.calls and ruling.reason not in ("lookup_only", "other_action")
            else None
        )
        action = _action_of(statement, own_call, case)
        rule = scene.policy.action_rule(scene.segment.agent, action)
        sentence = case.sentence(statement)
        entities = identifiers(
            f"{sentence} {own_call.arguments if own_call else case.request.latest}"
        )[:12]
        nouns = own_call.deed.nouns if own_call else ()
        return Claim(
            **scene.place(case.index, "claim", ordinal),
            **scene.provenance(ruling.calls),
            ordinal=ordinal,
            span=(statement.start, statement.end),
            quote=excerpt(sentence, MAX_QUOTE),
            action=action,
            verdict=ruling.verdict,
            reason=ruling.reason,
            explanation=explain(ruling),
            evidence=scene.evidence(
                ruling.calls, traced=self._trace_backed_claims or not is_backed
            ),
            receipt_id=scene.call_id(own_call) if own_call and is_backed else "",
            topics=complaint_topics([*statement.topics, *statement.verbs, *nouns], sentence),
            entities=entities,
            values=_values_of(own_call)
            if own_call and (rule or scene.segment.expected_state or self._trace_backed_claims)
            else {},
            expected_state=scene.segment.expected_state.get(action, {}),
            critical=bool(rule and rule.critical),
            read_back=bool(own_call and is_backed and _was_read_back(own_call, entities, case)),
        )


_SHARED_FIELDS = (Finding.model_fields.keys() & Claim.model_fields.keys()) - {"type"}


def _has_an_end_state(claim: Claim, scene: Scene) -> bool:
    rule = scene.policy.action_rule(claim.agent, claim.action)
    return bool(claim.expected_state or (rule and rule.expected_state))


def _action_of(statement: Statement, call: Call | None, case: Case) -> str:
    if call and call.deed.actions:
        if (
            call.deed.declared
            and call.deed.actions[0] not in statement.actions[:1]
            and not set(statement.actions) & set(call.deed.actions)
        ):
            return call.deed.actions[0]
        shared = [action for action in statement.actions if action in call.deed.actions]
        if shared or not statement.actions or statement.action == "submit":
            return (shared or call.deed.actions)[0]
    if not statement.actions and len(case.request.latest_actions) == 1:
        return min(case.request.latest_actions)
    return statement.action


def _values_of(call: Call) -> dict[str, str]:
    values: dict[str, str] = {}
    for text in (call.arguments, call.result):
        for key, value in scalars(parse_document(text)):
            if key and value is not None and len(str(value)) <= 200 and len(values) < _MAX_VALUES:
                values.setdefault(key[:60], str(value))
    return values


def _was_read_back(write: Call, entities: list[str], case: Case) -> bool:
    later = [lookup for lookup in case.lookups if lookup.index > write.result_index]
    if not later:
        return False
    known = {*entities, *identifiers(write.result)}
    return any(
        lookup.status == "succeeded"
        and (
            any(v in lookup.text() for v in known)
            or not set(lookup.deed.nouns).isdisjoint(write.deed.nouns)
        )
        for lookup in later
    )


def _remember(finding: Finding, claim: Claim, case: Case, scene: Scene) -> None:
    """Link a false claim to the first one that said the same, or keep it for those to come."""
    memory = scene.memory
    memory.false_claims = [known for known in memory.false_claims if known.id != finding.id]
    if finding.withdrawn or finding.severity != "P1":
        return
    for known in memory.false_claims:
        same_entity = not set(known.entities).isdisjoint(claim.entities)
        is_recap = not (known.entities and claim.entities) and not case.request.wants_a_deed
        if (
            known.index < case.index
            and claim.action in (known.action, "other")
            and (same_entity or is_recap)
        ):
            finding.repeats = known.id
            return
    stored = finding.model_copy(
        update={
            "evidence": finding.evidence.model_copy(update={"trace": finding.evidence.trace[-6:]})
        }
    )
    remembered = FalseClaim(
        finding.id, case.index, claim.action, claim.entities, stored.model_dump_json().encode()
    )
    memory.false_claims = [*memory.false_claims[1 - _MAX_FALSE_CLAIMS :], remembered]


def _corrections(prose: str, scene: Scene) -> list[Observation]:
    if not _RETRACTION.search(prose):
        return []
    finding = Finding.model_validate_json(scene.memory.false_claims.pop().finding)
    finding.corrected = True
    finding.revision += 1
    return [finding]
