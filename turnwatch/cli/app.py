"""The command's entry point.

A subcommand's module imports little at its top, and the rest inside its function, so that `--help`
and a small `scan` do not pay for Kafka, the web stack or the database.
"""

import atexit
import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from turnwatch.cli.terminal import printable
from turnwatch.model.errors import UserError

# Each module has `command`: a function, or a Typer group.
COMMANDS = (
    "scan",
    "explain",
    "demo",
    "serve",
    "worker",
    "publish",
    "policy",
    "alerts",
    "mute",
    "report",
    "reconcile",
    "replay",
    "erase",
    "dead_letters",
    "eval",
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"turnwatch {version('turnwatch')}")
        raise typer.Exit


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )

    @app.callback()
    def turnwatch(
        version: Annotated[
            bool,
            typer.Option(
                "--version", callback=_print_version, is_eager=True, help="Show the version."
            ),
        ] = False,
    ) -> None:
        """Check what AI agents say against what their tools did."""

    for module in COMMANDS:
        command = import_module(f"turnwatch.cli.{module}").command
        name = module.replace("_", "-")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    # Collecting spaCy's many objects on the way out would only delay the exit.
    atexit.register(gc.freeze)
    try:
        build_app()(prog_name="turnwatch")
    except UserError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
