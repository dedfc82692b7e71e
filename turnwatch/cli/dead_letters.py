"""`turnwatch dead-letters`."""

import sys
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turnwatch.cli.kafka_options import Brokers, Prefix
from turnwatch.cli.options import Config
from turnwatch.cli.terminal import printable

if TYPE_CHECKING:
    from turnwatch.stream.replaying import DeadLetterBox

command = typer.Typer(
    help="List, replay and discard the Kafka records that could not be judged.",
    no_args_is_help=True,
)


class Output(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"


@command.command("list")
def list_letters(
    replayed_too: Annotated[
        bool, typer.Option("--all", help="Also list those that were replayed or discarded.")
    ] = False,
    output: Annotated[
        Output, typer.Option(help="jsonl adds the records themselves, unmasked.")
    ] = Output.TEXT,
    kafka_brokers: Brokers = None,
    kafka_prefix: Prefix = None,
    config: Config = None,
) -> None:
    """Show each one's source offset and cause."""
    import json

    import msgspec

    count = 0
    for letter in _open(config, kafka_brokers, kafka_prefix).letters(replayed_too=replayed_too):
        count += 1
        if output is Output.JSONL:
            print(json.dumps(msgspec.to_builtins(letter)))
        else:
            when = datetime.fromtimestamp(letter.rejected_at, UTC)
            cause = " ".join(letter.cause.split())
            print(printable(f"{when:%Y-%m-%dT%H:%M:%SZ}  {letter.place}  {cause}"))
    print(f"Dead letters: {count:,}", file=sys.stderr)


@command.command()
def replay(
    kafka_brokers: Brokers = None, kafka_prefix: Prefix = None, config: Config = None
) -> None:
    """Publish the listed records again. One that still fails becomes a new dead letter."""
    box = _open(config, kafka_brokers, kafka_prefix)
    count = box.replay(
        lambda letter: print(
            printable(f"{letter.place}: Kafka no longer has the original; send it again yourself"),
            file=sys.stderr,
        )
    )
    print(f"Replayed: {count:,}", file=sys.stderr)


@command.command()
def discard(
    kafka_brokers: Brokers = None, kafka_prefix: Prefix = None, config: Config = None
) -> None:
    """Give up on the listed records. `list --all` shows them until Kafka's retention ends."""
    print(f"Discarded: {_open(config, kafka_brokers, kafka_prefix).discard():,}", file=sys.stderr)


def _open(config: Path | None, brokers: str | None, prefix: str | None) -> "DeadLetterBox":
    from turnwatch.model.settings import load_settings
    from turnwatch.stream.replaying import DeadLetterBox

    return DeadLetterBox(load_settings(config, kafka_brokers=brokers, kafka_prefix=prefix))
