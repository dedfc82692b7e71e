"""Batched statements that are the same on SQLite and PostgreSQL."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, bindparam

_VALUES_A_STATEMENT = 900


def chunks(values: Iterable[Any]) -> Iterator[list[Any]]:
    """Lists that are short enough for one `IN`."""
    listed = list(values)
    for start in range(0, len(listed), _VALUES_A_STATEMENT):
        yield listed[start : start + _VALUES_A_STATEMENT]


def select_in(
    connection: Connection, query: Select[Any], column: ColumnElement[Any], values: Iterable[Any]
) -> list[Row[Any]]:
    """The query's rows in which the column has one of the values, however many there are."""
    query = query.where(column.in_(bindparam("wanted", expanding=True)))
    return [row for chunk in chunks(values) for row in connection.execute(query, {"wanted": chunk})]


def upsert(
    connection: Connection,
    table: Table,
    rows: Sequence[Mapping[str, Any]],
    *,
    add: Collection[str] = (),
) -> None:
    """Insert the rows, or overwrite those with their primary key; `add` columns are summed.

    The rows have the same two or more keys. Values go to the driver as they are, which is several
    times faster than through the column types.
    """
    if rows:
        names = tuple(rows[0])
        mark = "?" if connection.dialect.name == "sqlite" else "%s"
        statement = _upsert_statement(table, names, tuple(add), mark)
        connection.exec_driver_sql(statement, list(map(itemgetter(*names), rows)))


@cache
def _upsert_statement(table: Table, names: tuple[str, ...], add: tuple[str, ...], mark: str) -> str:
    key = table.primary_key.columns.keys()
    updates = ", ".join(
        f'"{name}" = excluded."{name}"' + (f' + {table.name}."{name}"' if name in add else "")
        for name in names
        if name not in key
    )
    return (
        f"INSERT INTO {table.name} ({_quoted(names)}) VALUES ({', '.join([mark] * len(names))}) "
        f"ON CONFLICT ({_quoted(key)}) DO {f'UPDATE SET {updates}' if updates else 'NOTHING'}"
    )


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
