"""Play months of traffic through embedded judging on a simulated clock, with default retention.

python -m benchmarks.serve_soak [--days 240] [--conversations-a-day 1000]
"""

import argparse
import json
import resource
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from prometheus_client import CollectorRegistry
from sqlalchemy import func, select

from tests.support.synthetic import conversations
from turnwatch.alerting.pager import Pager
from turnwatch.alerting.trend import DAY
from turnwatch.formats.records import RecordReader
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.retention import expire
from turnwatch.ledger.tables.schema import all_tables
from turnwatch.model.policy.live import LivePolicy
from turnwatch.model.settings import Settings
from turnwatch.pipeline.embedded import EmbeddedJudging
from turnwatch.pipeline.health import HealthMetrics
from turnwatch.pipeline.intake import Record
from turnwatch.pipeline.recorder import Recorder


class Size(NamedTuple):
    day: int
    rows: int
    ledger_bytes: int
    peak_memory_bytes: int


def soak(folder, days, conversations_a_day, step=1):
    """Yield the size after each `step` days. Every agent is in shadow mode."""
    (folder / "policy.yaml").write_text("agents: [{mode: shadow}]")
    settings, policy = Settings(data_dir=folder), LivePolicy(folder / "policy.yaml")
    reader, traffic, now = RecordReader(settings), conversations(), time.time()
    with Ledger.open(settings) as ledger:
        recorder = Recorder(ledger, lambda: policy.current, Pager(settings).route)
        health = HealthMetrics(CollectorRegistry())
        judging = EmbeddedJudging(recorder, settings, policy, health, lambda: now)
        for day in range(step, days + 1, step):
            for left in range(step * conversations_a_day, 0, -500):
                now += min(left, 500) * DAY / conversations_a_day
                payloads = [json.dumps(e).encode() for e in islice(traffic, min(left, 500))]
                judging.submit([Record(p, reader.read(p, arrival=now)) for p in payloads])
                judging.step()
            list(expire(ledger, settings, policy.current, now))
            yield measure(ledger, day)


def measure(ledger, day):
    with ledger.read() as connection:
        counts = (select(func.count()).select_from(table) for table in all_tables().sorted_tables)
        rows = sum(map(connection.scalar, counts))
        size = connection.exec_driver_sql(
            "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
        ).scalar()
    return Size(day, rows, size, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--days", type=int, default=240)
    parser.add_argument("--conversations-a-day", type=int, default=1000)
    options = parser.parse_args()
    print(f"{'day':>5}{'rows':>12}{'ledger MB':>12}{'peak RSS MB':>14}")
    with TemporaryDirectory() as folder:
        for day, rows, disk, memory in soak(Path(folder), **vars(options)):
            if day % 30 == 0:
                print(f"{day:5}{rows:12,}{disk / 1e6:12.0f}{memory / 1e6:14.0f}", flush=True)


if __name__ == "__main__":
    main()
