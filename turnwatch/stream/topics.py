"""turnwatch's own topics: their names, their retention, and creating them."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    ConfigResource,
    NewTopic,
)

from turnwatch.model.errors import UserError, did_you_mean
from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.stream.clients import connect

logger = logging.getLogger(__name__)

Role = Literal["events", "outcomes", "inbox", "state", "observations", "dead-letters"]
ROLES: tuple[Role, ...] = get_args(Role)
# Partition N of each holds the same conversations.
_ALIGNED: tuple[Role, ...] = ("inbox", "state", "observations")
TOMBSTONE_SECONDS = 86400
_DAY_MS = 86_400_000


@dataclass(frozen=True)
class Topic:
    name: str
    id: str  # differs when a topic is deleted and made again, and its offsets start over
    partitions: int


def topic_name(settings: KafkaSettings, role: Role) -> str:
    return f"{settings.kafka_prefix}.{role}"


def source_topics(settings: KafkaSettings) -> list[str]:
    return list(dict.fromkeys([topic_name(settings, "events"), *settings.kafka_topics]))


def describe_topics(
    admin: AdminClient, names: Iterable[str], timeout: float = 10
) -> dict[str, Topic]:
    """Blocks for up to `timeout` seconds, and raises `KafkaException`."""
    asked = admin.describe_topics(TopicCollection(list(names)), request_timeout=timeout)
    found = {name: answer.result() for name, answer in asked.items()}
    return {name: Topic(name, str(t.topic_id), len(t.partitions)) for name, t in found.items()}


def prepare_topics(settings: KafkaSettings, roles: Iterable[Role] = ROLES) -> dict[Role, Topic]:
    """Create those that are missing. Raise `UserError` if that fails or the layout is wrong."""
    admin, cluster = connect(settings)
    names = {role: topic_name(settings, role) for role in roles}
    inbox = cluster.topics.get(topic_name(settings, "inbox"))
    partitions = len(inbox.partitions) if inbox and inbox.partitions else settings.kafka_partitions
    replicas = settings.kafka_replicas or min(3, len(cluster.brokers))
    missing = [
        NewTopic(
            name,
            num_partitions=1 if role in ("outcomes", "dead-letters") else partitions,
            replication_factor=replicas,
            config=topic_config(settings, role, replicas),
        )
        for role, name in names.items()
        if name not in cluster.topics
    ]
    if missing:
        _create(admin, missing)
    described = _wait_for(admin, list(names.values()))
    topics = {role: described[name] for role, name in names.items()}
    aligned = [topics[role] for role in _ALIGNED if role in topics]
    if len({topic.partitions for topic in aligned}) > 1:
        sizes = ", ".join(f"{topic.name} has {topic.partitions}" for topic in aligned)
        raise UserError(f"these topics need the same number of partitions, but {sizes}")
    _check_configs(admin, settings, names)
    return topics


def check_sources(settings: KafkaSettings) -> None:
    """Raise `UserError` for a mistyped topic, which would otherwise be watched in silence."""
    _, cluster = connect(settings)
    for name in settings.kafka_topics:
        if name == topic_name(settings, "events"):
            continue
        if name in (topic_name(settings, role) for role in ROLES):
            raise UserError(f"kafka_topics: {name} is one of turnwatch's internal topics")
        if name not in cluster.topics:
            hint = did_you_mean(name, cluster.topics)
            raise UserError(f"kafka_topics: {name} does not exist, or may not be read{hint}")


def _check_configs(admin: AdminClient, settings: KafkaSettings, names: dict[Role, str]) -> None:
    """A topic that someone else made could drop records, or refuse a large one for ever."""
    resources = {role: ConfigResource("topic", name) for role, name in names.items()}
    answers = admin.describe_configs(list(resources.values()), request_timeout=10)
    for role, resource in resources.items():
        if answers[resource].exception():  # the login need not have the right to look
            continue
        config = {key: entry.value for key, entry in answers[resource].result().items()}
        policy = topic_config(settings, role, 1)["cleanup.policy"]
        if config.get("cleanup.policy", policy) != policy:
            raise UserError(f"{names[role]} would lose records: set its cleanup.policy={policy}")
        limit = int(config.get("max.message.bytes") or settings.kafka_max_record_bytes)
        if limit < settings.kafka_max_record_bytes:
            raise UserError(
                f"{names[role]} takes records of up to {limit} bytes: raise its max.message.bytes "
                f"to {settings.kafka_max_record_bytes}, or lower kafka_max_record_bytes"
            )


def topic_config(settings: KafkaSettings, role: Role, replicas: int) -> dict[str, str]:
    retention_ms = int(settings.kafka_retention.total_seconds() * 1000)
    config: dict[str, object] = {
        "max.message.bytes": settings.kafka_max_record_bytes,
        "min.insync.replicas": max(1, min(2, replicas - 1)),
        # Kafka deletes and compacts only closed segments, and by default closes one a week.
        "segment.ms": min(retention_ms, _DAY_MS // 6),
    }
    if role == "state":
        config["cleanup.policy"] = "compact"
        config["max.compaction.lag.ms"] = _DAY_MS
        config["delete.retention.ms"] = TOMBSTONE_SECONDS * 1000
        config["segment.bytes"] = 64 * 2**20
    else:
        config["cleanup.policy"] = "delete"
        config["retention.ms"] = retention_ms
    return {key: str(value) for key, value in config.items()}


def _create(admin: AdminClient, topics: list[NewTopic]) -> None:
    answers = admin.create_topics(topics, request_timeout=60)
    refused = []
    for topic in topics:
        try:
            answers[topic.topic].result()
            logger.info("created the topic %s", topic.topic)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                refused.append((topic, error.args[0].str()))
    if refused:
        wanted = "".join(
            f"\n  {topic.topic}: partitions={topic.num_partitions} "
            + " ".join(f"{key}={value}" for key, value in (topic.config or {}).items())
            for topic, _ in refused
        )
        raise UserError(
            f"Kafka does not let turnwatch create its topics ({refused[0][1]}). "
            f"Allow it, or have these created:{wanted}"
        )


def _wait_for(admin: AdminClient, names: list[str]) -> dict[str, Topic]:
    """A topic that was just created takes a moment to reach every broker."""
    attempts = 50
    while True:
        try:
            return describe_topics(admin, names)
        except KafkaException as error:
            attempts -= 1
            if not attempts or error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                cause = error.args[0].str()
                raise UserError(f"cannot look up {', '.join(names)}: {cause}") from error
            time.sleep(0.2)
