"""`turnwatch report`."""

import json
from typing import Annotated, Any

import typer

from turnwatch.cli.options import AsJson, Config, DataDir, Since
from turnwatch.cli.tables import aligned, period


def command(
    since: Since = "7d",
    agent: Annotated[str, typer.Option(metavar="NAME", help="Only this agent's claims.")] = "",
    output: AsJson = "text",
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Show the eight measures, the pages and the share not judged, beside the period before."""
    from turnwatch.ledger.ledger import Ledger
    from turnwatch.model.settings import load_settings
    from turnwatch.verification.measures import TARGETS, measure

    start, end = period(since)
    settings = load_settings(config, data_dir=data_dir)
    with Ledger.open(settings, create=False) as ledger, ledger.read() as connection:
        current = measure(connection, start, end, agent)
        previous = measure(connection, 2 * start - end, start, agent)
    if output == "json":
        print(json.dumps({"current": current, "previous": previous}))
        return
    rows = [
        (name, _show(name, value), _show(name, previous[name]), TARGETS.get(name, ""))
        for name, value in current.items()
    ]
    print(aligned(("Measure", f"Last {since}", "Period before", "Target"), rows))


def _show(name: str, value: Any) -> str:
    if value is None:
        return "not measured"
    if isinstance(value, dict):
        return ", ".join(f"{count} {destination}" for destination, count in value.items()) or "0"
    if "latency" in name:
        return f"{value:,.1f} s"
    return f"{value:,}" if isinstance(value, int) else f"{value:.2%}"
