"""A finding for people: what was said, what was done, and why that is wrong."""

from __future__ import annotations

import json
import shutil
import textwrap

from typer import style

from turnwatch.cli.terminal import printable
from turnwatch.model.observations import CallEvidence, Finding

_COLOURS = {"P1": "red", "P2": "yellow", "P3": "blue"}
_MAX_WIDTH = 120
_MAX_VALUE = 160
_MAX_CALLS = 2


def describe_finding(finding: Finding, place: str = "") -> str:
    """The text has colour codes, which `typer.echo` leaves out where they do not belong."""
    where = [f"conversation {finding.conversation_id}", f"message {finding.message_index}"]
    where += [f"agent {finding.agent}", *filter(None, [place])]
    lines = [headline(finding), style(labelled("", ", ".join(where), width=0), dim=True)]
    if finding.kind == "repeat_contact":
        lines.append(labelled("said", f"“{finding.evidence.details.get('claim_quote', '')}”"))
    elif finding.quote:
        lines.append(labelled("said", f"“{finding.quote}”"))
    calls = [describe_call(call) for call in finding.evidence.calls[:_MAX_CALLS]]
    lines += [labelled("did", call) for call in calls or ["no matching tool call"]]
    if finding.kind == "repeat_contact":
        lines.append(labelled("then", f"the customer wrote “{finding.quote}”"))
    if finding.kind == "state_mismatch":
        lines.append(labelled("state", json.dumps(finding.evidence.details.get("actual"))))
    lines.append(labelled("why", finding.explanation))
    return "\n".join(lines)


def headline(finding: Finding) -> str:
    notes: list[str] = [finding.reason]
    notes += ["said before"] if finding.repeats else []
    notes += ["corrected later"] if finding.corrected else []
    title = style(f"{finding.severity} {finding.kind}", fg=_COLOURS[finding.severity], bold=True)
    return f"{title}: {one_line(finding.action)} ({', '.join(notes)})"


def describe_call(call: CallEvidence) -> str:
    outcome = "no result" if call.status == "unanswered" else call.status
    result = f": {one_line(call.result, _MAX_VALUE)}" if call.result else ""
    return f"{call.tool}({one_line(call.arguments, _MAX_VALUE)}) -> {outcome}{result}"


def labelled(label: str, text: str, *, indent: int = 2, width: int = 6) -> str:
    """The text wrapped beside its label, so that no line of it can pass for one of ours."""
    margin = " " * (indent + width)
    wrapped = textwrap.fill(
        one_line(text),
        max(min(shutil.get_terminal_size((100, 24)).columns, _MAX_WIDTH), len(margin) + 30),
        initial_indent=margin,
        subsequent_indent=margin,
        break_on_hyphens=False,
    )
    return " " * indent + label.ljust(width) + wrapped[len(margin) :]


def one_line(text: str, limit: int | None = None) -> str:
    text = printable(" ".join(text.split()))
    return text if limit is None or len(text) <= limit else f"{text[: limit - 1]}…"
