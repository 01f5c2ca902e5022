"""Made-up rows for the tables of a SQLite database, from their columns and the code's constants."""

from __future__ import annotations

import contextlib
import datetime
import random
import re
import time
from typing import Any, Iterable

from .log import EFFECTS
from .orm import allowed_values

ROWS = 4
_COMPARISON = re.compile(r"(\w+) (?:[<>!]?=|[<>]) (?:'([^']*)'|(\d+(?:\.\d+)?))")
_OF_THE_FRAMEWORK = ("sqlite_", "django_", "alembic_", "auth_permission", "auth_group")


def tables_of(connection: Any) -> list[str]:
    listed = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    return [row[0] for row in listed if not row[0].startswith(_OF_THE_FRAMEWORK)]


def add_rows(connection: Any) -> None:
    """Add some rows to every table, the ones that others refer to first."""
    chance = random.Random(EFFECTS.number("rows"))
    links = {
        table: {
            link[3]: (link[2], link[4] or "rowid")
            for link in connection.execute(f'PRAGMA foreign_key_list("{table}")').fetchall()
        }
        for table in tables_of(connection)
    }
    while links:
        is_free = (t for t in links if all(p == t or p not in links for p, _ in links[t].values()))
        table = next(is_free, next(iter(links)))
        _fill(connection, table, links.pop(table), chance)


def compared_values(statements: Iterable[str]) -> dict[str, list[Any]]:
    """What `statements` compare each column with. A row that has just that is on a boundary."""
    found: dict[str, list[Any]] = {}
    for column, text, number in _COMPARISON.findall(" ".join(statements)):
        found.setdefault(column, []).append(float(number) if number else text)
    return {column: list(dict.fromkeys(values)) for column, values in found.items()}


def _fill(
    connection: Any, table: str, links: dict[str, tuple[str, str]], chance: random.Random
) -> None:
    def present(table: str, column: str) -> list[Any]:
        query = f'SELECT "{column}" FROM "{table}" LIMIT 8'
        return [row[0] for row in connection.execute(query).fetchall()]

    columns = connection.execute(f'PRAGMA table_info("{table}")').fetchall()
    options = {}
    for _, name, kind, is_required, _, is_key in columns:
        if name in links:
            values = present(*links[name])
        elif is_key and kind.lower() == "integer" and sum(bool(c[5]) for c in columns) == 1:
            continue
        else:
            values = allowed_values(table, name) or _values(name, kind.lower(), chance)
            values = values + present(table, name)
        if compared := EFFECTS.hints.get("compared", {}).get(name):
            values = values + compared * (len(values) // len(compared) + 1) * (not is_key)
        # Where there is no ORM, a column often allows NULL only because nobody forbade it.
        is_optional = not (is_required or is_key) and allowed_values(table, name) is not None
        options[name] = values + [None] * (is_optional * (len(values) // 4 + 1) or not values)
    names = ", ".join(f'"{name}"' for name in options)
    insert = f'INSERT INTO "{table}" ({names}) VALUES ({", ".join("?" * len(options))})'
    missing = ROWS + len(links)
    for _ in range(missing * 4):
        # It may break a constraint.
        with contextlib.suppress(Exception):
            if missing:
                connection.execute(insert, list(map(chance.choice, options.values())))
                missing -= 1


def _values(name: str, kind: str, chance: random.Random) -> list[Any]:
    numbers = [int(number) for number in EFFECTS.hints.get("numbers", ()) if 0 <= number < 10**6]
    near = [max(number + step, 0) for number in numbers for step in (0, 1, -1)]
    near = chance.sample(near, min(len(near), 5))
    if "bool" in kind:
        return [0, 1]
    if "date" in kind or "timestamp" in kind:
        now = datetime.datetime.fromtimestamp(time.time(), datetime.timezone.utc)
        days = (0, 1, -1, -2, -10, -40, 20, *(-day for day in near if day < 4000))
        moments = [now + datetime.timedelta(day, -61, 500) for day in days]
        return [
            f"{at:%Y-%m-%d}" if kind == "date" else f"{at:%Y-%m-%d %H:%M:%S.%f}" for at in moments
        ]
    if "int" in kind:
        return [0, 1, 1, 2, 3, 5, 10, 250, *near]
    if any(word in kind for word in ("dec", "num", "real", "floa", "doub")):
        return [0, 1, 2.5, 0.05, 19.99, 100, *near]
    if "json" in kind or "blob" in kind:
        return ["{}"]
    if "email" in name:
        return [f"{user}@example.org" for user in ("ann", "Bob", "cy", "di", "ed")]
    texts = [text for text in EFFECTS.hints.get("texts", ()) if text.isidentifier()]
    return ["a", "b", "Ab", "other", *texts[:12]]
