"""Verdicts kept on disk, so that unchanged code costs no call."""

import hashlib
import json
import logging
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

from pydantic import TypeAdapter, ValidationError

from techlead import __version__
from techlead.core.folders import cache_folder
from techlead.core.rules import Rule
from techlead.guard.checks.judge.poll import FORMS
from techlead.guard.checks.rules.violation import Violation
from techlead.prompts import digest

_log = logging.getLogger(__name__)
_KEEP_SECONDS = 90 * 24 * 3600
_VIOLATIONS = TypeAdapter(list[Violation])
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS verdicts (key TEXT PRIMARY KEY, violations TEXT, saved REAL);
CREATE INDEX IF NOT EXISTS by_age ON verdicts (saved);
"""


class VerdictCache:
    """The judge's verdicts on disk: places and reasons, but no code.

    If it cannot be used, a review only costs more.
    """

    def __init__(self, model: str) -> None:
        self._judge = (__version__, digest("judge", "review"), repr(FORMS), model)
        self._file = cache_folder() / "reviews.sqlite"

    def load(self, lines: Mapping[int, str], rules: Sequence[Rule]) -> dict[Rule, list[Violation]]:
        found = {}
        try:
            with self._open() as database:
                for rule in rules:
                    query = "SELECT violations FROM verdicts WHERE key = ?"
                    if row := database.execute(query, [self._key(lines, rule)]).fetchone():
                        violations = _VIOLATIONS.validate_python(json.loads(row[0]))
                        found[rule] = [violation.moved(min(lines)) for violation in violations]
        except (sqlite3.Error, OSError, ValidationError, ValueError) as error:
            _log.info("Cannot read %s: %s", self._file, error)
        return found

    def save(self, lines: Mapping[int, str], verdicts: Mapping[Rule, Sequence[Violation]]) -> None:
        now = time.time()
        rows = [
            (
                self._key(lines, rule),
                json.dumps([vars(violation.moved(-min(lines))) for violation in found]),
                now,
            )
            for rule, found in verdicts.items()
        ]
        try:
            with self._open() as database:
                database.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", rows)
                database.execute("DELETE FROM verdicts WHERE saved < ?", [now - _KEEP_SECONDS])
        except (sqlite3.Error, OSError) as error:
            _log.info("Cannot write %s: %s", self._file, error)

    def _key(self, lines: Mapping[int, str], rule: Rule) -> str:
        asked = json.dumps([self._judge, rule.id, rule.wording, list(lines.values())])
        return hashlib.sha256(asked.encode()).hexdigest()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._file)) as database, database:
                database.executescript(_SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            # Unlike a lock or a full disk, damage does not go away by itself.
            if not isinstance(error, sqlite3.OperationalError):
                self._file.unlink(missing_ok=True)
            raise
