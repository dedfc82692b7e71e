"""The lease that lets one `serve` at a time judge, join and deliver.

It passes on when it expires. The holder also keeps a lock that dies with its process, so a
successor that gets this lock need not wait. Safety rests on neither clocks nor the lock: every
transaction of a tenure checks that the lease still bears that tenure's name.
"""

from __future__ import annotations

import fcntl
import secrets
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, Engine, delete, func, select
from sqlalchemy.exc import SQLAlchemyError

from turnwatch.ledger.database import LEASE_LOCK, LOCK_SPACE, sqlite_path
from turnwatch.ledger.ledger import Ledger, LedgerUnavailable
from turnwatch.ledger.statements import upsert
from turnwatch.ledger.tables.service import leases

_NAME = "serve"
_LEASE = select(leases).where(leases.c.name == _NAME)


class LeaseLost(LedgerUnavailable):
    """Another `serve` has taken over. Drop what is held in memory."""


class Lease:
    def __init__(self, ledger: Ledger, duration: float) -> None:
        self._ledger = ledger
        self._duration = duration
        path = sqlite_path(ledger.engine.url)
        self._lock = _FileLock(path) if path else _SessionLock(ledger.engine)
        self._tenure = ""
        self._fenced: Ledger | None = None

    def renew(self, now: float) -> Ledger | None:
        """Take or extend the lease. Returns the ledger to write to, the same one all tenure long.

        Returns None while another holds it. Raises `LedgerUnavailable`.
        """
        with self._ledger.begin() as connection:
            held = connection.execute(_LEASE).first()
            has_lock = self._lock.acquire()
            if held is None or held.holder != self._tenure:
                if held and held.expires_at > now and not (held.has_lock and has_lock):
                    self._lock.release()
                    return None
                self._tenure = secrets.token_hex(8)
                self._fenced = self._ledger.fenced(partial(_fence, self._tenure))
            row = {"holder": self._tenure, "expires_at": now + self._duration, "has_lock": has_lock}
            upsert(connection, leases, [{"name": _NAME, **row}])
        return self._fenced

    def release(self) -> None:
        with suppress(LedgerUnavailable), self._ledger.begin() as connection:
            connection.execute(delete(leases).where(leases.c.holder == self._tenure))
        self._lock.release()


def _fence(tenure: str, connection: Connection) -> None:
    held = connection.execute(_LEASE).first()
    if held is None or held.holder != tenure:
        raise LeaseLost("another serve has taken over")


class _FileLock:
    def __init__(self, database: Path) -> None:
        self._path = Path(f"{database.resolve()}-lease")
        self._file: IO[bytes] | None = None

    def acquire(self) -> bool:
        try:
            if self._file is None:
                self._path.touch(mode=0o600)
                self._file = self._path.open("rb")
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
        return True

    def release(self) -> None:
        if self._file:
            self._file.close()
        self._file = None


class _SessionLock:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._session: Connection | None = None
        self._held = False

    def acquire(self) -> bool:
        try:
            if self._session is None:
                self._session = self._engine.connect()
                self._session.execution_options(isolation_level="AUTOCOMMIT")
            # Once the lock is held, it remains to see that its session is still alive.
            lock = select(1 if self._held else func.pg_try_advisory_lock(LOCK_SPACE, LEASE_LOCK))
            self._held = bool(self._session.scalar(lock))
        except SQLAlchemyError:
            self._disconnect()
        return self._held

    def release(self) -> None:
        if self._held:
            self._disconnect()
        elif self._session:
            self._session.close()
            self._session = None

    def _disconnect(self) -> None:
        if self._session:
            self._session.invalidate()
            self._session.close()
        self._session, self._held = None, False
