"""The ledger: its database, its key and its transactions."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from threading import Lock
from typing import TYPE_CHECKING, Self

from sqlalchemy import Connection, Engine, delete, select
from sqlalchemy.exc import DatabaseError, InterfaceError, InternalError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.schema import CreateIndex, CreateTable

from turnwatch.ledger import database
from turnwatch.ledger.counters import Counters
from turnwatch.ledger.keys import Keys, generate_key_file
from turnwatch.ledger.statements import upsert
from turnwatch.ledger.tables.schema import all_tables
from turnwatch.ledger.tables.service import (
    engine_state,
    identities,
    leases,
    pending_erasures,
    properties,
)
from turnwatch.ledger.tables.verification import checks, outcomes
from turnwatch.model.errors import UserError
from turnwatch.model.masking import Masker

if TYPE_CHECKING:
    from turnwatch.model.settings import Settings

_FINGERPRINT = "key_fingerprint"
# Each further index on the tables that grow with the input would only slow a scan down.
_UNINDEXED_WHEN_TEMPORARY = {"claims", "writes", "unchecked"}
_JOIN_INDEXES = {"ix_claims_conversation_id", "ix_claims_customer"}


class LedgerUnavailable(UserError):
    """The database is full, slow or out of reach. Keep the work and try again."""


class Ledger:
    def __init__(self, engine: Engine, keys: Keys, *, is_temporary: bool = False) -> None:
        self.engine = engine
        self.keys = keys
        self.is_temporary = is_temporary
        self.masker = Masker(b"" if is_temporary else keys.masking)
        self.counters = Counters(enabled=not is_temporary)
        # SQLite's own waiting polls, so a busy thread would starve the others.
        self._turn = Lock()
        self._fence: Callable[[Connection], None] | None = None

    @classmethod
    def open(cls, settings: Settings, *, create: bool = True, replace_key: bool = False) -> Self:
        """Connect, migrate and check the key. Raises `UserError` with the cause."""
        from turnwatch.ledger.migrations.upgrade import upgrade

        url = database.ledger_url(settings)
        if not create and (path := database.sqlite_path(url)) and not path.exists():
            raise UserError(f"there is no ledger at {path}; set data_dir or database_url")
        try:
            engine = database.connect(url)
            try:
                with engine.begin() as connection:
                    database.begin_writing(connection)
                    upgrade(connection)
                    return cls(engine, _checked_keys(connection, settings, replace_key))
            except BaseException:
                engine.dispose()
                raise
        except (DatabaseError, OSError) as error:
            place = database.describe(url)
            raise UserError(f"cannot open the ledger at {place}: {_cause(error)}") from error

    @classmethod
    def temporary(cls) -> Self:
        """A ledger for one thread and one run, which keeps findings and what joins need."""
        ledger = cls(database.connect_temporary(), Keys(secrets.token_hex()), is_temporary=True)
        with ledger.begin() as connection:
            for table in all_tables().sorted_tables:
                connection.execute(CreateTable(table))
                for index in table.indexes:
                    if table.name not in _UNINDEXED_WHEN_TEMPORARY or index.name in _JOIN_INDEXES:
                        connection.execute(CreateIndex(index))
        return ledger

    @contextmanager
    def begin(self) -> Iterator[Connection]:
        """A write transaction, durable once the block ends. Writers take turns, so keep it short.

        Raises `LedgerUnavailable`.
        """
        if not self._turn.acquire(timeout=database.WAIT_SECONDS):
            raise LedgerUnavailable("the ledger is unavailable: an earlier write has not finished")
        try:
            with self.read() as connection, connection.begin():
                database.begin_writing(connection)
                self.pass_fence(connection)
                yield connection
        finally:
            self._turn.release()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection that waits for no writer. Raises `LedgerUnavailable`."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (OperationalError, InterfaceError, InternalError, PoolTimeout) as error:
            raise LedgerUnavailable(f"the ledger is unavailable: {_cause(error)}") from error

    def fenced(self, fence: Callable[[Connection], None]) -> Self:
        """The same ledger, on which every write transaction begins by passing `fence`."""
        fenced = copy(self)
        fenced._fence = fence
        return fenced

    def pass_fence(self, connection: Connection) -> None:
        """Call it before an effect outside the ledger. Raises `LedgerUnavailable`."""
        if self._fence:
            self._fence(connection)

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _cause(error: Exception) -> str:
    # Later lines of a driver's message can quote a row.
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _checked_keys(connection: Connection, settings: Settings, replace_key: bool) -> Keys:
    expected = connection.scalar(
        select(properties.c.value).where(properties.c.name == _FINGERPRINT)
    )
    path = settings.data_dir / "ledger.key"
    if settings.ledger_key:
        secret, problem = settings.ledger_key.get_secret_value(), "ledger_key is another key"
    else:
        if not path.exists() and (expected is None or replace_key):
            generate_key_file(path)
        secret = path.read_text(errors="replace").strip() if path.exists() else ""
        problem = f"{path} holds another key" if secret else f"there is no key in {path}"
    keys = Keys(secret)
    if keys.fingerprint == expected:
        return keys
    if not secret or (expected is not None and not replace_key):
        raise UserError(
            f"the ledger needs the key that it was created with, but {problem}. Restore that "
            "ledger.key, or set TURNWATCH_LEDGER_KEY to its content. If the key is lost, run "
            "`turnwatch serve --replace-key` once: findings stay, open conversations and checks"
            " are "
            "forgotten, and values masked before no longer match new ones"
        )
    for table in (engine_state, identities, leases, pending_erasures, checks, outcomes):
        connection.execute(delete(table))
    upsert(connection, properties, [{"name": _FINGERPRINT, "value": keys.fingerprint}])
    return keys
