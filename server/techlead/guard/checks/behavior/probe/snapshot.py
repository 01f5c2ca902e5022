"""Live objects as values, so that those of two processes can be compared."""

from __future__ import annotations

import collections
import enum
import functools
import hashlib
import itertools
import numbers
import re
import sys
import types
from typing import Any, Collection, Iterable

from .values import Node, keyword, of_bytes, pair, render

ITEMS = 60
"""How much of an iterator is looked at."""
ITEM_PARTS = 200
_PARTS = 3000
_DEEPEST = 25
_LONGEST = 2000
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]{5,}")
_CUT = Node("raw", "...")


def of_text(text: str) -> str:
    text = _ADDRESS.sub("0x...", text) if " at 0x" in text else text
    if len(text) <= _LONGEST:
        return text
    digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]
    return f"{text[:_LONGEST]}... ({len(text)} characters, {digest})"


class Snapshotter:
    def __init__(self, root: str, reworked: Collection[str]) -> None:
        self._root = root
        self._reworked = set(reworked)
        """Classes whose private attributes the change may have renamed or stored another way."""
        self.work = 0
        """The parts taken so far."""
        self._left = 0
        self._consume = False

    def take(self, value: Any, consume: bool = False, parts: int = _PARTS) -> Any:
        """A snapshot of `value`.

        With `consume`, the iterators inside `value` are run to see what they hold.
        """
        self._left, self._consume = parts, consume
        return self._take(value, ())

    def _take(self, value: Any, above: tuple[int, ...]) -> Any:
        self._left -= 1
        self.work += 1
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, enum.Enum):
            return Node("name", f"{type(value).__module__}:{type(value).__qualname__}.{value.name}")
        if isinstance(value, int):
            return int(value) if value.bit_length() < 2000 else Node("raw", of_text(hex(value)))
        if isinstance(value, float):
            return float(value)
        if isinstance(value, str):
            return of_text(str.__str__(value))
        if isinstance(value, (bytes, bytearray)):
            return Node("bytes", "", (of_text(of_bytes(bytes(value)).items[0]),))
        if self._left < 0 or id(value) in above or len(above) > _DEEPEST:
            return _CUT
        above = (*above, id(value))
        if isinstance(value, (dict, types.MappingProxyType, set, frozenset)):
            return self._unordered(value, above)
        if isinstance(value, (list, tuple)):
            return Node("list" if isinstance(value, list) else "tuple", "", self._all(value, above))
        if isinstance(value, (collections.deque, collections.abc.MappingView)):
            items: Any = value
            return Node("iterable", type(value).__name__, self._all(items, above))
        return self._other(value, above)

    def _all(self, values: Iterable[Any], above: tuple[int, ...]) -> tuple[Any, ...]:
        room = max(self._left, 0)
        items = [self._take(item, above) for item in itertools.islice(values, room)]
        if isinstance(values, collections.abc.Sized) and len(values) > room:
            items.append(Node("raw", f"... {len(values)} in all"))
        return tuple(items)

    def _unordered(self, value: Any, above: tuple[int, ...]) -> Node:
        # Which items would be left out depends on their order, which must not count.
        if len(value) > _PARTS:
            return Node("raw", f"<{len(value)} items>")
        share, items = max(self._left // max(len(value), 1), 20), []
        left = self._left
        for item in list(value):
            self._left = share
            key = self._take(item, above)
            is_set = isinstance(value, (set, frozenset))
            items.append(key if is_set else pair(key, self._take(value[item], above)))
        self._left = left - len(items) * 2
        kind = "set" if isinstance(value, (set, frozenset)) else "dict"
        return Node(kind, "", tuple(sorted(items, key=_order)))

    def _other(self, value: Any, above: tuple[int, ...]) -> Any:
        kind = type(value)
        if isinstance(value, (type, types.ModuleType)):
            return Node("raw", f"<{value.__name__}>")
        if isinstance(value, (types.FunctionType, types.MethodType, functools.partial)):
            return Node("raw", "<function>")
        ours = self.is_ours(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
        if isinstance(value, collections.abc.Iterator) and not ours:
            if not self._consume or hasattr(value, "read"):
                content = getattr(value, "getvalue", None)
                held = (self._take(content(), above),) if content and not value.closed else ()  # type: ignore[attr-defined]
                return Node("iterable", "<iterator>", held)
            return Node("iterable", "<iterator>", self._all(itertools.islice(value, ITEMS), above))
        if isinstance(value, numbers.Number) and not ours:
            try:
                return Node("number", repr(value), (float(value),))  # type: ignore[arg-type]
            except (TypeError, ValueError, OverflowError):
                return Node("raw", repr(value))
        if kind.__module__ == "numpy" and hasattr(value, "tolist"):
            return self._take(value.tolist(), above)
        is_plain = all("__repr__" not in vars(base) for base in kind.__mro__[:-1])
        if ours or kind is types.SimpleNamespace or is_plain:
            state = sorted(self._attributes(value, ours).items())
            fields = (keyword(name, self._take(field, above)) for name, field in state)
            return Node("object", kind.__name__, tuple(fields))
        try:
            return Node("raw", of_text(repr(value)))
        except Exception:
            return Node("raw", f"<{kind.__name__}>")

    def _attributes(self, value: Any, ours: bool) -> dict[str, Any]:
        kind = type(value)
        state = dict(getattr(value, "__dict__", {}))
        for owner in kind.__mro__[:-1]:
            for name, member in vars(owner).items():
                if isinstance(member, types.MemberDescriptorType) and hasattr(value, name):
                    state[name] = getattr(value, name)
        private = ours and not any(base.__qualname__ in self._reworked for base in kind.__mro__)
        return {
            name: attribute
            for name, attribute in state.items()
            if (private or not name.startswith("_"))
            and not name.startswith("__")
            and type(getattr(kind, name, None)).__name__ != "cached_property"
        }

    def is_ours(self, file: str) -> bool:
        return file.startswith(self._root) and "site-packages" not in file


def _order(item: Any) -> tuple[float, str]:
    key = item.items[0] if isinstance(item, Node) and item.kind == "pair" else item
    if isinstance(key, (int, float)) and abs(key) < 1e300:
        return key, ""
    return float("inf"), render(key)
