"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Config = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="A YAML file of settings.")
]
PolicyFile = Annotated[Path | None, typer.Option("--policy", metavar="FILE", help="The policy.")]
DataDir = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where the ledger and its key are kept.")
]
Since = Annotated[str, typer.Option(metavar="DURATION", help="How far back, such as 12h or 7d.")]
AsJson = Annotated[Literal["text", "json"], typer.Option(help="For people, or for programs.")]
