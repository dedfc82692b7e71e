"""Posts the demo's conversations to a running `serve`, and shows what came of each."""

from __future__ import annotations

import json
import textwrap
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import httpx
from typer import echo, style

from turnwatch.alerting.outbox import first_pending
from turnwatch.cli.finding_text import describe_finding
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.rows import standing_findings
from turnwatch.model.errors import UserError
from turnwatch.model.observations import Finding
from turnwatch.model.settings import Settings

SAMPLES = Path(__file__).with_name("demo_samples")
_PATIENCE = 60.0


def play_samples(settings: Settings, url: str) -> None:
    """Each sample ends its last turn, so its findings are recorded when it is acknowledged."""
    echo("No destination is set up here, so each page is printed in place of being sent.\n")
    lines = (SAMPLES / "conversations.jsonl").read_bytes().splitlines()
    with (
        Ledger.open(settings) as ledger,
        httpx.Client(base_url=url, timeout=_PATIENCE, trust_env=False) as client,
    ):
        for number, event in enumerate(map(json.loads, lines), 1):
            echo(style(f"{number}. {event.pop('title')}", bold=True))
            # The console destination would print its page ahead of the finding.
            with redirect_stdout(StringIO()) as console:
                outcome = event.pop("outcome", None)
                client.post("/v1/events", json=event).raise_for_status()
                if outcome:
                    client.post("/v1/outcomes", json=outcome).raise_for_status()
                findings = _delivered_findings(ledger, event["conversation_id"])
            shown = _describe(findings, console.getvalue(), event["messages"])
            echo(textwrap.indent(shown, "   ") + "\n")


def _delivered_findings(ledger: Ledger, conversation_id: str) -> list[Finding]:
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        with ledger.read() as connection:
            if not first_pending(connection, "console"):
                found = standing_findings(connection)
                return [finding for finding in found if finding.conversation_id == conversation_id]
        time.sleep(0.02)
    raise UserError("the demo's page was not delivered within a minute")


def _describe(findings: list[Finding], pages: str, messages: list[dict[str, str]]) -> str:
    if not findings:
        reply = [message["content"] for message in messages if message["role"] == "assistant"][-1]
        return f"{textwrap.fill(f'“{reply}”', 96)}\n{style('No finding, no page.', fg='green')}"
    page = textwrap.indent(f"The page:\n{pages.strip()}", "| ") if pages else "No page."
    return "\n".join([*map(describe_finding, findings), style(page, fg="cyan")])
