"""Connecting to SQLite and PostgreSQL, so that both have durable commits and one writer a time."""

from __future__ import annotations

import sqlite3
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from turnwatch.model.errors import UserError

if TYPE_CHECKING:
    from turnwatch.model.settings import Settings

WAIT_SECONDS = 10
# The first key of every PostgreSQL advisory lock; the second is the lock's own.
LOCK_SPACE = 0x7475726E
_WRITER_LOCK, LEASE_LOCK = 1, 2


def ledger_url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.data_dir / "ledger.db"))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        url = URL.create("")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise UserError("database_url: expected postgresql://user:password@host/name or sqlite:///path")


def sqlite_path(url: URL) -> Path | None:
    return Path(url.database) if url.drivername == "sqlite" and url.database else None


def describe(url: URL) -> str:
    """Where the ledger is, without a password."""
    return str(sqlite_path(url) or url.set(drivername="postgresql", query={}))


def connect(url: URL) -> Engine:
    if path := sqlite_path(url):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its journal files the same mode
        engine = create_engine(url, hide_parameters=True, connect_args={"timeout": WAIT_SECONDS})
        _on_connect(
            engine,
            "PRAGMA journal_mode = WAL",
            "PRAGMA synchronous = FULL",
            "PRAGMA secure_delete = ON",
            "PRAGMA cache_size = -32768",
            "PRAGMA wal_autocheckpoint = 8192",
            "PRAGMA journal_size_limit = 67108864",
        )
        return engine
    limits = {"connect_timeout": WAIT_SECONDS, "tcp_user_timeout": 3000 * WAIT_SECONDS}
    engine = create_engine(
        url,
        hide_parameters=True,
        pool_pre_ping=True,
        pool_timeout=WAIT_SECONDS,
        connect_args={name: value for name, value in limits.items() if name not in url.query},
    )
    _on_connect(
        engine,
        f"SET lock_timeout = '{WAIT_SECONDS}s'",
        # A process that freezes inside a transaction must not keep its successor from writing.
        f"SET idle_in_transaction_session_timeout = '{3 * WAIT_SECONDS}s'",
    )
    return engine


def connect_temporary() -> Engine:
    """A nameless SQLite database, which spills to a private file that vanishes with the process."""
    engine = create_engine(
        "sqlite://",
        creator=lambda: sqlite3.connect("", check_same_thread=False),
        poolclass=StaticPool,
        hide_parameters=True,
    )
    _on_connect(engine, "PRAGMA synchronous = OFF", "PRAGMA cache_size = -16384")
    return engine


def begin_writing(connection: Connection) -> None:
    """Wait to be the only writer, so that what the transaction reads holds until it commits."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({LOCK_SPACE}, {_WRITER_LOCK})")


def drop_old_pages(connection: Connection) -> None:
    """SQLite's write-ahead log holds deleted rows until it is emptied."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _on_connect(engine: Engine, *statements: str) -> None:
    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for statement in statements:
            connection.execute(statement)
        connection.commit()
