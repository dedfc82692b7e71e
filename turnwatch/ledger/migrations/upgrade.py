"""Bringing a ledger's schema up to this release."""

from __future__ import annotations

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from turnwatch.model.errors import UserError


def upgrade(connection: Connection) -> None:
    """Runs in the caller's transaction. Raises `UserError` if a later release made the schema."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    current = MigrationContext.configure(connection).get_current_revision()
    if current is not None and current not in known:
        raise UserError(
            f"the ledger has schema {current}, and this turnwatch knows only up to {known[0]}: a "
            "newer release wrote it. Upgrade turnwatch, or restore a backup from before the upgrade"
        )
    if current != known[0]:
        command.upgrade(config, "head")
