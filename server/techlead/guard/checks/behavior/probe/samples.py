"""Texts in the formats that code reads: matches of its regular expressions, and dates."""

from __future__ import annotations

import datetime
import importlib
import random
import re
import sys
from typing import Any, Collection

_PARSER: Any = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
_ANY = "abzAZ019 _-./:,é\t"
_CATEGORIES = {"DIGIT": "0123456789", "SPACE": "  \t\n", "WORD": "abzAZ09_é"}
_MOMENTS = (
    (2024, 3, 4, 5, 6, 7),
    (2023, 12, 31, 23, 59, 59, 999999),
    (2024, 2, 29, 12),
    (2000, 1, 1),
    (1999, 11, 12, 13, 30, 0, 500),
)
_DATE_FORMAT = re.compile(r"%[YymdHIMSb].*%[YymdHIMSbp]")
_PATTERN = re.compile(r"\\[dswb.(\[]|\[.+\][+*?{]|\(\?|^\^.|.\$$|\.[*+]|\(.+\|.+\)")


def is_format(text: str) -> bool:
    """Whether `text` looks like a regular expression or a date format."""
    return bool(_DATE_FORMAT.search(text) or _PATTERN.search(text))


def sample(form: str, flags: int, chance: random.Random) -> str:
    """A text that `form` is likely to match. Empty if it is no format after all."""
    try:
        if _DATE_FORMAT.search(form):
            moment: Any = chance.choice(_MOMENTS)
            return datetime.datetime(*moment).replace(tzinfo=datetime.timezone.utc).strftime(form)
        if (form, flags) not in _parsed:
            _parsed[form, flags] = _PARSER.parse(form, flags)
        return _Sampler(chance).text(_parsed[form, flags])[:300]
    except (re.error, ValueError, RecursionError, OverflowError):
        return ""


_parsed: dict[tuple[str, int], Any] = {}


def patterns_in(module: Any, names: Collection[str]) -> list[tuple[str, int]]:
    """The compiled patterns that `module` and its classes have under any of `names`."""
    classes = [value for value in vars(module).values() if issubclass(type(value), type)]
    found = (
        value
        for owner in (module, *(kind for kind in classes if kind.__module__ == module.__name__))
        for name, value in vars(owner).items()
        if name in names and type(value) is re.Pattern
    )
    return list(map(as_format, found))[:20]


def as_format(pattern: re.Pattern[Any]) -> tuple[str, int]:
    text = pattern.pattern
    return text if isinstance(text, str) else text.decode("latin-1"), pattern.flags & re.VERBOSE


class _Sampler:
    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._groups: dict[int, str] = {}
        self._room = 400

    def text(self, parts: Any) -> str:
        self._room -= 1
        return (
            "".join(self._part(str(kind), detail) for kind, detail in parts)
            if self._room > 0
            else ""
        )

    def _part(self, kind: str, detail: Any) -> str:
        choose = self._chance.choice
        if kind == "LITERAL":
            return chr(detail)
        if kind in ("ANY", "NOT_LITERAL"):
            return choose([letter for letter in _ANY if ord(letter) != detail])
        if kind == "IN" and str(detail[0][0]) == "NEGATE":
            excluded = "".join(_letters(str(kind), inner) for kind, inner in detail[1:])
            return choose([letter for letter in _ANY if letter not in excluded] or ["~"])
        if kind == "IN":
            kind, inner = choose(detail)
            return choose(_letters(str(kind), inner))
        if kind == "BRANCH":
            return self.text(choose(detail[1]))
        if kind == "SUBPATTERN":
            self._groups[detail[0]] = self.text(detail[-1])
            return self._groups[detail[0]]
        if kind.endswith("_REPEAT"):
            least, most, inner = detail
            count = choose(
                (least, least + 1, least + 1, least + 2, most if most < 40 else least + 7)
            )
            return "".join(self.text(inner) for _ in range(min(count, most, 40)))
        if kind == "ATOMIC_GROUP":
            return self.text(detail)
        return self._groups.get(detail, "") if kind == "GROUPREF" else ""


def _letters(kind: str, detail: Any) -> str:
    if kind == "RANGE":
        return "".join(map(chr, range(detail[0], min(detail[1], detail[0] + 100) + 1)))
    if kind == "CATEGORY":
        letters = _CATEGORIES[str(detail).rpartition("_")[2]]
        return "".join(sorted(set(_ANY) - set(letters))) if "NOT" in str(detail) else letters
    return chr(detail)
