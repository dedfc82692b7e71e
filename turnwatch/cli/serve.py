"""`turnwatch serve`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from turnwatch.cli.options import Config, DataDir, PolicyFile

if TYPE_CHECKING:
    from turnwatch.model.settings import Settings


@contextmanager
def serving(settings: Settings, *, replace_key: bool = False) -> Iterator[str]:
    """Run the service on background threads, and yield its URL. Leaving drains it."""
    from turnwatch.ledger.ledger import Ledger
    from turnwatch.model.policy.live import LivePolicy
    from turnwatch.pipeline.service import Service
    from turnwatch.web.access import check_exposure
    from turnwatch.web.app import create_app
    from turnwatch.web.server import answering, listen, url_of

    check_exposure(settings)
    policy = LivePolicy(settings.policy)
    policy.current.require_variables()
    with ExitStack() as stack:
        listener = stack.enter_context(listen(settings.host, settings.port))
        url = url_of(listener)
        settings = settings.model_copy(update={"public_url": settings.public_url or url})
        ledger = stack.enter_context(Ledger.open(settings, replace_key=replace_key))
        broker = None
        if settings.kafka_brokers:
            from turnwatch.cli.serve_broker import KafkaBroker

            broker = stack.enter_context(closing(KafkaBroker(settings)))
        service = stack.enter_context(Service(ledger, settings, policy, broker))
        stack.enter_context(answering(create_app(service), listener))
        yield url


def command(
    host: Annotated[str | None, typer.Option(help="The address to listen on.")] = None,
    port: Annotated[int | None, typer.Option(help="The port to listen on (8787).")] = None,
    policy: PolicyFile = None,
    data_dir: DataDir = None,
    kafka_brokers: Annotated[
        str | None, typer.Option(metavar="HOST:PORT,...", help="Leave the judging to workers.")
    ] = None,
    replace_key: Annotated[
        bool, typer.Option("--replace-key", help="Go on with a new key when the ledger's is lost.")
    ] = False,
    config: Config = None,
) -> None:
    """Take events over HTTP, keep the ledger, send pages and export metrics."""
    import logging
    import signal
    from threading import Event

    from turnwatch.cli.logs import configure_logging
    from turnwatch.model.settings import load_settings

    settings = load_settings(
        config, host=host, port=port, policy=policy, data_dir=data_dir, kafka_brokers=kafka_brokers
    )
    configure_logging(settings)
    logger, stopping = logging.getLogger(__name__), Event()

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one does not wait
        stopping.set()

    with serving(settings, replace_key=replace_key) as url:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        logger.info("listening on %s; POST events to %s/v1/events", url, url)
        stopping.wait()
        logger.info("finishing the requests in progress")
