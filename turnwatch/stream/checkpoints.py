"""Writes one partition's changed rows to the state topic, all or nothing, and only as its owner.

A conversation spans several rows, and a frozen worker can wake after its partition has moved on.
A Kafka transaction answers both: a torn write is aborted, and a new owner fences off the old.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from turnwatch.model.errors import UserError
from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.sender import Undelivered, new_producer, produce
from turnwatch.stream.wire import stamped

logger = logging.getLogger(__name__)

Rows = Mapping[bytes, bytes | None]
_FENCED = (KafkaError._FENCED, KafkaError.PRODUCER_FENCED, KafkaError.INVALID_PRODUCER_EPOCH)
_STEP_SECONDS = 30.0
_OPENING_KEY = b"!opened"
# The client reports only a timeout when the broker cannot create its transaction log.
_CANNOT_START = (
    "cannot start Kafka transactions (with fewer than three brokers, lower the broker's "
    "transaction.state.log.replication.factor and transaction.state.log.min.isr)"
)


class Fenced(Exception):
    """Another worker owns the partition now. Forget what was not yet written."""


class CheckpointWriter:
    """Every method blocks, through an outage too."""

    def __init__(self, settings: KafkaSettings, topic: str, partition: int) -> None:
        self._topic, self._partition = topic, partition
        self._producer = new_producer(
            settings, {"transactional.id": f"{topic}-{partition}", "linger.ms": 50}
        )

    def take_over(self, plain: Producer) -> int:
        """Abort what the last owner left open, and refuse whatever it writes from now on.

        Return the offset of a record that follows all its rows. Faust's recovery needs one too: it
        waits for the last offset, which it never sees if that is the end of a transaction.
        """
        # Without a connection, librdkafka looks for the coordinator only after a pause.
        with suppress(KafkaException):
            self._producer.list_topics(self._topic, _STEP_SECONDS)
        try:
            self._persist(self._producer.init_transactions, _CANNOT_START)
        except KafkaException as error:
            raise UserError(
                f"Kafka refuses transactions with the id {self._topic}-{self._partition}: "
                f"{error.args[0].str()}"
            ) from error
        opened: Future[int] = Future()
        self._send(plain, _OPENING_KEY, stamped(b""), opened)
        while not opened.done():
            plain.poll(0.01)
        return opened.result()

    def write(self, rows: Rows) -> int:
        """Return the offset of the last row. Raise `Fenced` or `Undelivered`."""
        *others, last = rows.items()
        written: Future[int] = Future()
        try:
            self._producer.begin_transaction()
            for key, value in others:
                produce(self._producer, self._topic, value, key=key, partition=self._partition)
            self._send(self._producer, *last, written)
            self._persist(self._producer.commit_transaction, "cannot commit a checkpoint")
        except (KafkaException, Undelivered) as failure:
            error = failure.error if isinstance(failure, Undelivered) else failure.args[0]
            if error.code() in _FENCED or self._was_fenced():
                raise Fenced from failure
            raise Undelivered(self._topic, error) from failure
        return written.result()

    def _send(self, producer: Producer, key: bytes, row: bytes | None, offset: Future[int]) -> None:
        def report(error: KafkaError | None, message: Message) -> None:
            if error:
                offset.set_exception(Undelivered(self._topic, error))
            else:
                offset.set_result(message.offset() or 0)

        produce(producer, self._topic, row, key=key, partition=self._partition, on_delivery=report)

    def _was_fenced(self) -> bool:
        """A write that was fenced half way fails with a vaguer error. Aborting tells which."""
        try:
            self._producer.abort_transaction(_STEP_SECONDS)
        except KafkaException as error:
            return error.args[0].code() in _FENCED
        return False

    def _persist(self, step: Callable[[float], None], trouble: str) -> None:
        while True:
            try:
                return step(_STEP_SECONDS)
            except KafkaException as error:
                if not error.args[0].retriable():
                    raise
                cause = error.args[0].str()
                logger.warning(
                    "partition %d %s, and tries again: %s", self._partition, trouble, cause
                )
