"""Aliasing: which lists, dicts and sets in a result are one and the same object as another."""

from __future__ import annotations

import collections
import itertools
from typing import Any

from .snapshot import Snapshotter

_MOST = 400
_MUTABLE = (list, dict, set)


def shared_parts(result: Any, others: dict[str, Any], snapshotter: Snapshotter) -> list[list[str]]:
    """For each container in `result` that can be reached in several ways, the first two of them.

    `others` are the call's arguments. Empty containers are left out, and so are large results.
    """
    ways: dict[int, list[str]] = {}
    pending = collections.deque([("the result", result), *others.items()])
    for count in itertools.count():
        if not pending or count > _MOST:
            break
        way, value = pending.popleft()
        if type(value) in _MUTABLE and value:
            ways.setdefault(id(value), []).append(way)
            if len(ways[id(value)]) > 1:
                continue
        if way.count("[") + way.count(".") < 3:
            pending += (
                (way + step, part)
                for step, part in _parts(value, snapshotter)
                if type(part) not in (str, int, float, bool, type(None))
            )
    groups = (
        sorted(group, key=lambda way: (way[:10] != "the result", way)) for group in ways.values()
    )
    found = sorted(group[:2] for group in groups if group[1:] and group[0].startswith("the result"))
    return [] if pending else found


def _parts(value: Any, snapshotter: Snapshotter) -> list[tuple[str, Any]]:
    if type(value) in (list, tuple):
        return [(f"[{index}]", item) for index, item in enumerate(value[:20])]
    if type(value) is dict and len(value) <= 50:
        keys = sorted((key for key in value if type(key) in (str, int)), key=repr)
        return [(f"[{key!r}]", value[key]) for key in keys]
    if snapshotter.is_our_class(type(value)) and not isinstance(value, type):
        return [(f".{name}", part) for name, part in sorted(snapshotter.attributes(value).items())]
    return []
