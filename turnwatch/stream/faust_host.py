"""All that reaches into Faust, which gives group membership, the table and its recovery.

Faust is trusted with nothing that could lose an event: it acknowledges nothing and writes nothing.
The private names used here are why faust-streaming and aiokafka are pinned.
"""

from __future__ import annotations

import asyncio
import logging
import shutil
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import faust
from aiokafka.consumer.fetcher import PartitionRecords  # type: ignore[import-untyped]
from aiokafka.errors import KafkaError  # type: ignore[import-untyped]
from aiokafka.structs import TopicPartition  # type: ignore[import-untyped]
from faust.transport.drivers.aiokafka import AIOKafkaConsumerThread
from faust.types import TP
from rocksdict import WriteBatch

from turnwatch.model.errors import UserError
from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.checkpoints import Rows
from turnwatch.stream.clients import tls_context
from turnwatch.stream.topics import topic_name

_ROCKSDB_OPTIONS = {
    # Faust's defaults allow each partition more than 2 GB.
    "write_buffer_size": 8 * 2**20,
    "block_cache_size": 4 * 2**20,
    "max_open_files": 64,
    "bloom_filter_size": 10,
}


class Owner(Protocol):
    async def claim(self, partitions: set[int]) -> None:
        """Called before the state of these partitions is recovered."""

    async def release(self) -> None:
        """Called before every rebalance. Any partition may move."""

    async def receive(self, partition: int, offset: int, record: bytes) -> None:
        """Around a rebalance, records can repeat or be left out."""


def _mend_drivers() -> None:
    create = AIOKafkaConsumerThread._create_worker_consumer
    is_abort = PartitionRecords._contains_abort_marker

    def create_consumer(self: Any, transport: Any) -> Any:
        consumer = create(self, transport)
        # Faust reads aborted writes unless it runs the transactions itself.
        consumer._isolation_level = "read_committed"
        consumer._fetch_max_wait_ms = 200
        return consumer

    def contains_abort_marker(self: Any, batch: Any) -> bool:
        try:
            return bool(is_abort(self, batch))
        except KafkaError:  # compaction can leave a control batch empty
            return False

    AIOKafkaConsumerThread._create_worker_consumer = create_consumer  # type: ignore[method-assign]
    PartitionRecords._contains_abort_marker = contains_abort_marker


def _new_app(settings: KafkaSettings, folder: Path) -> Any:
    context = tls_context(settings)
    credentials: Any = context and faust.SSLCredentials(context)
    if settings.kafka_password:
        credentials = faust.SASLCredentials(
            username=settings.kafka_username,
            password=settings.kafka_password.get_secret_value(),
            mechanism=settings.kafka_sasl_mechanism,
            ssl_context=context,
        )
    app: Any = faust.App(
        f"{settings.kafka_prefix}.workers",
        broker=[f"kafka://{address}" for address in settings.kafka_brokers],
        broker_credentials=credentials,
        broker_session_timeout=settings.kafka_session_timeout.total_seconds(),
        broker_heartbeat_interval=1,
        broker_max_poll_records=256,
        store="rocksdb://",
        datadir=folder,
        stream_buffer_maxsize=128,
        stream_wait_empty=False,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )
    # Faust empties its queues whenever it resumes, also of rows that it will not fetch again.
    app.flow_control.clear = lambda: None
    return app


