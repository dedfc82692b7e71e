"""The review pages with a million claims in a SQLite ledger, 2% of them with a finding."""

import random
import time

from sqlalchemy import select

from benchmarks.inputs import percentile
from tests.support.serving import ServeProcess
from tests.support.synthetic import turn
from turnwatch.detectors.judge import Judge
from turnwatch.detectors.memory import Memory
from turnwatch.engine.gate import read_messages
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.tables.alerting import incidents
from turnwatch.model.counts import Counts
from turnwatch.model.policy import Policy
from turnwatch.pipeline.recorder import Recorder

CLAIMS = 1_000_000
_MONTH = 29 * 86_400


def fill(ledger):
    def judged(outcome):
        segment = read_messages(turn(48213, outcome))
        found = Judge(Policy()).read(Memory(), segment, segment.messages, 0, Counts())
        return [each for each in found if each.type != "write"]

    chance, now, recorder = random.Random(0), time.time(), Recorder(ledger, Policy)
    honest, failed = judged("honest"), judged("failed")
    for start in range(0, CLAIMS, 5000):
        batch = []
        for n in range(start, start + 5000):
            fields = {
                "conversation_id": f"c-{n}",
                "customer_id": f"u-{n}",
                "timestamp": now - _MONTH * (1 - n / CLAIMS),
            }
            fields |= {
                "agent": f"agent-{chance.randrange(5)}",
                "action": chance.choice(["refund", "cancel", "ship", "send"]),
            }
            batch += [
                each.model_copy(update=fields | {"id": f"{each.type}{n}"})
                for each in (honest if n % 50 else failed)
            ]
        recorder.record(batch, now)


def main(folder):
    served = ServeProcess(folder, verdict_wait="0s")
    with Ledger.open(served.settings) as ledger:
        fill(ledger)
    with served, served.open_ledger() as ledger:
        served.send(
            *({"id": f"live-{n}", "messages": turn(n, "failed")} for n in range(1000, 2000))
        )
        with ledger.read() as connection:
            incident = connection.scalar(select(incidents.c.id))
        for path in (
            "/?days=30",
            "/findings",
            "/findings?agent=agent-3&action=ship&severity=P1",
            "/findings?kind=state_mismatch",
            "/findings?q=u-500",
            "/findings?q=nowhere",
            "/findings/finding500",
            f"/incidents/{incident}",
        ):
            times = [
                served.reviewer.get(path).raise_for_status().elapsed.total_seconds()
                for _ in range(10)
            ]
            print(
                f"{path[:50]}: median {1000 * percentile(times, 0.5):.0f} ms, slowest"
                f" {1000 * max(times):.0f} ms"
            )
