"""Settings that were changed after turnwatch's topics were made."""

from __future__ import annotations

import logging
from collections.abc import Mapping

from confluent_kafka import KafkaException
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
)

from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.clients import client_config
from turnwatch.stream.topics import Role, Topic, topic_config

logger = logging.getLogger(__name__)


def apply_changes(settings: KafkaSettings, topics: Mapping[Role, Topic]) -> None:
    """Only what was set: a default must not undo what Kafka's own administrator chose."""
    inbox = topics["inbox"]
    if "kafka_partitions" in settings.model_fields_set and (
        inbox.partitions != settings.kafka_partitions
    ):
        logger.warning(
            "kafka_partitions=%d has no effect: %s keeps its %d, since a change would part "
            "conversations from their state",
            settings.kafka_partitions,
            inbox.name,
            inbox.partitions,
        )
    if "kafka_retention" in settings.model_fields_set:
        admin = AdminClient(client_config(settings))
        for role, topic in topics.items():
            config = topic_config(settings, role, 1)
            if "retention.ms" in config:
                wanted = {key: config[key] for key in ("retention.ms", "segment.ms")}
                _set_retention(admin, topic.name, wanted)


def _set_retention(admin: AdminClient, topic: str, wanted: dict[str, str]) -> None:
    change = " ".join(f"{key}={value}" for key, value in wanted.items())
    resource = ConfigResource("topic", topic)
    try:
        current = admin.describe_configs([resource], request_timeout=10)[resource].result()
        if current["retention.ms"].value == wanted["retention.ms"]:
            return
        for key, value in wanted.items():
            entry = ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET)
            resource.add_incremental_config(entry)
        admin.incremental_alter_configs([resource], request_timeout=10)[resource].result()
    except KafkaException as error:
        logger.error(
            "cannot apply kafka_retention to %s (%s). Allow DescribeConfigs and AlterConfigs on "
            "it, or have this set: %s",
            topic,
            error.args[0].str(),
            change,
        )
    else:
        logger.info("applied kafka_retention to %s: %s", topic, change)
