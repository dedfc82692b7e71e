"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="A YAML file of settings.")
]
PolicyFile = Annotated[Path | None, typer.Option("--policy", metavar="FILE", help="The policy.")]
