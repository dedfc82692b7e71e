"""Judging files from start to end. The results do not depend on the number of processes."""

from __future__ import annotations

import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from operator import methodcaller
from zlib import crc32

from turnwatch.detectors.judge import Judge
from turnwatch.engine.engine import routing_key
from turnwatch.formats.files import FileRecord, Rejection
from turnwatch.formats.records import RecordReader
from turnwatch.model.errors import InvalidInput, UserError
from turnwatch.model.policy import Policy
from turnwatch.model.settings import Settings
from turnwatch.model.spans import Span
from turnwatch.pipeline.scan_processes import OneShard, ShardProcesses
from turnwatch.pipeline.scan_results import ScanResults
from turnwatch.pipeline.scan_routing import KeyFinder
from turnwatch.pipeline.scan_shard import Harvest, Shard, Task, arrival

_BATCH_BYTES = 512 * 1024
_BATCH_TASKS = 500

MakeJudge = Callable[[Policy], Judge]


def _judge_without_traces(policy: Policy) -> Judge:
    return Judge(policy, trace_backed_claims=False)


@contextmanager
def scan(
    records: Iterable[FileRecord | Rejection],
    settings: Settings,
    policy: Policy,
    now: float,
    *,
    jobs: int = 1,
    make_judge: MakeJudge = _judge_without_traces,
) -> Iterator[ScanResults]:
    """Read all the records, and give results that last until the block ends.

    Raises `UserError` if there is nothing to read, or no room for the temporary files.
    """
    # The paging rules count by the minute, so records without a time all arrive within one.
    started = (now // 60 + 1) * 60
    try:
        with ScanResults(policy, started) as results:
            make_shard = partial(_make_shard, make_judge, policy, settings, started)
            with closing(_Dealer(results, settings, started, make_shard, jobs)) as dealer:
                for number, record in enumerate(records):
                    dealer.deal(number, record)
                dealer.finish()
            results.settle()
            if not results.rejected():
                _require_messages(results)
            yield results
    except sqlite3.OperationalError as error:
        raise UserError(
            f"the scan's temporary files cannot be written ({error}); "
            "set TMPDIR to a folder with more room"
        ) from error


def _require_messages(results: ScanResults) -> None:
    """With nothing to judge, "0 findings" would pass for good news."""
    counts = results.counts
    expected = "expected conversations as JSON or JSON Lines, or spans with their content"
    if not counts.messages:
        raise UserError(f"the input holds no messages; {expected}")
    if results.skipped and not counts.assistant_texts and not counts.tool_calls:
        kinds = ", ".join(sorted(results.skipped)[:5])
        raise UserError(
            f"the input holds no reply or call, only unknown types ({kinds}); {expected}"
        )


def _make_shard(make_judge: MakeJudge, policy: Policy, settings: Settings, started: float) -> Shard:
    return Shard(make_judge(policy), settings, started)


class _Dealer:
    """Hands each record, in order, to the shard that has its conversation."""

    def __init__(
        self,
        results: ScanResults,
        settings: Settings,
        started: float,
        make_shard: Callable[[], Shard],
        jobs: int,
    ) -> None:
        self._results = results
        self._started = started
        self._reader = RecordReader(settings)
        self._keys = KeyFinder(settings)
        self._batches: list[list[Task]] = [[] for _ in range(jobs)]
        self._batch_bytes = [0] * jobs
        self._traces: deque[Span] = deque()
        self._unfinished = False
        self._shards = (
            OneShard(make_shard(), self._collect)
            if jobs == 1
            else ShardProcesses(jobs, make_shard, self._collect)
        )

    def deal(self, number: int, record: FileRecord | Rejection) -> None:
        if isinstance(record, Rejection):
            self._results.add(Harvest(rejections=[(number, *record)]))
            return
        now = arrival(self._started, number)
        key = "" if self._shards.size == 1 else self._keys.find(record, now)
        if key is not None:
            self._queue(key, Task(number, record.place, record), len(record.payload))
            return
        try:
            items = self._reader.read(record.payload, arrival=now, fallback_id=record.fallback_id)
        except InvalidInput as error:
            self._results.add(Harvest(rejections=[(number, record.place, str(error))]))
            return
        for item in items:
            task = Task(number, record.place, item)
            self._queue(routing_key(item), task, len(record.payload) // len(items))

    def finish(self) -> None:
        """Every trace must reach its conversation before any conversation ends."""
        self._results.skipped += self._reader.skipped
        for step in ("finish_traces", "finish_conversations"):
            self._unfinished = True
            while self._unfinished:
                self._unfinished = False
                for shard in range(self._shards.size):
                    self._flush(shard)
                    self._shards.submit(shard, methodcaller(step))
                self._shards.drain()
                while self._traces:
                    trace = self._traces.popleft()
                    task = Task(*self._results.place_of(trace.trace_id), trace)
                    self._queue(routing_key(trace), task, 0)

    def close(self) -> None:
        self._shards.close()

    def _queue(self, key: str, task: Task, size: int) -> None:
        shard = crc32(key.encode(errors="replace")) % self._shards.size
        self._batches[shard].append(task)
        self._batch_bytes[shard] += size
        if self._batch_bytes[shard] >= _BATCH_BYTES or len(self._batches[shard]) >= _BATCH_TASKS:
            self._flush(shard)

    def _flush(self, shard: int) -> None:
        if batch := self._batches[shard]:
            self._batches[shard], self._batch_bytes[shard] = [], 0
            self._shards.submit(shard, methodcaller("read", batch))

    def _collect(self, harvest: Harvest) -> None:
        self._results.add(harvest)
        self._unfinished |= harvest.unfinished
        self._traces += harvest.forwarded
