"""The user's own data, in SQLite under `.techlead/`. It is never overwritten or rebuilt."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from techlead.core.errors import InputError

FOLDER = ".techlead"
_SECONDS_TO_WAIT = 10


@contextmanager
def transaction(path: Path, migrations: Sequence[Sequence[str]]) -> Iterator[sqlite3.Connection]:
    """Open the database for one transaction.

    `migrations[n]` are the statements that lead from format n to n + 1.
    """
    _prepare_folder(path)
    try:
        with closing(sqlite3.connect(path, _SECONDS_TO_WAIT, isolation_level=None)) as database:
            # The file may have come with a cloned repository.
            database.execute("PRAGMA trusted_schema = OFF")
            database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE")
            _migrate(database, path, migrations)
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise InputError(f"{path} is in use by another process: try again.") from error
        if code.startswith(("SQLITE_FULL", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR")):
            remedy = "free some disk space or check the permissions"
            raise InputError(f"Cannot write {path} ({error}): {remedy}.") from error
        raise damaged(path, error) from error


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged ({cause}), and was left as it is: move it away.")


def _prepare_folder(path: Path) -> None:
    ignore = path.with_name(".gitignore")
    beside = (path.with_name(path.name + suffix) for suffix in ("", "-journal", "-wal", "-shm"))
    for entry in (path.parent, ignore, *beside):
        if entry.is_symlink():
            raise InputError(f"{entry} is a symbolic link, which could lead anywhere: remove it.")
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        if not ignore.exists():
            ignore.write_text("*\n", encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot write in {path.parent} ({error.strerror}): check the folder's permissions."
        ) from error


def _migrate(database: sqlite3.Connection, path: Path, migrations: Sequence[Sequence[str]]) -> None:
    [(version,)] = database.execute("PRAGMA user_version")
    if version > len(migrations):
        raise InputError(f"{path} is from a newer Tech Lead, and was left as it is: upgrade.")
    if version < 1 and database.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise damaged(path, "it has no format version")
    for number, statements in enumerate(migrations[max(version, 0) :], max(version, 0) + 1):
        for statement in statements:
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {number}")
