"""Settings for Kafka and the worker."""

from __future__ import annotations

import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, FilePath, SecretStr, model_validator
from pydantic_settings import NoDecode

from turnwatch.model.configuration import Duration, Section


def _split(value: object) -> object:
    return re.findall(r"[^\s,\"']+", value.strip(" []")) if isinstance(value, str) else value


def _check_address(address: str) -> str:
    found = re.fullmatch(r"(\[[\da-fA-F:]+\]|[\w.-]+)(?::(\d{1,5}))?", address)
    if not found or int(found[2] or 0) > 65535:
        raise ValueError("write each broker as host:port, with no scheme")
    return f"{found[1]}:{found[2] or 9092}"


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z\d._-]{1,220}", name):
        raise ValueError("a topic's name holds only letters, digits, dots, dashes and underscores")
    return name


Address = Annotated[str, AfterValidator(_check_address)]
TopicName = Annotated[str, AfterValidator(_check_name)]


class KafkaSettings(Section):
    kafka_brokers: Annotated[list[Address], NoDecode, BeforeValidator(_split)] = Field(
        [], description="Brokers as `host:port`, separated by commas. With none, `serve` judges."
    )
    kafka_prefix: TopicName = Field(
        "turnwatch", description="Starts the name of each of turnwatch's own topics and groups."
    )
    kafka_topics: Annotated[list[TopicName], NoDecode, BeforeValidator(_split)] = Field(
        [],
        description="Your own topics of events or OTLP spans, separated by commas. Workers read "
        "them as well as `PREFIX.events`.",
    )
    kafka_start: Literal["earliest", "latest"] = Field(
        "earliest", description="Where workers start in one of `kafka_topics` that is new to them."
    )
    kafka_partitions: int = Field(
        12,
        ge=1,
        le=1024,
        description="Partitions of the topics that turnwatch creates, and so the most workers "
        "that can judge at once.",
    )
    kafka_replicas: int | None = Field(
        None, ge=1, description="Copies of each topic created. By default 3, or one a broker."
    )
    kafka_retention: Duration = Field(
        timedelta(days=7),
        ge=timedelta(hours=1),
        description="How long turnwatch's own topics keep a record. If set, it is applied to "
        "those that exist too.",
    )
    kafka_max_record_bytes: int = Field(
        34 * 2**20,
        ge=2**20,
        le=2**29,
        description="The largest record in turnwatch's own topics. Keep it above "
        "`max_event_bytes`, unless the cluster allows less.",
    )
    kafka_session_timeout: Duration = Field(
        timedelta(seconds=20),
        ge=timedelta(seconds=6),
        le=timedelta(seconds=60),
        description="How long a silent worker keeps its partitions.",
    )
    kafka_connect_timeout: Duration = Field(
        timedelta(seconds=15),
        ge=timedelta(seconds=1),
        description="How long a command waits for a broker when it starts or publishes.",
    )
    kafka_tls: bool | None = Field(
        None, description="Use TLS. By default it is on when a user name or a certificate is set."
    )
    kafka_ca_file: FilePath | None = Field(
        None, description="PEM certificates to trust in place of the system's."
    )
    kafka_certificate_file: FilePath | None = Field(
        None, description="One PEM file with the client's certificate and key, for mutual TLS."
    )
    kafka_username: str = Field("", description="The SASL user name.")
    kafka_password: SecretStr | None = Field(None, description="The SASL password.")
    kafka_sasl_mechanism: Annotated[
        Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"],
        BeforeValidator(lambda name: str(name).upper()),
    ] = Field("SCRAM-SHA-512", description="The SASL mechanism.")
    worker_host: str = Field(
        "127.0.0.1", description="Where a worker serves `/metrics`, `/healthz` and `/readyz`."
    )
    worker_port: int | None = Field(
        None, ge=0, le=65535, description="Their port. By default the first free one from 9464."
    )

    @model_validator(mode="after")
    def _check_credentials(self) -> Self:
        if bool(self.kafka_username) != bool(self.kafka_password):
            raise ValueError("set both kafka_username and kafka_password, or neither")
        return self

    @property
    def kafka_uses_tls(self) -> bool:
        implied = self.kafka_username or self.kafka_ca_file or self.kafka_certificate_file
        return bool(implied) if self.kafka_tls is None else self.kafka_tls
