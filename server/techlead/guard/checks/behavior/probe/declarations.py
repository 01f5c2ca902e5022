"""Comparing what two versions declare."""

from __future__ import annotations

import contextlib
import re
from typing import Any, NamedTuple

from .compare import mismatch
from .snapshot import CUT
from .values import Node, from_json, kind_of, walk
from .version import Version
from .wording import tell_values

_FOR_PEOPLE = re.compile(r"help_text|verbose_name|description|summary|title|label|doc|tags|example")
_HARMLESS = re.compile(r"cache|wraps|override|final|staticmethod|abstractmethod|no_type_check")
"""Decorators that change how code is called or how fast, and seldom what it does."""
_UNSET = Node("raw", "not there")


class Declared(NamedTuple):
    compared: list[str]
    """The classes and attributes whose declarations were seen whole, in both versions."""
    found: dict[str, Any] | None
    doubtful: list[dict[str, Any]]


def compare_declarations(orders: dict[str, Any], old: Version, new: Version) -> Declared:
    wanted = orders["declarations"]
    if not (wanted["classes"] or any(wanted["decorators"]) or wanted["has_routes"]):
        return Declared([], None, [])
    before, after = old.declared(), new.declared()
    if before is None or after is None:
        return Declared([], None, [])
    compared: list[str] = []
    sure: list[dict[str, Any]] = []
    doubtful: list[dict[str, Any]] = []
    again = None
    for title in sorted(before, key=lambda title: title.startswith("the decorators")):
        owner, a = before[title][0], from_json(before[title][1])
        b = from_json(after[title][1]) if title in after else _UNSET
        found = mismatch(a, b)
        if found and again is None:
            with contextlib.closing(old.twin()) as twin:
                again = twin.declared() or {}
        if found and repr((again or {}).get(title)) != repr(before[title]):
            continue  # It is another on every import.
        if (
            not any(part == CUT or kind_of(part) == "function" for part in walk(b))
            or title[:4] == "the "
        ):
            compared.append(owner)
        if found:
            way, x, y = tell_values(a, b)
            doubt = _doubt(title, way, a, b, before) if found is True else found
            text = f"{title}{way}: was {x}, now is {y}" + (f" ({doubt})" if doubt else "")
            finding = {"text": text, "test": "", "name": owner, "lines": []}
            finding.update(call=f"{title}{way}", before=x, after=y)
            (doubtful if doubt else sure).append(finding)
    compared += (owner for title, (owner, _) in after.items() if title not in before)
    return Declared(compared, next(iter(sure), None), doubtful)


def _doubt(title: str, way: str, old: Any, new: Any, others: dict[str, Any]) -> str:
    """Why a difference in what is declared may not matter."""
    if title.startswith("the bases") and new != _UNSET and set(old.items) <= set(new.items):
        return "it only has more bases"
    if title.startswith("the decorators") and new != _UNSET:
        before, after = ({entry.items[0]: entry.items[1] for entry in s.items} for s in (old, new))
        changed = [
            name for name in before if name not in after or mismatch(before[name], after[name])
        ]
        if all(f"the routes of {name.partition('.')[0]}" in others for name in changed) and changed:
            return "the routes are the same"
        is_replaced = after.keys() - before.keys() and not after.keys() & set(changed)
        if is_replaced or all(map(_HARMLESS.search, changed)):
            return "no input showed that it matters"
    return "it is meant for people" if _FOR_PEOPLE.search(re.split(r"[.[]", way)[-1]) else ""
