"""`turnwatch replay`."""

import json
from collections import deque
from pathlib import Path
from typing import Annotated

import typer

from turnwatch.cli.options import AsJson, Config, DataDir, Since
from turnwatch.cli.tables import aligned, period

_CHANGES_SHOWN = 30
_WHY_NOT = {
    "text_expired": "their text has expired",
    "history_gap": "part of their conversation never arrived",
    "trace_incomplete": "their stored trace does not give the verdict that they had",
}


def command(
    policy: Annotated[Path, typer.Option(metavar="NEW", help="The policy to try.")],
    current: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The policy in force, if not the setting.")
    ] = None,
    since: Since = "7d",
    output: AsJson = "text",
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Judge stored claims again under another policy. Nothing is stored, and nobody is paged."""
    from turnwatch.ledger.ledger import Ledger
    from turnwatch.model.policy import load_policy
    from turnwatch.model.settings import load_settings
    from turnwatch.pipeline.replay import Replay, replay

    settings = load_settings(config, policy=current, data_dir=data_dir)
    new, old, report = load_policy(policy), load_policy(settings.policy), Replay(*period(since))
    with Ledger.open(settings, create=False) as ledger:
        deque(replay(ledger, new, report, old), maxlen=0)
    if output == "json":
        print(json.dumps(report.summary() | {"changes": [c._asdict() for c in report.changes]}))
        return
    if shown := report.changes[:_CHANGES_SHOWN]:
        rows = ((c.before, c.after, c.agent, c.conversation_id, c.quote[:70]) for c in shown)
        print(aligned(("Was", "Would be", "Agent", "Conversation", "Claim"), rows) + "\n")
    print(f"Would change: {report.changed:,}. Unchanged: {report.unchanged:,}.")
    for move, count in report.moves.most_common():
        print(f"  {count:,} {move}")
    for cause, count in report.not_rejudged.items():
        print(f"Not judged again: {count:,}, since {_WHY_NOT[cause]}.")
