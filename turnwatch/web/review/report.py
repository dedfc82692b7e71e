"""A scan's results as one self-contained HTML file."""

from __future__ import annotations

from collections import Counter
from heapq import nsmallest
from importlib.resources import files
from pathlib import Path

from turnwatch.model.errors import UserError
from turnwatch.pipeline.scan_results import ScanResults
from turnwatch.web.review.queries import summarise_claims
from turnwatch.web.review.rendering import templates

FINDINGS_SHOWN = 1000


def write_report(path: Path, results: ScanResults) -> None:
    by_time: Counter[tuple[float, str]] = Counter()
    by_action: Counter[tuple[str, str, str]] = Counter()
    for claim in results.claims():
        by_time[claim.timestamp // 3600 * 3600, claim.verdict] += 1
        by_action[claim.agent, claim.action, claim.verdict] += 1
    times = [at for at, _ in by_time] or [results.started]
    rows = [[(*key, count) for key, count in counts.items()] for counts in (by_time, by_action)]
    page = templates.get_template("report.html").render(
        style=files("turnwatch.web.review").joinpath("static/review.css").read_text("utf-8"),
        overview=summarise_claims(rows[0], rows[1], min(times), max(times)),
        counts=results.counts,
        total=sum(results.tally("finding").values()),
        unchecked=sum(results.tally("unchecked").values()),
        rejected=results.rejected(),
        findings=nsmallest(FINDINGS_SHOWN, results.findings(), key=lambda pair: pair[0].severity),
    )
    try:
        path.write_text(page, "utf-8", errors="replace")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
