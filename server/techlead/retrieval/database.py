"""A project's index file: in the cache folder, shared between processes, and safe to lose."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from techlead.core import folders

_FORMAT = 3
"""Part of the file's name, so that two releases never share one. Raise it if chunks change."""
_LOCK_SECONDS = 10
_DAMAGE = (
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_CONSTRAINT,
)
_SCHEMA = """
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
-- `owner` is empty for a file on disk, and names the process whose unsaved buffer it is otherwise.
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, name TEXT, owner TEXT, stamp TEXT, digest INTEGER,
    UNIQUE (owner, name));
CREATE TABLE IF NOT EXISTS chunks (
    id INTEGER PRIMARY KEY, file INTEGER, key INTEGER, name TEXT, start INTEGER);
CREATE INDEX IF NOT EXISTS chunks_by_file ON chunks (file);
CREATE INDEX IF NOT EXISTS chunks_by_key ON chunks (key);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    name, path, body, tokenize = 'porter unicode61');
CREATE TABLE IF NOT EXISTS vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT, key INTEGER, vector BLOB,
    UNIQUE (model, key));
-- Drawn afresh whenever chunks change. A count would repeat itself after a rebuild.
CREATE TABLE IF NOT EXISTS revision AS SELECT random() AS number;
PRAGMA user_version = 1;
COMMIT;
"""


class UnusableIndexError(Exception):
    """The index cannot be used. The message is a sentence for the user."""


class DamagedIndexError(UnusableIndexError):
    """The index was damaged and has been removed, so the next use starts afresh."""


def index_path(root: Path) -> Path:
    name = hashlib.sha256(os.fsencode(root)).hexdigest()[:20]
    return folders.cache_folder() / "indexes" / f"{name}.{_FORMAT}.sqlite"


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Connect for one piece of work, so that no connection outlives a rebuild or changes thread."""
    try:
        # The index holds the words of private code.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None)) as db:
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                # SQLite does not wait for its own lock when it changes the journal's mode.
                with FileLock(path.with_suffix(".lock"), timeout=_LOCK_SECONDS):
                    db.executescript(_SCHEMA)
            db.execute("PRAGMA synchronous = NORMAL")
            yield db
    except (sqlite3.Error, OSError) as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE and not _lacks_fts5(error):
            for ending in ("-wal", "-shm", ""):
                with suppress(OSError):
                    Path(f"{path}{ending}").unlink()
            raise DamagedIndexError("The index was damaged, and is being rebuilt.") from error
        raise UnusableIndexError(
            f"The index in {path.parent} cannot be used ({error}): "
            "check that folder, or set TECHLEAD_HOME to another."
        ) from error


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def _lacks_fts5(error: Exception) -> bool:
    return "no such module" in str(error)
