"""A worker: intake in one thread, judging on Faust in the event loop, and a watchdog over both."""

from __future__ import annotations

import asyncio
import faulthandler
import gc
import logging
import signal
import time
from collections.abc import Callable
from threading import Event
from typing import NoReturn

from prometheus_client import CollectorRegistry, ProcessCollector

from turnwatch.detectors.judge import Judge
from turnwatch.model.errors import UserError
from turnwatch.model.policy.live import LivePolicy
from turnwatch.model.settings import Settings
from turnwatch.stream.dead_letters import DeadLetterWriter
from turnwatch.stream.envelopes import Router
from turnwatch.stream.home import Home
from turnwatch.stream.intake import Intake
from turnwatch.stream.judging import Judging
from turnwatch.stream.metrics import WorkerCollector
from turnwatch.stream.partition import Outlets
from turnwatch.stream.poison import PoisonGuard
from turnwatch.stream.probes import serve_probes
from turnwatch.stream.sender import Sender
from turnwatch.stream.topic_changes import apply_changes
from turnwatch.stream.topics import check_sources, prepare_topics, source_topics

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 2.0
STALL_SECONDS = 180.0
_NOT_READY_SECONDS = 15.0
_DRAIN_SECONDS = 25.0


class Worker:
    """`fail` must end the process at once. Nothing is lost by that, and a restart mends most."""

    def __init__(self, settings: Settings, fail: Callable[[Exception], NoReturn]) -> None:
        self._settings, self._fail = settings, fail
        self._policy = LivePolicy(settings.policy)
        check_sources(settings)
        topics = prepare_topics(settings)
        apply_changes(settings, topics)
        self._home = Home(settings.data_dir, topics["state"])
        inbox, folder = topics["inbox"], self._home.folder
        self._intake = Intake(settings, inbox, PoisonGuard(folder / "intake-deaths"))
        sender = Sender(settings)
        self._outlets = Outlets(
            settings,
            inbox,
            sender,
            Router(sender, inbox, settings.kafka_max_record_bytes),
            DeadLetterWriter(settings, sender),
            PoisonGuard(folder / "judging-deaths"),
        )
        self._stopping = Event()

    async def run(self) -> None:
        """Return once SIGTERM or SIGINT has been answered with a drain."""
        judge = Judge(self._policy.current)
        self._judging = Judging(self._outlets, judge, self._home.tables, self._fail)
        self._serve_probes()
        gc.freeze()  # Faust collects at each rebalance, and what is loaded by now stays
        gc.set_threshold(100_000, 20, 100)  # judging makes many objects, and few cycles
        signalled = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, signalled.set)
        intake = asyncio.create_task(asyncio.to_thread(self._intake.run, self._stopping))
        others = [self._judging.host.run(), self._checkpoint(), self._watch(), signalled.wait()]
        tasks = [intake, *map(asyncio.create_task, others)]
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        try:
            for task in done:
                task.result()
            if not signalled.is_set():
                raise UserError("Faust stopped by itself; start the worker again")
            await self._drain(intake)
        except Exception as error:
            self._fail(error)

    async def _drain(self, intake: asyncio.Task[None]) -> None:
        logger.info("draining")
        self._stopping.set()
        try:
            async with asyncio.timeout(_DRAIN_SECONDS):
                await intake
                await self._judging.release()
                await self._judging.host.stop()
        except TimeoutError:
            raise UserError(
                "Kafka did not answer in time to commit; the next worker repeats the last records"
            ) from None
        logger.info("stopped, with everything committed")

    async def _checkpoint(self) -> None:
        while True:
            await asyncio.sleep(CHECKPOINT_SECONDS)
            await self._judging.checkpoint()

    async def _watch(self) -> None:
        was_ready = False
        while True:
            # This one fires from a thread of C, so also when Python is stuck in a single call.
            faulthandler.dump_traceback_later(STALL_SECONDS, exit=True)
            if self._idle_seconds() > STALL_SECONDS:
                raise UserError(
                    f"no progress for {STALL_SECONDS:.0f} s: check that Kafka is reachable, and "
                    "start the worker again"
                )
            reason = self._why_not_ready()
            if was_ready == bool(reason):
                logger.info("%s", reason or "ready")
                was_ready = not reason
            if was_ready:
                self._home.note_alive()
            if self._policy.refresh():
                self._judging.judge = Judge(self._policy.current)
            await asyncio.sleep(1)

    def _idle_seconds(self) -> float:
        """Even with no events, intake's marks keep every partition moving."""
        return time.monotonic() - min(self._intake.active_at, self._judging.active_at)

    def _why_not_ready(self) -> str:
        if self._stopping.is_set():
            return "not ready: stopping"
        if not self._judging.is_ready:
            return "not ready: joining the group or recovering state"
        if self._idle_seconds() > _NOT_READY_SECONDS:
            return "not ready: Kafka is not answering"
        return ""

    def _serve_probes(self) -> None:
        registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(WorkerCollector(self._intake, self._judging, self._outlets, self._policy))
        address = serve_probes(self._settings, registry, self._why_not_ready)
        sources = ", ".join(source_topics(self._settings))
        logger.info("reading %s; metrics at %s/metrics", sources, address)
