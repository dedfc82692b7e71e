"""Checks a scan's claims against a file of outcomes. The end of the file ends every window."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sqlalchemy import select

from turnwatch.formats.splitting import Splitter
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.rows import standing_findings
from turnwatch.ledger.tables.verification import checks
from turnwatch.model.errors import InvalidInput, UserError
from turnwatch.model.outcomes import MAX_OUTCOME_BYTES, Outcome, read_outcome
from turnwatch.model.policy import Policy
from turnwatch.pipeline.recorder import Recorder
from turnwatch.pipeline.scan_results import ScanResults
from turnwatch.verification.checks import load_checks
from turnwatch.verification.settling import settle

_AT_ONCE = 2_000


def verify_scan(results: ScanResults, path: Path, policy: Policy) -> dict[str, int]:
    """Add the findings to the results, and return the number of checks by status."""
    # A scan asks no verifier, so the file speaks for every action.
    actions = [rule.model_copy(update={"verifier": ""}) for rule in policy.actions]
    policy, now = policy.model_copy(update={"actions": actions}), results.started
    statuses: Counter[str] = Counter()
    earliest = next(results.claims(), None)
    is_untimed = earliest is not None and earliest.timestamp >= now
    with Ledger.temporary() as ledger:
        recorder = Recorder(ledger, lambda: policy)
        claims, pushed = results.claims(), _read(path, results)
        while some_claims := list(islice(claims, _AT_ONCE)):
            recorder.record(some_claims, now)
        while some_outcomes := list(islice(pushed, _AT_ONCE)):
            for outcome in some_outcomes if is_untimed else ():
                # Claims without a time could be of any age, so only the outcomes' order counts.
                outcome.timestamp = now + outcome.timestamp / 1e6
            recorder.record_outcomes(some_outcomes, now)
        with ledger.begin() as connection:
            ids = iter(connection.scalars(select(checks.c.id)).all())
            while due := load_checks(ledger, connection, "id", islice(ids, _AT_ONCE)):
                feeds = {check.action: math.inf for check in due}
                settle(ledger, connection, due, policy, now, clock=math.inf, feeds=feeds)
                statuses.update(
                    f"{check.status} ({check.cause})"
                    if check.status == "unverifiable"
                    else check.status
                    for check in due
                )
            results.add_findings(standing_findings(connection))
    if (
        not statuses
        and results.tally("claim").get("backed")
        and not any(r.expected_state for r in actions)
    ):
        raise UserError("--outcomes needs an `expected_state` in the policy or in the events")
    return statuses


def _read(path: Path, results: ScanResults) -> Iterator[Outcome]:
    number = -1
    try:
        with path.open("rb") as file:
            for number, piece in enumerate(Splitter(file, MAX_OUTCOME_BYTES)):
                try:
                    if piece.fault:
                        raise InvalidInput(piece.fault)
                    # Outcomes without a time follow the transcripts, in the file's order.
                    yield read_outcome(piece.payload, results.started + 60 + number * 1e-6)
                except InvalidInput as error:
                    results.reject(f"{path}, line {piece.line}", str(error))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    if number < 0:
        results.reject(str(path), "it holds no outcomes; expected JSON or JSON Lines")
