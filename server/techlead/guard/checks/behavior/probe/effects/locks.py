"""Locks that record when they are held, and what changed in that time."""

from __future__ import annotations

import threading
from typing import Any

from ..values import Node
from .log import COMMAND, EFFECTS

_LOCKS = (type(threading.Lock()), type(threading.RLock()))


class WatchedLock:
    def __init__(self, lock: Any, owner: Any) -> None:
        self._lock, self._owner = lock, owner
        self._depth = 0
        self._before: dict[str, Any] = {}

    def acquire(self, *given: Any, **named: Any) -> bool:
        is_held: bool = self._lock.acquire(*given, **named)
        self._depth += is_held
        if is_held and self._depth == 1:
            self._before = self._state()
            EFFECTS.note(COMMAND, Node("event", "lock.acquire"))
        return is_held

    def release(self) -> None:
        self._lock.release()
        self._depth -= 1
        if not self._depth:
            now = self._state()
            changed = [name for name in now if now[name] != self._before.get(name)]
            EFFECTS.note(COMMAND, EFFECTS.call("lock.release", having_changed=changed))

    def __enter__(self) -> bool:
        return self.acquire()

    def __exit__(self, *_: Any) -> None:
        self.release()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._lock, name)

    def _state(self) -> dict[str, Any]:
        taken = EFFECTS.call("", self._owner).items[0]
        is_object = isinstance(taken, Node) and taken.kind == "object"
        return {field.name: field.items for field in taken.items} if is_object else {}


def watch_locks(owner: Any) -> None:
    """Put a `WatchedLock` in the place of each lock that is an attribute of `owner`."""
    attributes = getattr(owner, "__dict__", None)
    if type(attributes) is dict:
        for name, value in list(attributes.items()):
            if type(value) in _LOCKS:
                attributes[name] = WatchedLock(value, owner)


def is_lock(value: Any) -> bool:
    return type(value) in (*_LOCKS, WatchedLock)
