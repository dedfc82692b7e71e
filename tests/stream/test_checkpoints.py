from unittest.mock import Mock

import pytest
from confluent_kafka import KafkaError, KafkaException

from turnwatch.model.errors import UserError
from turnwatch.model.settings import Settings
from turnwatch.stream import checkpoints


def test_waiting_for_transactions_is_logged_with_its_likely_cause(monkeypatch, caplog):
    producer = Mock()
    producer.init_transactions.side_effect = [
        KafkaException(KafkaError(KafkaError._TIMED_OUT, "no coordinator", retriable=True)),
        KafkaException(KafkaError(KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED)),
    ]
    monkeypatch.setattr(checkpoints, "new_producer", lambda *_: producer)
    with pytest.raises(UserError, match="refuses transactions"):
        checkpoints.CheckpointWriter(Settings(), "state", 3).take_over(producer)
    [line] = caplog.messages
    assert "transaction.state.log.replication.factor" in line
    assert line.endswith("no coordinator")
