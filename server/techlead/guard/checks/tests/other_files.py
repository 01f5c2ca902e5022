"""Changed files that are not Python: the code that names them, and pytest's settings."""

import contextlib
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from techlead.core.document import Document
from techlead.core.errors import InputError
from techlead.workspace.git import differs
from techlead.workspace.pytest_settings import SETTINGS_FILES
from techlead.workspace.snapshot import PYTHON_SUFFIXES, Snapshot
from techlead.workspace.tests_layout import find_python_files

_PROSE = re.compile(r"(?:readme|changelog|changes|license)(?:\.(?:md|rst|txt))?", re.IGNORECASE)
_PYTEST_SECTION = re.compile(r"(?m)^\[(?:tool[.:])?pytest\b.*(?:\n(?!\[).*)*")


def changed_files(old: Mapping[Path, str | None], snapshot: Snapshot) -> list[Path]:
    """Those among `old` that are not Python, and are different now."""

    def has_changed(path: Path, text: str | None) -> bool:
        try:
            was = Document(path, text or "", exists=text is not None)
            return differs(was, snapshot.read_or_empty(path))
        except InputError:
            return True

    return [
        path
        for path, text in old.items()
        if path.suffix.lower() not in PYTHON_SUFFIXES and not _PROSE.fullmatch(path.name)
        if has_changed(path, text)
    ]


def find_readers(
    paths: Collection[Path], root: Path, snapshot: Snapshot
) -> dict[Document, list[Path]]:
    """The Python files in which a string ends with the name of some of `paths`, and of which."""
    readers = {}
    for source in sorted(find_python_files(root)) if paths else ():
        with contextlib.suppress(InputError):
            document = snapshot.read(source)
            if named := [path for path in paths if _names(document.text, path)]:
                readers[document] = named
    return readers


def changed_pytest_settings(old: Mapping[Path, str | None], snapshot: Snapshot) -> list[Path]:
    """Those among `old` whose section for pytest is different now."""
    changed = []
    for path in (path for path in old if path.name in SETTINGS_FILES):
        with contextlib.suppress(InputError):
            if _for_pytest(old[path] or "") != _for_pytest(snapshot.read_or_empty(path).text):
                changed.append(path)
    return changed


def _for_pytest(settings: str) -> list[str]:
    return "\n".join(_PYTEST_SECTION.findall(settings)).split()


def _names(text: str, path: Path) -> bool:
    return path.name in text and bool(re.search(rf"""["'/]{re.escape(path.name)}["']""", text))
