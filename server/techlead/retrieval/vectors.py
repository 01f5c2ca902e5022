"""The index's vectors: a byte a dimension, on disk and in memory, and searched exhaustively."""

import sqlite3
import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from techlead.retrieval.database import writing
from techlead.retrieval.keywords import IS_CURRENT, Hit

_BLOCK_ROWS = 2048
_LEAST_SIMILARITY = 0.2
"""The lowest cosine that counts as a match. Something is always nearest, even to nonsense."""
_LACKS_VECTOR = "NOT EXISTS (SELECT 1 FROM vectors WHERE model = :model AND key = chunks.key)"


def unit_rows(rows: Sequence[Sequence[float]]) -> NDArray[np.float32]:
    matrix = np.array(rows, dtype=np.float32, ndmin=2)[: len(rows)]
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    matrix /= np.maximum(lengths, 1e-12)
    return matrix


def lacking(db: sqlite3.Connection, owner: str, model: str) -> dict[str, list[int]]:
    """The keys of the chunks that have no vector, by file."""
    keys: dict[str, list[int]] = {}
    for file, key in db.execute(
        f"""SELECT files.name, chunks.key FROM chunks CROSS JOIN files ON files.id = chunks.file
        WHERE {IS_CURRENT} AND {_LACKS_VECTOR} ORDER BY files.owner DESC, chunks.id""",
        {"owner": owner, "model": model},
    ):
        keys.setdefault(file, []).append(key)
    return keys


def count_chunks(db: sqlite3.Connection) -> int:
    """Count the chunks. Identical ones share a vector, and count once."""
    return int(db.execute("SELECT count(DISTINCT key) FROM chunks").fetchone()[0])


def revision(db: sqlite3.Connection) -> int:
    """Read the number that changes with any change to the chunks, and with a rebuild."""
    return int(db.execute("SELECT number FROM revision").fetchone()[0])


def store(
    db: sqlite3.Connection, model: str, keys: Sequence[int], rows: NDArray[np.float32]
) -> None:
    peaks = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12)
    small = np.rint(rows * (127 / peaks)).astype(np.int8)
    with writing(db):
        db.executemany(
            "INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?, ?)",
            [(model, key, row.tobytes()) for key, row in zip(keys, small, strict=True)],
        )


def drop_unused(db: sqlite3.Connection) -> None:
    unused = db.execute("SELECT id FROM vectors WHERE key NOT IN (SELECT key FROM chunks)")
    if ids := unused.fetchall():
        with writing(db):
            db.executemany("DELETE FROM vectors WHERE id = ?", ids)


class Matrix:
    """One model's vectors in memory. Each search first reads those that any process has added."""

    def __init__(self, model: str) -> None:
        self.model = model
        self._keys: list[int] = []
        self._blocks: list[NDArray[np.int8]] = []
        self._lengths = np.empty(0, np.float32)
        self._last_id = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._keys)

    def search(
        self, db: sqlite3.Connection, owner: str, query: NDArray[np.float32], limit: int
    ) -> list[Hit]:
        with self._lock:
            self._read_new(db, len(query))
            if not self._keys:
                return []
            # A block at a time, since numpy widens the bytes to floats first.
            products = [block.astype(np.float32) @ query for block in self._blocks]
            cosines = np.concatenate(products) / self._lengths
            near = np.flatnonzero(cosines >= _LEAST_SIMILARITY)
            best = near[np.argsort(-cosines[near])[: 4 * limit]]
            keys = [self._keys[row] for row in best]
        select = f"""SELECT files.name, chunks.key, chunks.name, chunks.start
            FROM chunks CROSS JOIN files ON files.id = chunks.file
            WHERE chunks.key = :key AND {IS_CURRENT} LIMIT 1"""
        hits: list[Hit] = []
        for key in dict.fromkeys(keys):
            if len(hits) < limit:
                hits += [Hit(*row) for row in db.execute(select, {"key": key, "owner": owner})]
        return hits

    def _read_new(self, db: sqlite3.Connection, width: int) -> None:
        if self._keys and self._is_outdated(db):
            self._keys, self._blocks, self._last_id = [], [], 0
            self._lengths = self._lengths[:0]
        # The plus keeps SQLite to the order of ids, where it would read and sort all of a model's.
        select = """SELECT id, key, vector FROM vectors
            WHERE id > ? AND +model = ? AND length(vector) = ? ORDER BY id"""
        cursor = db.execute(select, (self._last_id, self.model, width))
        while rows := cursor.fetchmany(_BLOCK_ROWS):
            block = np.frombuffer(b"".join(row[2] for row in rows), np.int8).reshape(-1, width)
            lengths = np.maximum(np.linalg.norm(block.astype(np.float32), axis=1), 1)
            if self._blocks and len(self._blocks[-1]) + len(block) <= _BLOCK_ROWS:
                block = np.concatenate([self._blocks.pop(), block])
            self._blocks.append(block)
            self._lengths = np.concatenate([self._lengths, lengths])
            self._keys += [row[1] for row in rows]
            self._last_id = rows[-1][0]

    def _is_outdated(self, db: sqlite3.Connection) -> bool:
        """Whether the last vector read is gone, as it is when the index has been rebuilt."""
        last = db.execute("SELECT key FROM vectors WHERE id = ?", (self._last_id,)).fetchone()
        return bool(last != (self._keys[-1],))
