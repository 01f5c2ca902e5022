"""The file that holds a project's settings, and the places in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from techlead.core.document import split_lines
from techlead.core.errors import InputError, SettingsError
from techlead.core.toml_lines import lines_of
from techlead.core.validation import read_toml


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    table: Any
    """What stands under `prefix`, which need not be a table at all."""
    prefix: tuple[str, ...] = ()

    @classmethod
    def at(cls, root: Path) -> "SettingsFile":
        if (path := root / "techlead.toml").is_file():
            return cls(path, _read(path))
        path = root / "pyproject.toml"
        tools = _read(path).get("tool") if path.is_file() else None
        table = tools.get("techlead", {}) if isinstance(tools, dict) else {}
        return cls(path, table, ("tool", "techlead"))

    def line_of(self, keys: Sequence[str | int]) -> int:
        """The line, from 0, of `keys` or else of the nearest table around them."""
        try:
            text = self.path.read_bytes().decode("utf-8-sig", errors="replace")
        except OSError:
            return 0
        spans = (lines_of(text, (*self.prefix, *keys[:n])) for n in range(len(keys), -1, -1))
        span = next(filter(None, spans), None)
        if span is None:
            return 0
        # Rules written as one array are one statement, so their ids tell them apart.
        named = re.compile(rf"""\bid\s*=\s*["']{re.escape(self._rule_id(keys) or "")}["']""")
        lines = split_lines(text)
        own = (line for line in range(span.stop - 1, span.start, -1) if named.search(lines[line]))
        return next(own, span.start)

    def fault(self, message: str, keys: Sequence[str | int]) -> SettingsError:
        """The error for the setting at `keys`.

        The line and the rule are added where `message` names this file.
        """
        line = self.line_of(keys)
        rule = f", rule `{rule_id}`" if (rule_id := self._rule_id(keys)) else ""
        place = f"{self.path} (line {line + 1}{rule})"
        return SettingsError(message.replace(str(self.path), place, 1), self.path, line)

    def _rule_id(self, keys: Sequence[str | int]) -> str | None:
        try:
            return str(self.table["rules"][keys[1]]["id"]) if keys[0] == "rules" else None
        except (LookupError, TypeError):
            return None


def _read(path: Path) -> dict[str, Any]:
    try:
        return read_toml(path)
    except InputError as error:
        line = re.search(r"\(at line (\d+),", str(error))
        raise SettingsError(str(error), path, int(line[1]) - 1 if line else 0) from error
