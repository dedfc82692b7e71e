"""`make chaos`: 200,000 messages through Kafka, and then through embedded `serve`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.chaos.scenario import EVERY_FAULT, Chaos
from tests.pipeline import crashes
from tests.support.kafka import Broker
from tests.support.ledgers import PostgresCluster

MESSAGES = 200_000
KILLS = ("kill_worker", "kill_serve", "kill_worker")

faults = [step for fault in EVERY_FAULT for step in (*KILLS, fault)]
with TemporaryDirectory() as folder, Broker(Path(folder)) as broker, PostgresCluster() as database:
    damage, findings = Chaos(Path(folder), broker, database, workers=3).run(MESSAGES, faults)
print(
    f"Kafka: {MESSAGES:,} messages, {len(KILLS) * len(EVERY_FAULT)} kills, {', '.join(EVERY_FAULT)}"
)
print(f"{findings:,} findings expected; {damage}\nEmbedded:", flush=True)
sys.exit(crashes.main(["--postgresql"]) or bool(damage))
