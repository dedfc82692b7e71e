"""`turnwatch mute`: keep an agent, action or tool from paging for a while."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turnwatch.cli.options import Config
from turnwatch.cli.terminal import printable
from turnwatch.model.errors import UserError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from turnwatch.alerting.mutes import Mute

command = typer.Typer(help="Stop the pages of an agent, action or tool.", no_args_is_help=True)
Glob = Annotated[str, typer.Option(metavar="GLOB", show_default=False, help="Any, if left out.")]


@command.command()
def add(
    duration: Annotated[str, typer.Option("--for", metavar="DURATION", help="Such as 2h or 7d.")],
    reason: Annotated[str, typer.Option(help="Why, for whoever is on call next.")],
    agent: Glob = "",
    action: Glob = "",
    tool: Glob = "",
    by: Annotated[str, typer.Option(envvar="USER", metavar="NAME", help="Who mutes it.")] = "",
    config: Config = None,
) -> None:
    """Mute the findings that match all that is given. They are still recorded."""
    from turnwatch.alerting.mutes import add_mute
    from turnwatch.model.configuration import parse_duration

    try:
        length = parse_duration(duration)
    except (ValueError, OverflowError) as error:
        raise UserError(f"--for: {error}") from error
    with _transaction(config) as connection:
        names = {"agent": agent, "action": action, "tool": tool}
        mute = add_mute(connection, time.time(), length, reason=reason, by=by, **names)
    print(_describe(mute))


@command.command("list")
def list_active(config: Config = None) -> None:
    """Show the mutes that have not expired."""
    from turnwatch.alerting.mutes import active_mutes

    with _transaction(config) as connection:
        active = active_mutes(connection, time.time())
    print("\n".join(map(_describe, active)) or "Nothing is muted.")


@command.command()
def lift(mute_id: Annotated[str, typer.Argument(metavar="ID")], config: Config = None) -> None:
    """End a mute now."""
    from turnwatch.alerting.mutes import lift_mute

    with _transaction(config) as connection:
        lift_mute(connection, mute_id, time.time())
    print(f"Lifted {mute_id}.")


@contextmanager
def _transaction(config: Path | None) -> Iterator["Connection"]:
    from turnwatch.ledger.ledger import Ledger
    from turnwatch.model.settings import load_settings

    with Ledger.open(load_settings(config), create=False) as ledger, ledger.begin() as connection:
        yield connection


def _describe(mute: "Mute") -> str:
    from turnwatch.alerting.page import iso_time

    author = f" ({mute.created_by})" if mute.created_by else ""
    return printable(
        f"{mute.id}  agent={mute.agent} action={mute.action} tool={mute.tool}  "
        f"until {iso_time(mute.expires_at)}  {mute.reason}{author}"
    )
