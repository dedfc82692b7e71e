"""The metrics that follow from the ledger's observations."""

from turnwatch.model.metrics import Metric

_BY_ACTION = ("agent", "action")
_SEVERITIES = {
    "unverified_claim": ("P1", "P3"),
    "refusal_contradicted": ("P1", "P2"),
    "forbidden_call": ("P2",),
    "repeat_contact": ("P3",),
    "state_mismatch": ("P1",),
    "duplicate_write": ("P2",),
}

CLAIMS = Metric(
    "turnwatch_claims_total",
    "Claims, by the verdict that each was first recorded with.",
    (*_BY_ACTION, "verdict"),
    zeros=[{"verdict": v} for v in ("backed", "unbacked", "doubtful", "cannot_judge", "silenced")],
)
CRITICAL_CLAIMS = Metric(
    "turnwatch_critical_claims_total",
    "Claims of a critical action, by whether the agent read the result back first.",
    (*_BY_ACTION, "read_back"),
    zeros=[{"read_back": "true"}, {"read_back": "false"}],
)
FINDINGS = Metric(
    "turnwatch_findings_total",
    "Findings, by the severity that each was first recorded with.",
    (*_BY_ACTION, "kind", "severity"),
    zeros=[{"kind": kind, "severity": s} for kind, known in _SEVERITIES.items() for s in known],
)
FINDINGS_WITHDRAWN = Metric(
    "turnwatch_findings_withdrawn_total",
    "Findings that later evidence overturned.",
    FINDINGS.labels,
    zeros=[{"kind": "unverified_claim", "severity": "P1"}],
)
FINDING_REASONS = Metric(
    "turnwatch_finding_reasons_total",
    "Findings, by reason and by the tool that they rest on.",
    (*_BY_ACTION, "reason", "tool"),
    zeros=[],
)
RECEIPTS = Metric(
    "turnwatch_receipts_total",
    "Calls that changed something and succeeded, whether or not they were claimed.",
    (*_BY_ACTION, "tool"),
    zeros=[{"tool": "other"}],
)
COMPLAINTS = Metric(
    "turnwatch_complaints_total", "Complaints, whether or not a claim matches.", ("agent",)
)
CLAIMS_COMPLAINED_OF = Metric(
    "turnwatch_claims_complained_of_total", "Claims followed by any complaint.", _BY_ACTION
)
CLAIMS_WITH_REPEAT_CONTACT = Metric(
    "turnwatch_claims_with_repeat_contact_total",
    "Claims followed by a complaint in a later conversation.",
    _BY_ACTION,
)
UNCHECKED_TEXTS = Metric(
    "turnwatch_unchecked_texts_total",
    "Assistant texts that the detectors cannot read.",
    ("agent", "reason"),
    zeros=[{"reason": "language"}, {"reason": "length"}],
)

LEDGER_METRICS = (
    CLAIMS,
    CRITICAL_CLAIMS,
    FINDINGS,
    FINDINGS_WITHDRAWN,
    FINDING_REASONS,
    RECEIPTS,
    COMPLAINTS,
    CLAIMS_COMPLAINED_OF,
    CLAIMS_WITH_REPEAT_CONTACT,
    UNCHECKED_TEXTS,
)
