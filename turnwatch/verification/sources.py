"""Reads one entity's state over HTTP or SQL. A transcript's values are only ever data here."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Mapping, Sequence
from typing import Any, Protocol
from urllib.parse import quote

import httpx
import msgspec
from sqlalchemy import create_engine, make_url, text
from sqlalchemy.exc import DataError, OperationalError, SQLAlchemyError

from turnwatch.model.outcomes import MAX_OUTCOME_BYTES
from turnwatch.model.policy.verification import PLACEHOLDER, VARIABLE, HttpRead, SqlRead
from turnwatch.verification.decision import State

_MAX_RESPONSE_BYTES = 4 * MAX_OUTCOME_BYTES
_MAX_ROWS = 100
_ABOUT_THE_SERVICE = (401, 429, 502, 503, 504)


class Failed(Exception):
    """This read gave no usable answer. The message holds no secret."""


class Down(Failed):
    """The failure is of a kind that an outage of the whole service gives."""


class Unaskable(Exception):
    """This one claim's values make no valid question."""


class Source(Protocol):
    def read(self, values: Mapping[str, str]) -> State:
        """Raises `Failed` or `Unaskable`."""

    def close(self) -> None: ...


def expand(template: str) -> str:
    try:
        return VARIABLE.sub(lambda match: os.environ[match[1]], template)
    except KeyError as error:
        raise Down(f"the variable {error.args[0]} is not set") from None


class HttpSource:
    def __init__(self, rule: HttpRead, timeout: float) -> None:
        logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs each URL
        self._url, self._timeout = expand(rule.url), timeout
        headers = {name: expand(value).strip() for name, value in rule.headers.items()}
        self._client = httpx.Client(
            timeout=timeout, headers={"Accept": "application/json"} | headers
        )

    def read(self, values: Mapping[str, str]) -> State:
        if any(values.get(name, "") in ("", ".", "..") for name in PLACEHOLDER.findall(self._url)):
            raise Unaskable
        url = PLACEHOLDER.sub(lambda match: quote(values[match[1]], safe=""), self._url)
        give_up, body = time.monotonic() + self._timeout, b""
        try:
            with self._client.stream("GET", url) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _MAX_RESPONSE_BYTES:
                        raise Failed("the answer is too large")
                    if time.monotonic() > give_up:
                        raise Down("the answer is too slow")
        except httpx.HTTPError as error:
            raise Down(type(error).__name__) from None
        return _state_of(response.status_code, body)

    def close(self) -> None:
        self._client.close()


def _state_of(status: int, body: bytes) -> State:
    if status in (400, 422):
        raise Unaskable
    if status not in (200, 404, 410):
        raise (Down if status in _ABOUT_THE_SERVICE else Failed)(f"HTTP {status}")
    try:
        document = msgspec.json.decode(body)
    except (ValueError, RecursionError):
        # A proxy with no route also answers 404, but not in JSON.
        raise Failed(f"HTTP {status} without JSON") from None
    if status != 200 or document in (None, []):
        return {"exists": False, "rows": 0}
    return _record(document if isinstance(document, list) else [document])


def _record(rows: Sequence[Any]) -> State:
    first = rows[0] if isinstance(rows[0], dict) else {"value": rows[0]}
    return {"exists": True, "rows": len(rows)} | first


class SqlSource:
    def __init__(self, rule: SqlRead, timeout: float) -> None:
        try:
            url = make_url(expand(rule.url))
        except (SQLAlchemyError, ValueError):
            raise Down("the url is not a database URL") from None
        options: dict[str, Any] = {}
        if url.get_backend_name() in ("postgres", "postgresql"):
            url = url.set(drivername="postgresql+psycopg")
            options = {
                "connect_timeout": max(2, round(timeout)),
                "tcp_user_timeout": round(timeout * 2000),
            }
            self._guards = [
                "SET TRANSACTION READ ONLY",
                f"SET LOCAL statement_timeout = {round(timeout * 1000)}",
            ]
        elif url.get_backend_name() == "sqlite":
            url = url.set(database=f"file:{url.database}", query={"mode": "ro", "uri": "true"})
            self._guards = []
        else:
            raise Down("only postgresql:// and sqlite:// can be kept read-only")
        self._engine = create_engine(
            url, connect_args=options, hide_parameters=True, pool_pre_ping=True
        )
        self._query = text(rule.query)
        self._names = list(self._query.compile().params)

    def read(self, values: Mapping[str, str]) -> State:
        if any(name not in values or "\0" in values[name] for name in self._names):
            raise Unaskable
        try:
            with self._engine.connect() as connection:
                for guard in self._guards:
                    connection.exec_driver_sql(guard)
                found = connection.execute(
                    self._query, {name: values[name] for name in self._names}
                )
                rows = [dict(row) for row in found.mappings().fetchmany(_MAX_ROWS)]
        except DataError:
            raise Unaskable from None
        except SQLAlchemyError as error:
            cause = getattr(error, "orig", error)
            kind = Down if isinstance(error, OperationalError) else Failed
            raise kind(f"{type(cause).__name__}: {str(cause).splitlines()[0]}") from None
        return (
            _record(msgspec.to_builtins(rows, enc_hook=str))
            if rows
            else {"exists": False, "rows": 0}
        )

    def close(self) -> None:
        self._engine.dispose()
