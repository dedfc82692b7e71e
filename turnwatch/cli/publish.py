"""`turnwatch publish`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from turnwatch.cli.kafka_options import Brokers, Prefix
from turnwatch.cli.options import Config
from turnwatch.cli.terminal import printable
from turnwatch.model.errors import UserError


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Files, folders, or - for stdin.")
    ],
    backfill: Annotated[
        bool, typer.Option("--backfill", help="Record the findings, but page nobody.")
    ] = False,
    kafka_brokers: Brokers = None,
    kafka_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Send transcripts to Kafka. Their findings get the ids that `scan` gives them."""
    from rich.console import Console
    from rich.progress import Progress

    from turnwatch.formats.files import Rejection, read_files, total_bytes
    from turnwatch.model.settings import load_settings
    from turnwatch.stream.file_publishing import publish_records
    from turnwatch.stream.topics import prepare_topics

    settings = load_settings(config, kafka_brokers=kafka_brokers, kafka_prefix=kafka_prefix)
    total = total_bytes(paths)
    topic = prepare_topics(settings, ["events"])["events"]
    rejected = 0

    def reject(rejection: Rejection) -> None:
        nonlocal rejected
        rejected += 1
        print(printable(f"{rejection.place}: {rejection.cause}"), file=sys.stderr)

    is_hidden = not sys.stderr.isatty()
    with Progress(console=Console(stderr=True), transient=True, disable=is_hidden) as progress:
        task = progress.add_task("Publishing", total=total)
        records = read_files(paths, settings, lambda size: progress.advance(task, size))
        published = publish_records(records, settings, reject, backfill=backfill)
    print(f"Published to {topic.name}: {published:,}. Rejected: {rejected:,}.", file=sys.stderr)
    if rejected:
        raise typer.Exit(2)
    if not published:
        raise UserError("the input holds no messages or spans")
