"""The differences of one input, told apart by what they are in."""

from __future__ import annotations

import re
from typing import Iterator

from .compare import Difference, differences, members_of, mismatch
from .effects.log import CALL, COMMAND
from .values import from_json, kind_of
from .version import Run


def find_difference_in(aspect: str, old: Run, new: Run) -> Difference | None:
    """The first difference in one aspect, even if others come before it."""
    return next((found for found in differences(old, new) if found.aspect == aspect), None)


def facets_of(old: Run, new: Run) -> dict[str, Difference]:
    """The sure differences of one input, by what they are in: a state, a key, or a call."""
    facets: dict[str, Difference] = {}
    for found in (found for found in differences(old, new) if not found.doubt):
        parts = {f"{found.aspect} {found.which}": found}
        if found.aspect == "outcome":
            parts = _by_key(found) or parts
        elif found.aspect == "events":
            parts.update(_by_call(found, old, new))
        elif found.aspect not in ("argument", "receiver", "files", "database", "printed"):
            continue
        facets = {**parts, **facets}
    return facets


def _by_key(found: Difference) -> dict[str, Difference]:
    a, b = (from_json(effect.get("value")) for effect in (found.old, found.new))
    if not (kind_of(a) in ("dict", "object") and kind_of(a) == kind_of(b)):
        return {}
    olds, news = members_of(a), members_of(b)
    ways = (way for way in olds if way in news and mismatch(olds[way], news[way]) is True)
    return {
        way: Difference(found.step, "part", olds[way], news[way], way)
        for way in ways
        if way[:2] != "._"
    }


def _by_call(found: Difference, old: Run, new: Run) -> Iterator[tuple[str, Difference]]:
    """The calls that only the old code makes."""
    before, after = (
        {
            event[1]: from_json(event)
            for weight, event in run.effects[found.step]["events"]
            if weight in (COMMAND, CALL)
        }
        for run in (old, new)
    )
    for name in (name for name in before if name not in after):
        # The stand-ins of a second call are numbered.
        yield "call " + re.sub(r"\d+\b", "", name), found._replace(old=before[name], new=None)
