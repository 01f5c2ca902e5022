"""Watching SQLite connections: the statements that they are sent, and the rows that change.

Rows are compared, and the statements only warn, since an ORM has many ways to one result.
"""

from __future__ import annotations

import contextlib
import re
import sys
import time
from typing import Any

from ..values import Node
from .log import EFFECTS, QUERY
from .orm import flush_sessions, forget_loaded_rows
from .rows import add_rows, tables_of
from .sql import spell

_MOST_ROWS = 300
_NOISE = re.compile(r'(?<=SAVEPOINT )\S+|"| AS "?\w+"?')
_connections: list[Any] = []


def watch_connections() -> None:
    """From now on, note each connection that is opened. It needs Python 3.10."""

    def hear(event: str, details: tuple[Any, ...]) -> None:
        if event == "sqlite3.connect/handle":
            _connections[:] = [*_connections[-20:], details[0]]

    sys.addaudithook(hear)


class Databases:
    """The databases that are open at the start of one input."""

    def __init__(self, more_rows: bool) -> None:
        self._before: list[tuple[Any, int, bool, dict[str, Any]]] = []
        for connection in list(_connections):
            # It may be closed, or belong to another thread.
            with contextlib.suppress(Exception):
                self._prepare(connection, more_rows)

    def __bool__(self) -> bool:
        return bool(self._before)

    def changes(self, has_failed: bool) -> dict[str, Any]:
        """The rows that differ from the start, by table and number, and whether they are kept."""
        found: dict[str, Any] = {}
        if self._before and not has_failed:
            flush_sessions()
        for connection, count, was_open, rows in self._before:
            with contextlib.suppress(Exception):
                is_pending = connection.in_transaction and not was_open
                if is_pending and has_failed:
                    connection.rollback()
                now = _rows(connection) if connection.total_changes != count else rows
                changed = {
                    key: now.get(key) for key in (*rows, *now) if now.get(key) != rows.get(key)
                }
                found.update(changed)
                if changed and not has_failed:
                    found["committed"] = not is_pending
        return found

    def _prepare(self, connection: Any, more_rows: bool) -> None:
        was_open = connection.in_transaction
        if not tables_of(connection):
            return
        if more_rows and EFFECTS.pick("more rows", (False, True, True, True)):
            add_rows(connection)
            if not was_open:
                connection.commit()
            forget_loaded_rows()
            EFFECTS.tell("the database has made-up rows")
        connection.create_function("current_timestamp", 0, _now)
        connection.set_trace_callback(_note)
        self._before.append((connection, connection.total_changes, was_open, _rows(connection)))


def _now() -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(time.time()))


def _note(statement: str) -> None:
    EFFECTS.note(QUERY, Node("event", "execute", (spell(_NOISE.sub("", statement)),)))


def _rows(connection: Any) -> dict[str, Any]:
    found = {}
    for table in tables_of(connection):
        cursor = connection.execute(f'SELECT rowid, * FROM "{table}" LIMIT {_MOST_ROWS}')
        names = [column[0] for column in cursor.description[1:]]
        for number, *cells in cursor.fetchall():
            found[f"{table} {number}"] = dict(zip(names, cells))
    return found
