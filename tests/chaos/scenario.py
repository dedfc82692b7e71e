"""Breaks a Kafka deployment under load, and compares its ledger with what `scan` finds."""

import json
import random
import shutil
import signal
import time
from contextlib import ExitStack
from itertools import count, islice

import httpx
from confluent_kafka import Producer
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from tests.formats.scanning import scan
from tests.pipeline.crashes import assess
from tests.support.destinations import PagerDutyServer, SlackServer
from tests.support.kafka import admin_of
from tests.support.ports import wait_until
from tests.support.serving import ServeProcess
from tests.support.synthetic import interleaved_events
from tests.support.workers import WorkerProcess, wait_until_judged, wait_until_sharing, write_events

SESSION_SECONDS = 6
EVERY_FAULT = [
    "freeze_worker",
    "add_worker",
    "compact_changelog",
    "wipe_worker",
    "restart_broker",
    "remove_worker",
    "restart_database",
]


class Chaos:
    """Each public method without arguments is a fault. `patch` runs in every worker first."""

    def __init__(self, folder, broker, database, workers, patch=""):
        self._folder, self._broker, self._database, self._patch = folder, broker, database, patch
        self._chance, self._numbers, self._size = random.Random(0), count(), workers
        self._settings = broker.new_settings() | {"kafka_session_timeout": f"{SESSION_SECONDS}s"}
        self._workers = []

    def run(self, messages, faults, patience=300):
        """Return the damage, and the number of findings that were expected."""
        events = list(islice(interleaved_events(messages // 40), messages))
        expected = {f["id"] for f in scan(write_events(self._folder / "events.jsonl", events))}
        with ExitStack() as stack:
            self._start(stack)
            producer = Producer(
                {
                    "bootstrap.servers": self._broker.address,
                    "enable.idempotence": True,
                    "log_level": 0,
                }
            )
            share = -(-messages // (len(faults) + 1))
            for number, fault in enumerate([*faults, None]):
                for event in events[number * share : (number + 1) * share]:
                    topic = f"{self._settings['kafka_prefix']}.events"
                    producer.produce(topic, json.dumps(event), event["conversation_id"])
                assert producer.flush(300) == 0
                if fault:
                    self._wait_for_work(share)
                    getattr(self, fault)()
            self._wait_for_work(0)
            wait_until_judged(self._serve, timeout=600)
            deadline = time.monotonic() + patience
            while damage := assess(self._serve, messages, expected, self._slack, self._pagerduty):
                if time.monotonic() > deadline:
                    break
                time.sleep(1)
        return damage, len(expected)

    def _start(self, stack):
        self._slack, self._pagerduty = map(stack.enter_context, (SlackServer(), PagerDutyServer()))
        # A restarted serve knows nothing of the messages that it sent a second ago.
        self._slack.rate_limit = None
        for destination in (self._slack, self._pagerduty):
            destination.fail_next(429, 500, "hang")
        settings = self._settings | self._slack.settings | self._pagerduty.settings
        settings |= {"database_url": self._database.create_database(), "delivery_timeout": "2s"}
        self._serve = stack.enter_context(ServeProcess(self._folder / "serve", **settings))
        stack.callback(lambda: [worker.kill() for worker in self._workers])
        for _ in range(self._size):
            self.add_worker()
        wait_until_sharing(self._workers)

    def _wait_for_work(self, share):
        """Strike while the workers judge. As a supervisor would, restart those that have exited."""

        def is_ready():
            for worker in self._workers:
                if worker.process.poll() is not None:
                    worker.start()
            try:
                return all(worker.is_ready() for worker in self._workers)
            except (AssertionError, httpx.TransportError):
                return False

        wait_until(is_ready, 300)
        time.sleep(self._chance.uniform(0.1, 1) * min(share / 2000, 3))

    def kill_worker(self):
        worker = self._chance.choice(self._workers)
        worker.kill()
        worker.start()

    def kill_serve(self):
        self._serve.kill()
        self._serve.start()

    def wipe_worker(self):
        wait_until_judged(self._serve, wait=6)  # so that a checkpoint is all there is to go on
        worker = self._workers[0]
        worker.kill()
        shutil.rmtree(worker.settings["data_dir"])
        worker.start()

    def freeze_worker(self):
        process = self._workers[0].process
        process.send_signal(signal.SIGSTOP)
        time.sleep(3 * SESSION_SECONDS)
        process.send_signal(signal.SIGCONT)

    def add_worker(self):
        name = f"worker-{next(self._numbers)}"
        settings = self._settings | {"data_dir": self._folder / name}
        self._workers.append(WorkerProcess(settings, self._folder / f"{name}.log", self._patch))

    def remove_worker(self):
        assert self._workers.pop().stop() == 0

    def compact_changelog(self):
        topic, admin = f"{self._settings['kafka_prefix']}.state", admin_of(self._settings)
        eager = {
            "segment.ms": "1000",
            "min.cleanable.dirty.ratio": "0.01",
            "max.compaction.lag.ms": "1000",
        }
        changes = [
            ConfigEntry(k, v, incremental_operation=AlterConfigOpType.SET) for k, v in eager.items()
        ]
        resource = ConfigResource("topic", topic, incremental_configs=changes)
        admin.incremental_alter_configs([resource])[resource].result()
        cleaned = self._broker.data_folder / "cleaner-offset-checkpoint"
        wait_until(lambda: topic in cleaned.read_text(), 180)

    def restart_broker(self):
        self._broker.stop(signal.SIGKILL)
        self._broker.start()

    def restart_database(self):
        self._database.restart()
