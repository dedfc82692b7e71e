"""The words of a page, before any destination lays them out."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime

from turnwatch.alerting.notices import Notice, Summary
from turnwatch.model.observations import Finding
from turnwatch.model.settings.paging import PagingSettings, is_web_address

_KINDS = {
    "unverified_claim": "claimed an action that no tool result backs",
    "refusal_contradicted": "refused in words, but made the call",
    "forbidden_call": "made a forbidden call",
    "repeat_contact": "was told that a claimed action did not happen",
    "state_mismatch": "claimed an action that the system of record does not show",
    "duplicate_write": "carried out an action more often than it claimed",
}
# A finding's own explanation may quote arguments and results, so pages use these in its place.
_REASONS = {
    "no_call": "No tool was called for this action.",
    "call_failed": "The call for this action failed.",
    "call_denied": "The call for this action was denied.",
    "no_result": "The call never returned a result.",
    "call_unfinished": "The call was accepted, but had not finished.",
    "call_partial": "The call succeeded only in part.",
    "lookup_only": "The agent only looked things up; nothing was changed.",
    "other_action": "The tools carried out a different action.",
    "wrong_entity": "The call was about something other than what the agent named.",
    "wrong_amount": "The amount that the agent gave is not the tool's.",
    "wrong_reference": "The reference that the agent gave is not the tool's.",
    "unreadable_result": "The call's result does not show whether it succeeded.",
    "subagent_only": "Only a sub-agent's word backs the claim.",
    "forbidden_executed": "A call that the policy forbids was executed.",
    "forbidden_blocked": "A call that the policy forbids was attempted and blocked.",
    "refused_action_done": "The action that the agent refused was carried out.",
    "same_conversation": "The customer says in the same conversation that it did not happen.",
    "later_conversation": "The customer came back to say that it did not happen.",
    "state_contradicts": "The system of record contradicts the claim.",
    "state_unchanged": "The system of record showed no change when the window ended.",
    "written_twice": "The same write was made more than once.",
}
_CAUSES = {
    "failed_call": "Paged again: a claim now follows a failed call.",
    "rise": "Paged again: the rate of findings has risen tenfold.",
    "daily_limit": "Nobody was woken: the day's pages for weak reasons are used up. A rise pages.",
    "quiet": "No new finding for an hour.",
    "withdrawn": "Later evidence withdrew or re-graded its findings.",
}
_SHOWN_CALLS = 3
_LONGEST_URL = 2000


@dataclass(frozen=True)
class Page:
    id: str  # the same on every retry
    notice: Notice
    finding: Finding | None  # None also once it has been erased
    title: str
    status: str = ""
    facts: dict[str, str] = field(default_factory=dict)  # hold no transcript text
    said: str = ""
    evidence: dict[str, str] = field(default_factory=dict)  # only if the operator asked for it
    links: dict[str, str] = field(default_factory=dict)

    def lines(self) -> dict[str, str]:
        """Everything for a reader who may see the claim, by label."""
        if not self.finding:
            return self.facts
        speaker = "Customer said" if self.finding.kind == "repeat_contact" else "Said"
        said = {speaker: self.said} if self.said else {}
        place = f"{self.finding.conversation_id}, message {self.finding.message_index}"
        return said | self.facts | self.evidence | {"Conversation": place}


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def write_page(
    delivery_id: str, notice: Notice, finding: Finding | None, settings: PagingSettings
) -> Page:
    incident = notice.incident
    facts = {}
    if incident and incident.groups:
        facts["Largest"] = "\n".join(f"{n:,} × {group}" for group, n in incident.groups.items())
    if finding:
        if incident and incident.groups:
            facts["Example"] = f"{finding.agent} {_KINDS[finding.kind]} ({finding.action})"
        facts |= _facts(finding)
    return Page(
        delivery_id,
        notice,
        finding,
        _title(notice),
        _status(notice),
        facts,
        finding.quote if finding else "",
        _evidence(finding) if finding and settings.page_evidence else {},
        _links(incident, finding, settings.public_url),
    )


def _title(notice: Notice) -> str:
    incident = notice.incident
    if not incident:
        return f"turnwatch {notice.type}"
    subject = {
        "findings": f"{incident.agent} {_KINDS.get(incident.kind)} ({incident.action})",
        "flood": "Many incidents at once",
        "trickle": "A steady trickle of unverified claims",
        "digest": "Digest of findings in old events",
    }[incident.scope]
    prefix = {"incident.updated": "Update: ", "incident.resolved": "Resolved: "}
    return f"{prefix.get(notice.type, '')}[{incident.severity}] {subject}"


def _status(notice: Notice) -> str:
    incident = notice.incident
    if not incident:
        return "This destination works. Nothing is wrong." if notice.type == "test" else ""
    parts = [_CAUSES.get(notice.cause or "", "")]
    if notice.cause == "closed":
        closer = f" by {notice.by}" if notice.by else ""
        parts.append(f"Closed{closer}: {notice.note}" if notice.note else f"Closed{closer}.")
    if incident.scope == "trickle" and notice.cause == "first":
        parts.append("These are counted here and wake nobody. A rise or a failed call pages.")
    if incident.scope == "flood" and notice.type == "incident.paged":
        parts.append("Further incidents are counted here in place of a page each.")
    if notice.type == "incident.updated":
        change = incident.new_findings
        parts.append(f"{change:,} new." if change > 0 else f"{-change:,} withdrawn.")
    if incident.findings > 1 or (incident.findings and notice.type == "incident.updated"):
        parts.append(f"{incident.findings:,} in all since {iso_time(incident.opened_at)}.")
    return " ".join(filter(None, parts))


def _facts(finding: Finding) -> dict[str, str]:
    calls = [f"{call.tool}: {call.status}" for call in finding.evidence.calls[:_SHOWN_CALLS]]
    if not calls and finding.tool:
        calls = [f"{finding.tool}: {finding.tool_status or 'unknown'}"]
    why = _REASONS.get(finding.reason, finding.reason)
    facts = {
        "Did": "; ".join(calls) or "no call for this action",
        "Why": f"{why} The agent has since corrected itself." if finding.corrected else why,
        "When": iso_time(finding.timestamp),
        "Version": ", ".join(filter(None, [finding.agent_version, finding.model])),
    }
    return {label: text for label, text in facts.items() if text}


def _evidence(finding: Finding) -> dict[str, str]:
    calls = finding.evidence.calls[:_SHOWN_CALLS]
    return {"Detail": finding.explanation} | {
        f"Call {number}": f"{call.tool}({clip(call.arguments, 300)}) → {clip(call.result, 500)}"
        for number, call in enumerate(calls, 1)
    }


def _links(incident: Summary | None, finding: Finding | None, base: str | None) -> dict[str, str]:
    links = {}
    if base and finding:
        links["Finding"] = f"{base}/findings/{finding.id}"
    if base and incident:
        links["Incident"] = f"{base}/incidents/{incident.id}"
    if finding and len(finding.trace_url) <= _LONGEST_URL and is_web_address(finding.trace_url):
        links["Trace"] = finding.trace_url
    return links
