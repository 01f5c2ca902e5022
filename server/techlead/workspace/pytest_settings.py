"""What a project has told pytest."""

import configparser
import contextlib
import shlex
from collections.abc import Iterable, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from techlead.core.validation import read_toml

_OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
"""These count even if they are empty."""
_SECTIONS = dict.fromkeys(_OWN_FILES, "pytest") | {
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
"""In pytest's order. It reads only the first that it finds."""
SETTINGS_FILES = tuple(_SECTIONS)


def pytest_setting(root: Path, name: str) -> list[str]:
    """The words of a setting that is a list, such as `testpaths`."""
    value = _settings(root).get(name, [])
    with contextlib.suppress(ValueError):
        return [str(word) for word in value] if isinstance(value, list) else shlex.split(str(value))
    return []


def matches(path: Path, patterns: Iterable[str]) -> bool:
    """As pytest matches them: by the name alone, unless a pattern has a slash."""
    return any(
        fnmatch(path.as_posix(), f"*/{pattern}") if "/" in pattern else fnmatch(path.name, pattern)
        for pattern in patterns
    )


def _settings(root: Path) -> Mapping[str, Any]:
    for file, name in _SECTIONS.items():
        if (root / file).is_file():
            section = _section(root / file, name)
            if section is not None or file in _OWN_FILES:
                return section or {}
    return {}


def _section(path: Path, name: str) -> Mapping[str, Any] | None:
    """A malformed INI file is read up to its fault, which pytest reports when it runs."""
    if path.suffix == ".toml":
        table = read_toml(path)
        for key in name.split("."):
            table = table.get(key, {})
        return table.get("ini_options", table) if table else None
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with contextlib.suppress(configparser.Error):
        parser.read_string(path.read_text(encoding="utf-8-sig", errors="replace"))
    return parser[name] if parser.has_section(name) else None
