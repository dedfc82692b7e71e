"""`turnwatch reconcile`."""

import json
from collections import deque
from contextlib import closing
from typing import Annotated, Literal

import typer

from turnwatch.cli.options import Config, DataDir, PolicyFile, Since
from turnwatch.cli.tables import aligned, period


def command(
    since: Since = "1d",
    output: Annotated[
        Literal["text", "json", "csv"], typer.Option(help="CSV has one discrepancy a line.")
    ] = "text",
    policy: PolicyFile = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Read the state of recent claims again, and list the discrepancies. Nobody is paged."""
    from turnwatch.alerting.page import iso_time
    from turnwatch.ledger.ledger import Ledger
    from turnwatch.model.policy import load_policy
    from turnwatch.model.settings import load_settings
    from turnwatch.model.spreadsheets import csv_text
    from turnwatch.verification.reconciliation import Discrepancy, Reconciliation, reconcile
    from turnwatch.verification.verifiers import Verifiers

    settings = load_settings(config, policy=policy, data_dir=data_dir)
    rules = load_policy(settings.policy) if settings.policy else None
    report = Reconciliation(*period(since))
    if not rules:
        typer.echo(
            "These are the stored results. To read the state again, give --policy.", err=True
        )
    else:
        rules.require_variables()
    with Ledger.open(settings, create=False) as ledger, closing(Verifiers()) as verifiers:
        deque(reconcile(ledger, rules, verifiers, report), maxlen=0)
    found = [
        each._asdict() | {"timestamp": iso_time(each.timestamp)} for each in report.discrepancies
    ]
    groups = report.groups()
    if output == "json":
        print(json.dumps({"groups": groups, "discrepancies": found}))
    elif output == "csv":
        print(csv_text(Discrepancy._fields, (list(each.values()) for each in found)), end="")
    elif groups:
        print(aligned(list(groups[0]), (list(group.values()) for group in groups)))
        print(f"\nDiscrepancies in the last {since}: {len(found):,}. `--output csv` lists them.")
    else:
        print(f"In the last {since}, no claim was checked against state, and none lacks a receipt.")
