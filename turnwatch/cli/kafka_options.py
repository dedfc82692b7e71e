"""Options of the commands that talk to Kafka."""

from typing import Annotated

import typer

Brokers = Annotated[
    str | None,
    typer.Option("--kafka-brokers", metavar="HOST:PORT", help="Brokers, separated by commas."),
]
Prefix = Annotated[
    str | None,
    typer.Option("--kafka-prefix", metavar="NAME", help="Starts the names of turnwatch's topics."),
]
