"""The summary of a scan, for programs and for people."""

from __future__ import annotations

from typing import Any

from msgspec.structs import asdict

from turnwatch.cli.finding_text import labelled
from turnwatch.pipeline.scan_results import ScanResults

_VERDICTS = {
    "backed": "backed",
    "unbacked": "unbacked",
    "doubtful": "doubtful",
    "silenced": "silenced",
    "cannot_judge": "not judged, since history is missing",
}
_UNCHECKED = {"language": "not in English", "length": "too long"}


def summarise(results: ScanResults) -> dict[str, Any]:
    claims, findings = results.tally("claim"), results.tally("finding")
    unchecked = results.tally("unchecked")
    return {
        **asdict(results.counts),
        "claims": sum(claims.values()),
        "findings": sum(findings.values()),
        "rejected": results.rejected(),
        "unchecked_texts": sum(unchecked.values()),
        **results.pages()._asdict(),
        "claims_by_verdict": claims,
        "findings_by_severity": findings,
        "checks_by_status": results.checks,
        "unchecked_by_reason": unchecked,
        "skipped_blocks": dict(sorted(results.skipped.items())),
    }


def describe_summary(summary: dict[str, Any]) -> str:
    read = [_count(summary[f"{name}s"], name) for name in ("conversation", "message", "tool_call")]
    would_send = _count(summary["pages"], "page")
    if summary["notices"]:
        would_send += f" and {_count(summary['notices'], 'Slack-only notice')}"
    lines = {
        "Read": f"{', '.join(read)} ({summary['failed_tool_results']:,} failed)",
        "Claims": _split(summary["claims_by_verdict"], _VERDICTS),
        "Findings": _split(summary["findings_by_severity"]),
        "Pages": f"live, this would have sent {would_send}",
    }
    if summary["checks_by_status"]:
        lines["State"] = _split(summary["checks_by_status"], noun="checked claim")
    if summary["unchecked_texts"]:
        lines["Not checked"] = _split(summary["unchecked_by_reason"], _UNCHECKED, "assistant text")
    if summary["skipped_blocks"]:
        lines["Skipped"] = _split(summary["skipped_blocks"], noun="unknown block")
    if summary["rejected"]:
        lines["Rejected"] = f"{_count(summary['rejected'], 'record')}, named on stderr"
    if summary["claims_by_verdict"].get("unbacked") and not summary["tool_calls"]:
        lines["Note"] = (
            "the input has no tool calls; if the agent has tools, log their messages too"
        )
    return "\n".join(labelled(label, text, indent=0, width=13) for label, text in lines.items())


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun.replace('_', ' ')}{'' if number == 1 else 's'}"


def _split(counts: dict[str, int], names: dict[str, str] | None = None, noun: str = "") -> str:
    if not counts:
        return "none"
    total = sum(counts.values())
    names = names or {key: key for key in counts}
    parts = ", ".join(f"{counts[key]:,} {name}" for key, name in names.items() if key in counts)
    return f"{_count(total, noun) if noun else f'{total:,}'}: {parts}"
