"""`turnwatch worker`."""

import os
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from turnwatch.cli.kafka_options import Brokers, Prefix
from turnwatch.cli.options import Config, PolicyFile
from turnwatch.model.errors import UserError


def command(
    kafka_brokers: Brokers = None,
    kafka_topics: Annotated[
        str | None,
        typer.Option(metavar="TOPICS", help="Your own topics of events or spans, with commas."),
    ] = None,
    kafka_start: Annotated[
        str | None,
        typer.Option(metavar="earliest|latest", help="Where to start in a topic that is new."),
    ] = None,
    kafka_prefix: Prefix = None,
    policy: PolicyFile = None,
    data_dir: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where local state is kept.")
    ] = None,
    worker_host: Annotated[
        str | None, typer.Option(metavar="HOST", help="Where /metrics and the probes listen.")
    ] = None,
    worker_port: Annotated[int | None, typer.Option(metavar="PORT", help="Their port.")] = None,
    config: Config = None,
) -> None:
    """Judge events from Kafka. Run as many as you need, and one `serve`."""
    import uvloop

    from turnwatch.cli.logs import configure_logging
    from turnwatch.model.settings import load_settings
    from turnwatch.stream.worker import Worker

    settings = load_settings(
        config,
        kafka_brokers=kafka_brokers,
        kafka_topics=kafka_topics,
        kafka_start=kafka_start,
        kafka_prefix=kafka_prefix,
        policy=policy,
        data_dir=data_dir,
        worker_host=worker_host,
        worker_port=worker_port,
    )
    configure_logging(settings)
    uvloop.new_event_loop().run_until_complete(Worker(settings, _fail).run())
    _exit(0)


def _fail(error: Exception) -> NoReturn:
    import logging

    logger = logging.getLogger("turnwatch.worker")
    if isinstance(error, UserError):
        logger.error("stopping: %s", error)
    else:
        logger.error("stopping after an unexpected error", exc_info=error)
    _exit(1)


def _exit(status: int) -> NoReturn:
    """An orderly exit would wait for threads that are blocked on Kafka."""
    sys.stderr.flush()
    os._exit(status)
