"""The partitions that a worker owns: taking them over, judging, and checkpoints.

Results go out at once. Every few seconds a checkpoint waits for their delivery and then saves the
rows with the inbox offset. After a crash, the envelopes since then are judged again, alike.
"""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from turnwatch.detectors.judge import Judge
from turnwatch.stream.checkpoints import CheckpointWriter, Fenced, Rows
from turnwatch.stream.faust_host import FaustHost
from turnwatch.stream.partition import Outlets, Partition
from turnwatch.stream.sender import new_producer
from turnwatch.stream.topics import topic_name

logger = logging.getLogger(__name__)
T = TypeVar("T")

_REWIND_SECONDS = 3.0
_WRITER_THREADS = 32


@dataclass
class _Owned:
    writer: CheckpointWriter
    opening_offset: int  # the state is whole once it is recovered up to here
    partition: Partition | None = None
    active_at: float = field(default_factory=time.monotonic)
    gap_since: float | None = None
    is_fenced: bool = False


class Judging:
    def __init__(
        self, outlets: Outlets, judge: Judge, folder: Path, fail: Callable[[Exception], None]
    ) -> None:
        self._outlets = outlets
        self._state = topic_name(outlets.settings, "state")
        self._opener = new_producer(outlets.settings, {"message.timeout.ms": 0})
        self._owned: dict[int, _Owned] = {}
        self._lock = asyncio.Lock()
        self._threads = ThreadPoolExecutor(_WRITER_THREADS, "checkpoint")
        self._released_at: float | None = time.monotonic()
        self.judge = judge
        self.host = FaustHost(outlets.settings, folder, self, fail)
        self.lost_envelopes = 0

    @property
    def partitions(self) -> list[Partition]:
        return [owned.partition for owned in list(self._owned.values()) if owned.partition]

    @property
    def is_ready(self) -> bool:
        return self._released_at is None and len(self.partitions) == len(self._owned)

    @property
    def active_at(self) -> float:
        """When the partition that has been silent longest last moved, on the monotonic clock."""
        times = [owned.active_at for owned in list(self._owned.values())]
        return max(
            self._released_at or min(times, default=time.monotonic()), self.host.recovered_at
        )

    async def claim(self, partitions: set[int]) -> None:
        async with self._lock:
            taken = await asyncio.gather(*(self._blocking(self._take_over, n) for n in partitions))
            self._owned, self._released_at = dict(zip(partitions, taken, strict=True)), None
        logger.info("owns the partitions %s", sorted(partitions))

    async def release(self) -> None:
        async with self._lock:
            await self._checkpoint(final=True)
            self._owned, self._released_at = {}, time.monotonic()

    async def receive(self, partition: int, offset: int, record: bytes) -> None:
        async with self._lock:
            owned = self._owned.get(partition)
            if not owned or not (opened := owned.partition or self._open(partition, owned)):
                return
            if offset > opened.progress.next_offset:
                await self._close_gap(partition, owned, opened)
            if offset == opened.progress.next_offset:
                opened.engine.judge = self.judge
                opened.process(record)
                owned.active_at, owned.gap_since = time.monotonic(), None

    async def checkpoint(self) -> None:
        async with self._lock:
            await self._checkpoint(final=False)

    def _take_over(self, number: int) -> _Owned:
        writer = CheckpointWriter(self._outlets.settings, self._state, number)
        return _Owned(writer, writer.take_over(self._opener))

    def _open(self, number: int, owned: _Owned) -> Partition | None:
        if not owned.is_fenced and self.host.saved_offset(number) >= owned.opening_offset:
            cache_size = max(1, self._outlets.settings.cached_conversations // len(self._owned))
            load = partial(self.host.load, number)
            owned.partition = Partition(number, load, self.judge, self._outlets, cache_size)
        return owned.partition

    async def _close_gap(self, number: int, owned: _Owned, partition: Partition) -> None:
        """Stray records from before a rebalance pass by themselves. A gap that lasts is real."""
        now = time.monotonic()
        owned.gap_since = owned.gap_since or now
        if now - owned.gap_since < _REWIND_SECONDS:
            return
        owned.gap_since = None
        oldest = await self.host.rewind(number, partition.progress.next_offset)
        if lost := oldest - partition.progress.next_offset:
            logger.error("%d records of inbox partition %d expired unread", lost, number)
            self.lost_envelopes += lost
            partition.progress.next_offset = oldest

    async def _checkpoint(self, *, final: bool) -> None:
        await self._blocking(self._outlets.sender.flush)
        offsets: dict[int, int] = {}

        async def save(number: int, owned: _Owned, partition: Partition, rows: Rows) -> None:
            try:
                self.host.save(number, rows, await self._blocking(owned.writer.write, rows))
                offsets[number] = partition.progress.next_offset
            except Fenced:
                logger.warning("another worker has taken partition %d over", number)
                owned.partition, owned.is_fenced = None, True

        await asyncio.gather(
            *(
                save(number, owned, owned.partition, rows)
                for number, owned in self._owned.items()
                if owned.partition and (rows := owned.partition.take_checkpoint(final=final))
            )
        )
        if offsets:
            await self.host.commit(offsets)

    async def _blocking(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)
