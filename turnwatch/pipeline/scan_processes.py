"""Spreading a scan over processes, each with the conversations that hash to it."""

from __future__ import annotations

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from operator import methodcaller
from typing import cast

from turnwatch.model.errors import UserError
from turnwatch.pipeline.scan_shard import Harvest, Shard

Order = methodcaller  # of a `Shard` method that returns a `Harvest`

# Enough to even out shards whose work comes in bursts.
_BACKLOG = 8


class OneShard:
    """The same interface without processes."""

    size = 1

    def __init__(self, shard: Shard, collect: Callable[[Harvest], None]) -> None:
        self._shard = shard
        self._collect = collect

    def submit(self, _number: int, order: Order) -> None:
        self._collect(order(self._shard))

    def drain(self) -> None:
        pass

    def close(self) -> None:
        self._shard.close()


class ShardProcesses:
    """A process has one order at a time, so neither end ever writes to a pipe that is not read."""

    def __init__(
        self, size: int, make_shard: Callable[[], Shard], collect: Callable[[Harvest], None]
    ) -> None:
        self.size = size
        self._collect = collect
        self._pipes: list[Connection] = []
        self._processes = []
        for _ in range(size):
            ours, theirs = multiprocessing.Pipe()
            self._pipes.append(ours)
            process = multiprocessing.Process(
                target=_work, args=(theirs, self._pipes, make_shard), daemon=True
            )
            process.start()
            theirs.close()
            self._processes.append(process)
        self._backlogs: dict[Connection, deque[Order]] = {pipe: deque() for pipe in self._pipes}
        self._busy: set[Connection] = set()

    def submit(self, number: int, order: Order) -> None:
        backlog = self._backlogs[self._pipes[number]]
        backlog.append(order)
        self._exchange(timeout=0)
        while len(backlog) > _BACKLOG:
            self._exchange(timeout=None)

    def drain(self) -> None:
        while self._busy:
            self._exchange(timeout=None)

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.join()
        for pipe in self._pipes:
            pipe.close()

    def _exchange(self, timeout: float | None) -> None:
        try:
            done = cast("list[Connection]", wait(self._busy, timeout))
            harvests = [pipe.recv() for pipe in done]
            self._busy.difference_update(done)
            for pipe, backlog in self._backlogs.items():
                if backlog and pipe not in self._busy:
                    pipe.send(backlog.popleft())
                    self._busy.add(pipe)
        except (EOFError, ConnectionError):
            raise UserError(
                "a scan process ended early, perhaps for lack of memory; try a lower --jobs"
            ) from None
        for harvest in harvests:
            if isinstance(harvest, Exception):
                raise harvest
            self._collect(harvest)


def _work(
    pipe: Connection, inherited: Sequence[Connection], make_shard: Callable[[], Shard]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # While a copy of the parent's end is open, the parent's death would go unnoticed.
    for other in inherited:
        other.close()
    shard = make_shard()
    with suppress(EOFError, ConnectionError):
        while True:
            order = pipe.recv()
            try:
                answer = order(shard)
            except Exception as error:
                answer = error
            pipe.send(answer)
