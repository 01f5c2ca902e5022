"""An applied change as a turn of a conversation, and whether the files still hold it."""

import re
from dataclasses import replace
from pathlib import Path

from techlead.core.answer import Answer
from techlead.core.document import with_line_feeds
from techlead.core.errors import InputError
from techlead.syntax.fences import fence
from techlead.workspace.snapshot import Snapshot

_APPLIED = "This change was applied"
_UNDONE = "This change was undone, and is not in the files"
_EDITED = "This change was applied, but its lines may have changed since"
_FILE = re.compile(r"^--- (?:a/(.*)|/dev/null)\n\+\+\+ (?:b/(.*)|/dev/null)\n", re.MULTILINE)
_HUNK = re.compile(r"^@@ .*\n((?:[-+ \\].*\n)+)", re.MULTILINE)


def as_turn_text(diff: str) -> str:
    return f"{_APPLIED}:\n{fence(diff, 'diff')}"


def as_of_now(turn: Answer, snapshot: Snapshot) -> Answer:
    """`turn`, saying so if its change has left the files. No editor tells of its own undo."""
    if turn.mode != "edit" or not turn.text.startswith(f"{_APPLIED}:"):
        return turn
    paths = {citation.name: citation.path for citation in turn.citations}
    _, *parts = _FILE.split(with_line_feeds(turn.text))
    states = {
        _state(hunk, path, snapshot)
        for old_name, new_name, diff in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        if (path := paths.get(new_name or old_name))
        for hunk in _HUNK.findall(diff)
    }
    said = _EDITED if len(states) > 1 else next(iter(states), _APPLIED)
    return replace(turn, text=said + turn.text.removeprefix(_APPLIED), is_undone=said == _UNDONE)


def _state(hunk: str, path: Path, snapshot: Snapshot) -> str:
    try:
        text = f"\n{with_line_feeds(snapshot.read_or_empty(path).text)}\n"
    except InputError:
        return _EDITED
    rows = hunk.removesuffix("\n").split("\n")
    if rows[-1].endswith(" [...]"):  # The diff was cut there.
        rows.pop()
    if not (changed := [number for number, row in enumerate(rows) if row[0] in "+-"]):
        return _APPLIED
    # One line of context on each side fixes the place, and more would only go out of date sooner.
    rows = rows[max(changed[0] - 1, 0) : changed[-1] + 2]
    sides = {
        state: "".join(f"{row[1:]}\n" for row in rows if row[0] in marks)
        for state, marks in ((_APPLIED, " +"), (_UNDONE, " -"))
    }
    found = [s for s, side in sides.items() if (f"\n{side}" in text if side else not text.strip())]
    return max(found, key=lambda state: len(sides[state]), default=_EDITED)