class FaustHost:
    """Make it inside the running event loop. `fail` must end the process."""

    def __init__(
        self, settings: KafkaSettings, folder: Path, owner: Owner, fail: Callable[[Exception], None]
    ) -> None:
        _mend_drivers()
        # They report every retry as an error. Their own debug level would write out records.
        is_debugging = logging.getLogger(__name__).isEnabledFor(logging.DEBUG)
        for name in ("faust", "mode", "aiokafka"):
            logging.getLogger(name).setLevel(logging.INFO if is_debugging else logging.CRITICAL)
        self._owner, self._fail = owner, fail
        self._inbox, self._state = topic_name(settings, "inbox"), topic_name(settings, "state")
        self._claimed: set[int] = set()
        self.recovered_at = 0.0  # when a row was last recovered, on the monotonic clock
        self._app = app = _new_app(settings, folder)
        raw = {
            "key_serializer": "raw",
            "value_serializer": "raw",
            "acks": False,
            "allow_empty": True,
        }
        self._table = app.Table(
            "state",
            changelog_topic=app.topic(self._state, **raw),
            key_type=bytes,
            value_type=bytes,
            options=dict(_ROCKSDB_OPTIONS),
        )
        self._store = self._table.data
        self._table.on_rebalance = self._on_rebalance
        self._table.apply_changelog_batch = self._apply_recovered
        # Given None, Faust goes on from an offset that it remembers, though the rows are gone.
        self._table.persisted_offset = lambda tp: self.saved_offset(tp.partition)
        self._table.on_recover(self._delete_unclaimed)
        app.on_partitions_revoked.connect(self._on_revoked)
        app.agent(app.topic(self._inbox, **raw), name="judge")(self._consume)

    async def run(self) -> None:
        """Return after `stop`, or raise what Faust crashed with."""
        await self._app.start()
        await self._app.wait_until_stopped()
        if self._app.crash_reason:
            raise self._app.crash_reason

    async def stop(self) -> None:
        await self._app.stop()

    def load(self, partition: int, key: bytes) -> bytes | None:
        try:
            row: bytes | None = self._store._db_for_partition(partition).get(key)
        except Exception as error:  # rocksdict has no class of its own
            raise UserError(f"cannot read the local state: {error}") from error
        return row

    def save(self, partition: int, rows: Rows, offset: int) -> None:
        """Store rows that the state topic holds up to `offset`."""
        batch = WriteBatch(raw_mode=True)
        for key, value in rows.items():
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        batch.put(self._store.offset_key, b"%d" % offset)
        try:
            self._store._db_for_partition(partition).write(batch)
        except Exception as error:
            raise UserError(f"cannot write the local state: {error}") from error

    def saved_offset(self, partition: int) -> int:
        return int(self.load(partition, self._store.offset_key) or -1)

    async def commit(self, offsets: dict[int, int]) -> None:
        """Only a hint of where to start, and for lag tools: the checkpoint has the real offset."""
        thread = self._app.consumer._thread
        wanted = {TopicPartition(self._inbox, number): at for number, at in offsets.items()}
        call = asyncio.run_coroutine_threadsafe(thread._consumer.commit(wanted), thread.thread_loop)
        with suppress(KafkaError, TimeoutError):
            await asyncio.wait_for(asyncio.wrap_future(call), 1)

    async def rewind(self, partition: int, offset: int) -> int:
        """Read on from `offset`, or from the oldest record if that is later. Return which."""
        place = TopicPartition(self._inbox, partition)
        with suppress(KafkaError, TimeoutError):
            offset = max(offset, (await self._app.consumer.earliest_offsets(place))[place])
            await self._app.consumer.seek_wait({place: offset})
        return offset

    async def _consume(self, stream: Any) -> None:
        async for event in stream.noack().events():
            message = event.message
            await self._guarded(
                self._owner.receive(message.partition, message.offset, message.value or b"")
            )

    async def _on_revoked(self, *_: Any, **__: Any) -> None:
        await self._guarded(self._owner.release())

    async def _on_rebalance(self, assigned: set[TP], *_: Any) -> None:
        self._claimed = {tp.partition for tp in assigned if tp.topic == self._inbox}
        await self._guarded(self._owner.claim(self._claimed))

    async def _guarded(self, step: Awaitable[None]) -> None:
        """Faust would log the error and carry on with the next record."""
        try:
            await step
        except Exception as error:
            self._fail(error)

    def _apply_recovered(self, events: Iterable[Any]) -> None:
        rows: dict[int, dict[bytes, bytes | None]] = {}
        offsets, kept = {}, self._claimed | self._store._dbs.keys()
        for event in events:
            message = event.message
            if message.partition not in kept:
                continue  # a straggler from before a rebalance must not begin a new database
            rows.setdefault(message.partition, {})[message.key] = message.value
            offsets[message.partition] = message.offset
            self.recovered_at = time.monotonic()
        try:
            for partition, offset in offsets.items():
                self.save(partition, rows[partition], offset)
        except UserError as error:
            self._fail(error)

    async def _delete_unclaimed(self) -> None:
        """Rows that another worker now keeps would never expire here."""
        for path in self._store.path.glob("state-*.db"):
            partition = int(path.stem.removeprefix("state-"))
            if partition not in self._claimed:
                if (database := self._store._dbs.pop(partition, None)) is not None:
                    database.close()
                # Half a database must not be taken for a whole one.
                trash = path.with_name("trash")
                shutil.rmtree(trash, ignore_errors=True)
                shutil.rmtree(path.rename(trash))
