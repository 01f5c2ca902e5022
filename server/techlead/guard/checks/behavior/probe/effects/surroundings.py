"""What an input finds around it: environment variables, files with content, and a time zone."""

from __future__ import annotations

import contextlib
import csv
import io
import json
import os
import re
import time
from pathlib import Path
from typing import Any, Iterator

from ..generate import Generator
from ..shapes import decided
from ..values import Node, from_json, render, walk
from .log import EFFECTS

_ZONES = {"": "", "UTC+5:30": "<+0530>-5:30", "New York": "EST5EDT,M3.2.0,M11.1.0"}
_FILE_NAME = re.compile(r"\w[\w.-]{0,30}(/\w[\w.-]{0,30}){0,2}")
_MOST_FILES = 6


def document(question: str) -> Any:
    """Data with the keys that the code reads from what it parses."""
    shape = from_json(EFFECTS.hints.get("document"))
    if shape is None:
        return {"id": EFFECTS.number(question) % 100}
    return _as_data(_generator(question).value(decided(shape)))


def document_text(question: str) -> str:
    """The content of a file or a program's output, in the format that the code parses."""
    form = EFFECTS.hints.get("format")
    if form == "json":
        return json.dumps(document(question), default=str)
    rows = document(question) if form == "csv" else None
    if rows and isinstance(rows, list) and all(isinstance(row, dict) for row in rows):
        text = io.StringIO()
        writer = csv.DictWriter(text, list({key: 0 for row in rows for key in row}))
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()
    generator = _generator(question)
    lines = [generator.text() for _ in range(EFFECTS.pick(f"lines {question}", (2, 1, 3, 5, 0)))]
    return "\n".join(lines) + str(EFFECTS.pick(f"end {question}", ("\n", "\n", "")))


@contextlib.contextmanager
def surroundings(case: Node, makes_files: bool) -> Iterator[None]:
    """Set the scene for `case`. What it changes in the environment is undone afterwards."""
    before = dict(os.environ)
    hints = EFFECTS.hints
    for name in hints.get("variables", ()):
        options = (None, "1", "8080", "0", "", "true", "a", *hints["texts"][:8])
        if (value := EFFECTS.pick(f"variable {name}", options)) is not None:
            os.environ[name] = value.replace("\0", "")
            EFFECTS.tell(f"{name} is {value!r}")
    zone = hints.get("uses_zone") and hasattr(time, "tzset") and EFFECTS.pick("zone", list(_ZONES))
    if zone:
        os.environ["TZ"] = _ZONES[zone]
        time.tzset()
        EFFECTS.tell(f"the time zone is {zone}")
    if makes_files and hints.get("reads_files"):
        _make_files(case)
    EFFECTS.memory["environment"] = dict(os.environ)
    try:
        yield
    finally:
        if dict(os.environ) != before:
            os.environ.clear()
            os.environ.update(before)
        if zone:
            time.tzset()


def changed_variables() -> dict[str, str | None]:
    """The environment variables that the run has set or removed so far."""
    before, now = EFFECTS.memory["environment"], dict(os.environ)
    return {name: now.get(name) for name, _ in sorted(before.items() ^ now.items())}


def _make_files(case: Node) -> None:
    named = [text for text in EFFECTS.hints["texts"] if "." in text]
    texts = [part for part in walk(case) if isinstance(part, str)] + named
    for name in list(filter(_FILE_NAME.fullmatch, dict.fromkeys(texts)))[:_MOST_FILES]:
        if EFFECTS.pick(f"file {name}", (False, True, True, True)):
            content = document_text(name)
            with contextlib.suppress(OSError, UnicodeError):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_text(content, encoding="utf-8")
                EFFECTS.tell(f"{name} holds {content[:80]!r}")


def _generator(question: str) -> Generator:
    hints = EFFECTS.hints
    generator = Generator([*hints.get("texts", ()), *hints.get("numbers", ())])
    generator.learn_formats(hints.get("formats", ()))
    generator.random.seed(EFFECTS.number(question))
    generator.begin()
    return generator


def _as_data(value: Any) -> Any:
    if not isinstance(value, Node):
        return value
    if value.kind == "dict":
        return {str(entry.items[0]): _as_data(entry.items[1]) for entry in value.items}
    is_sequence = value.kind in ("list", "tuple", "set")
    return list(map(_as_data, value.items)) if is_sequence else render(value)
