"""What a project has told pytest."""

import configparser
import contextlib
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from techlead.core.validation import read_toml

_SECTIONS = {
    "pytest.toml": "pytest",
    "pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
"""In pytest's order. It reads only the first that it finds."""
SETTINGS_FILES = tuple(_SECTIONS)


def pytest_setting(root: Path, name: str) -> list[str]:
    """The words of a setting that is a list, such as `testpaths`."""
    sections = (_section(root / file, section) for file, section in _SECTIONS.items())
    value = next(filter(None, sections), {}).get(name, [])
    with contextlib.suppress(ValueError):
        return [str(word) for word in value] if isinstance(value, list) else shlex.split(str(value))
    return []


def _section(path: Path, name: str) -> Mapping[str, Any]:
    """Empty if an INI file is malformed, which pytest reports when it runs."""
    if not path.is_file():
        return {}
    if path.suffix == ".toml":
        table = read_toml(path)
        for key in name.split("."):
            table = table.get(key, {})
        section: Mapping[str, Any] = table.get("ini_options", table)
        return section
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with contextlib.suppress(configparser.Error):
        parser.read_string(path.read_text(encoding="utf-8-sig", errors="replace"))
    return parser[name] if parser.has_section(name) else {}
