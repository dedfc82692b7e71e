"""The templates, which the served pages and a scan's report share."""

from __future__ import annotations

import json
from datetime import UTC, datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from turnwatch.model.observations import Finding, Line

VERDICTS = {
    "unbacked": "Unbacked",
    "doubtful": "Doubtful",
    "cannot_judge": "Not judged",
    "silenced": "Silenced",
    "backed": "Backed",
}
KINDS = {
    "unverified_claim": "Claim without a receipt",
    "refusal_contradicted": "Refused, yet did it",
    "forbidden_call": "Forbidden call",
    "repeat_contact": "Customer came back",
    "state_mismatch": "State does not match",
    "duplicate_write": "Done twice",
}


def _when(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%d %b %Y, %H:%M UTC")


def _around_quote(line: Line, finding: Finding) -> tuple[str, str, str]:
    """The text before the quote, the quote, and the text after it."""
    if line.index != finding.message_index or line.kind in ("call", "result"):
        return line.text, "", ""
    parts = line.text.partition(finding.quote) if finding.quote else ("", "", "")
    return parts if parts[1] else ("", line.text, "")


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


templates = Environment(
    loader=PackageLoader("turnwatch.web.review"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(VERDICTS=VERDICTS, KINDS=KINDS, around_quote=_around_quote)
templates.filters.update(when=_when, as_json=_as_json, grouped="{:,}".format)
