"""The index's files and chunks: writing them, and finding them by their words."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from techlead.retrieval.chunks import chunks_of, digest
from techlead.retrieval.database import writing
from techlead.retrieval.words import name_words, spaced, terms_of

ON_DISK = ""
"""The owner of a file that is no one's unsaved buffer."""
IS_CURRENT = """(files.owner = :owner OR (files.owner = '' AND files.name NOT IN
    (SELECT name FROM files WHERE owner = :owner)))"""
"""A condition in SQL: the owner's own buffers hide the disk, and nobody else's show."""
_MOST_MATCHES = 12_000
"""Scoring costs time for each match, and the commonest words say the least."""


@dataclass(frozen=True)
class Hit:
    file: str
    key: int
    name: str
    start: int


@dataclass(frozen=True)
class Version:
    file: str
    text: str
    stamp: str = ""


def stamps(db: sqlite3.Connection, owner: str) -> dict[str, str]:
    return dict(db.execute("SELECT name, stamp FROM files WHERE owner = ?", (owner,)))


def owners(db: sqlite3.Connection) -> list[str]:
    return [owner for (owner,) in db.execute("SELECT DISTINCT owner FROM files WHERE owner > ''")]


def store(db: sqlite3.Connection, owner: str, versions: Iterable[Version]) -> None:
    """Index the files in one transaction. They are chunked first, to hold the lock briefly."""
    restamped, changed = [], []
    for version in versions:
        place, content = (owner, version.file), digest(version.text)
        query = "SELECT digest, stamp FROM files WHERE owner = ? AND name = ?"
        known = db.execute(query, place).fetchone()
        if known is None or known[0] != content:
            changed.append((version, content, _rows(version)))
        elif known[1] != version.stamp:
            restamped.append((version.stamp, *place, content))
    if not (restamped or changed):
        return
    with writing(db):
        update = "UPDATE files SET stamp = ? WHERE owner = ? AND name = ? AND digest = ?"
        db.executemany(update, restamped)
        for version, _, _ in changed:
            _delete(db, owner, version.file)
        number = db.execute("SELECT coalesce(max(id), 0) FROM chunks").fetchone()[0]
        for version, content, rows in changed:
            values = (version.file, owner, version.stamp, content)
            file = db.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?)", values).lastrowid
            for chunk, words in rows:
                number += 1
                db.execute("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", (number, file, *chunk))
                insert = "INSERT INTO words (rowid, name, path, body) VALUES (?, ?, ?, ?)"
                db.execute(insert, (number, *words))


def drop(db: sqlite3.Connection, owner: str, files: Sequence[str]) -> None:
    if files:
        with writing(db):
            for file in files:
                _delete(db, owner, file)


def search(db: sqlite3.Connection, owner: str, query: str, limit: int) -> list[Hit]:
    """Rank chunks by BM25, with a word in a name worth more than one in a path or a body."""
    count = "SELECT count(*) FROM words WHERE words MATCH ?"
    counted = sorted((db.execute(count, (term,)).fetchone()[0], term) for term in terms_of(query))
    terms: list[str] = []
    total = 0
    for matches, term in counted:
        total += matches
        if matches and (total <= _MOST_MATCHES or not terms):
            terms.append(term)
    if not terms:
        return []
    rows = db.execute(
        f"""SELECT files.name, chunks.key, chunks.name, chunks.start
        FROM (SELECT rowid, bm25(words, 4, 2, 1) AS score FROM words WHERE words MATCH :terms
              ORDER BY score LIMIT :wide) AS best
        CROSS JOIN chunks ON chunks.id = best.rowid CROSS JOIN files ON files.id = chunks.file
        WHERE {IS_CURRENT} ORDER BY score, files.name, chunks.start LIMIT :limit""",
        {"terms": " OR ".join(terms), "owner": owner, "wide": 4 * limit, "limit": limit},
    )
    return [Hit(*row) for row in rows]


def _rows(version: Version) -> list[tuple[tuple[int, str, int], tuple[str, str, str]]]:
    path = spaced(version.file.rpartition(".")[0])
    # An editor's buffer can hold a lone surrogate, which SQLite cannot.
    text = version.text.encode(errors="replace").decode()
    return [
        (
            (chunk.key(version.file), chunk.name, chunk.span.start),
            (name_words(chunk.name), path, spaced(chunk.text)),
        )
        for chunk in chunks_of(version.file, text)
    ]


def _delete(db: sqlite3.Connection, owner: str, name: str) -> None:
    """Delete a file's rows, and change the revision. Every change to the chunks starts here."""
    db.execute("UPDATE revision SET number = random()")
    query = "SELECT id FROM files WHERE owner = ? AND name = ?"
    if file := db.execute(query, (owner, name)).fetchone():
        db.execute("DELETE FROM words WHERE rowid IN (SELECT id FROM chunks WHERE file = ?)", file)
        db.execute("DELETE FROM chunks WHERE file = ?", file)
        db.execute("DELETE FROM files WHERE id = ?", file)
