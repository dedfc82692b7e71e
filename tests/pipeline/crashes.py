"""Kill embedded `serve` under load, and compare what it then holds with what `scan` finds.

python -m tests.pipeline.crashes [--messages 200000] [--kills 20] [--postgresql]
"""

import argparse
import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import httpx
from msgspec.json import decode
from sqlalchemy import select

from tests.formats.scanning import scan
from tests.support.destinations import PagerDutyServer, SlackServer
from tests.support.ledgers import PostgresCluster
from tests.support.ports import wait_until
from tests.support.serving import ServeProcess
from tests.support.synthetic import interleaved_events
from turnwatch.alerting.incident import Incident
from turnwatch.ledger.tables.alerting import incidents

SENDERS = 4


@dataclass
class Damage:
    """Everything is 0 when nothing went wrong."""

    messages_not_judged_once: int
    findings_missing: int
    findings_extra: int
    pages_missing: int
    pages_extra: int

    def __bool__(self):
        return any(vars(self).values())


class Sender:
    """Sends a batch until it is acknowledged, and never after."""

    def __init__(self, url, events, batch, abandoned):
        self._url, self._events, self._batch, self._abandoned = url, events, batch, abandoned
        self.acknowledged = 0

    def run(self):
        with httpx.Client(base_url=self._url, timeout=120, trust_env=False) as client:
            while not self._abandoned.is_set() and (
                batch := self._events[self.acknowledged : self.acknowledged + self._batch]
            ):
                with suppress(httpx.TransportError):
                    response = client.post("/v1/events", json=batch)
                    assert response.status_code in (200, 503), response.text
                    if response.is_success:
                        self.acknowledged += len(batch)
                        continue
                time.sleep(0.05)


def crash_under_load(folder, messages, kills, *, patience=120, also=lambda: None, **options):
    """`also` is a further fault, between kills. `options` go to `ServeProcess`."""
    events = list(islice(interleaved_events(messages // 40), messages))
    events = [event | {"event_id": f"e-{number}"} for number, event in enumerate(events)]
    (folder / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    expected = {finding["id"] for finding in scan(folder / "events.jsonl")}
    with ExitStack() as stack:
        slack, pagerduty = map(stack.enter_context, (SlackServer(), PagerDutyServer()))
        # A restarted serve knows nothing of the messages that it sent a second ago.
        slack.rate_limit = None
        for destination, faults in ((slack, (429, "hang")), (pagerduty, ("hang", 500))):
            destination.fail_next(*faults)
        options |= slack.settings | pagerduty.settings | {"delivery_timeout": "2s"}
        served = stack.enter_context(ServeProcess(folder, **options))
        _send_and_kill(served, events, kills, also)
        deadline = time.monotonic() + patience
        while (damage := assess(served, len(events), expected, slack, pagerduty)) and (
            time.monotonic() < deadline
        ):
            time.sleep(0.3)
        return damage, len(expected), len(pagerduty.triggers)


def _send_and_kill(served, events, kills, also):
    shares, abandoned = [[] for _ in range(SENDERS)], Event()
    for event in events:
        shares[int(event["conversation_id"].rpartition("-")[2]) % SENDERS].append(event)
    senders = [Sender(served.url, share, len(events) // 400, abandoned) for share in shares]
    chance = random.Random(0)
    with ThreadPoolExecutor(SENDERS) as pool:
        runs = [pool.submit(sender.run) for sender in senders]

        def wait_for(share):
            def is_acknowledged():
                assert not [run.exception() for run in runs if run.done() and run.exception()]
                return sum(sender.acknowledged for sender in senders) >= share * len(events)

            wait_until(is_acknowledged, 600)

        try:
            for kill in range(kills):
                wait_for((kill + 0.3) / kills)
                also()
                wait_for((kill + chance.uniform(0.4, 0.6)) / kills)
                served.kill()
                served.start()
            wait_for(1)
        finally:
            abandoned.set()


def assess(served, sent, expected, slack, pagerduty):
    found = {finding.id for finding in served.findings()}
    with served.open_ledger() as ledger, ledger.read() as connection:
        opened = [decode(s, type=Incident) for s in connection.scalars(select(incidents.c.state))]
    owed = {
        f"turnwatch-{incident.id}-{page + 1}"
        for incident in opened
        if "pagerduty" in incident.told
        for page in range(incident.pages)
    }
    keys = {trigger["dedup_key"] for trigger in pagerduty.triggers}
    in_slack = json.dumps(slack.received)
    untold = [i for i in opened if "slack" in i.told and f"/incidents/{i.id}" not in in_slack]
    judged = int(served.metric("turnwatch_messages_total") or 0)
    return Damage(
        abs(sent - judged),
        len(expected - found),
        len(found - expected),
        len(owed - keys) + len(untold) + (not keys),
        len(keys - owed),
    )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--messages", type=int, default=200_000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--postgresql", action="store_true", help="and crash it between kills")
    given = parser.parse_args(arguments)
    with TemporaryDirectory() as folder, ExitStack() as stack:
        options = {}
        if given.postgresql:
            cluster = stack.enter_context(PostgresCluster())
            options = {"database_url": cluster.create_database(), "also": cluster.restart}
        damage, findings, triggers = crash_under_load(
            Path(folder), given.messages, given.kills, **options
        )
    print(f"{given.messages:,} messages, {given.kills} kills, {findings:,} findings expected")
    print(f"{triggers} PagerDuty triggers; {damage}")
    return int(bool(damage))


if __name__ == "__main__":
    sys.exit(main())
