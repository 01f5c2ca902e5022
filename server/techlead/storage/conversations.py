"""A project's conversations: the questions, and the answers that were accepted."""

import json
import secrets
import sqlite3
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from techlead.core.answer import Answer, Citation, Conversation, Mode
from techlead.core.errors import InputError
from techlead.storage.database import FOLDER, damaged, transaction

_MIGRATIONS = [
    [
        """CREATE TABLE turns (
            id INTEGER PRIMARY KEY, conversation TEXT NOT NULL, at TEXT NOT NULL,
            mode TEXT NOT NULL, question TEXT NOT NULL, answer TEXT NOT NULL,
            citations TEXT NOT NULL)""",
        "CREATE INDEX turns_by_conversation ON turns (conversation, id)",
    ]
]
_ROW = TypeAdapter(tuple[Mode, str, str, list[tuple[str, int]]])
_TITLE_CHARACTERS = 70


class Conversations:
    """The stored conversations of one project. Reading creates no file."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._path = root / FOLDER / "conversations.sqlite"

    def all(self) -> list[Conversation]:
        """List the conversations, the latest first."""
        query = """SELECT summary.conversation, first.question, summary.at, summary.count
            FROM turns AS first
            JOIN (SELECT conversation, min(id) AS opening, max(id) AS latest, max(at) AS at,
                  count(*) AS count FROM turns GROUP BY conversation) AS summary
            ON first.id = summary.opening ORDER BY summary.latest DESC"""
        if not self._exists:
            return []
        with self._open() as database:
            rows = database.execute(query).fetchall()
        return [
            Conversation(str(key), _short(str(title)), str(at), count)
            for key, title, at, count in rows
        ]

    def choose(self, wanted: str | None, *, new: bool = False) -> str:
        """The id to go on with: `wanted`, else the latest, else a fresh one."""
        known = [conversation.id for conversation in self.all()]
        if wanted is not None and wanted not in known:
            raise InputError(f"There is no conversation `{wanted}`: choose one that is listed.")
        return wanted or (known[0] if known and not new else secrets.token_hex(3))

    def turns(self, conversation: str) -> list[Answer]:
        if not self._exists:
            return []
        query = (
            "SELECT mode, question, answer, citations FROM turns WHERE conversation = ? ORDER BY id"
        )
        with self._open() as database:
            stored = database.execute(query, [conversation]).fetchall()
        try:
            rows = [_ROW.validate_python((*row[:3], json.loads(row[3]))) for row in stored]
        except (ValidationError, ValueError, TypeError) as error:
            raise damaged(self._path, "a turn cannot be read") from error
        return [
            Answer(conversation, question, mode, answer, citations=self._citations(cited))
            for mode, question, answer, cited in rows
        ]

    def add(self, turn: Answer) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        cited = json.dumps([(citation.name, citation.line) for citation in turn.citations])
        texts = [text.encode(errors="replace").decode() for text in (turn.question, turn.text)]
        with self._open() as database:
            row = (turn.conversation, now, turn.mode, *texts, cited)
            database.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)

    def clear(self, conversation: str | None) -> None:
        """Delete one conversation, or all."""
        chosen = conversation and self.choose(conversation)
        if self._exists:
            with self._open() as database:
                query = "DELETE FROM turns WHERE conversation = coalesce(?, conversation)"
                database.execute(query, [chosen])

    @property
    def _exists(self) -> bool:
        return self._path.exists()

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self._path, _MIGRATIONS)

    def _citations(self, cited: list[tuple[str, int]]) -> tuple[Citation, ...]:
        inside = (
            (n, line) for n, line in cited if not Path(n).anchor and ".." not in Path(n).parts
        )
        return tuple(Citation(self._root / name, line, name) for name, line in inside)


def _short(title: str) -> str:
    line = " ".join(title.split())
    return line if len(line) <= _TITLE_CHARACTERS else f"{line[: _TITLE_CHARACTERS - 1]}…"
