"""Live objects as values, so that those of two processes can be compared."""

from __future__ import annotations

import collections
import contextlib
import datetime
import enum
import functools
import hashlib
import inspect
import itertools
import numbers
import re
import sys
import types
from typing import Any, Collection, Iterable

from .effects.locks import is_lock
from .effects.standins import StandIn
from .libraries import plain_form
from .values import Node, keyword, of_bytes, pair, render

ITEMS = 60
"""How much of an iterator is looked at."""
ITEM_PARTS = 200
CUT = Node("raw", "...")
CACHE = re.compile("cache|memo(?!ry)", re.IGNORECASE)
_PARTS = 3000
_SMALL = 40
_DEEPEST = 25
_LONGEST = 2000
_DIGESTED = 200_000
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]{5,}")
_OWN_FOLDER = re.compile(r"(/[\w.-]+)*/worker-\d+")
"""Each worker has another working folder."""
_SCALARS = (type(None), bool, int, float)
_BUILT_ON = (str, bytes, bytearray, int, float, list, tuple, dict, set, frozenset)


def of_text(text: str) -> str:
    text = _OWN_FOLDER.sub("/...", text) if "/worker-" in text else text
    text = _ADDRESS.sub("0x...", text) if " at 0x" in text else text
    if len(text) <= _LONGEST:
        return text
    return f"{text[:_LONGEST]}... ({len(text)} characters, {_digest(text)})"


class Snapshotter:
    def __init__(self, root: str, reworked: Collection[str]) -> None:
        self._root = root
        self._reworked = set(reworked)
        """Classes whose private attributes the change may have renamed or stored another way."""
        self.known: dict[int, str] = {}
        """The objects that were there before the call. A large one is given by its name alone."""
        self.work = 0
        """The parts taken so far."""
        self._left = 0
        self._consume = self._is_trial = False
        self._foreign = 0
        self._shown: dict[tuple[type, str], bool] = {}

    def take(self, value: Any, consume: bool = False, parts: int = _PARTS) -> Any:
        """A snapshot of `value`.

        With `consume`, the iterators inside `value` are run to see what they hold.
        """
        outer = self._left, self._consume
        self._left, self._consume = parts, consume
        try:
            return self._take(value, ())
        finally:
            self._left, self._consume = outer

    def attributes(self, value: Any) -> dict[str, Any]:
        """The attributes of `value` that both versions should leave alike."""
        state = state_of(value).items()
        return {name: attribute for name, attribute in state if self.shows(type(value), name)}

    def shows(self, kind: type, name: str) -> bool:
        if (kind, name) not in self._shown:
            is_reworked = any(base.__qualname__ in self._reworked for base in kind.__mro__)
            private = self.is_our_class(kind) and not is_reworked and not CACHE.search(name)
            member = type(inspect.getattr_static(kind, name, None)).__name__
            is_hidden = name.startswith("__") or member.endswith("cached_property")
            self._shown[kind, name] = (private or name[:1] != "_") and not is_hidden
        return self._shown[kind, name]

    def is_ours(self, file: str) -> bool:
        return file.startswith(self._root) and "site-packages" not in file

    def is_our_class(self, kind: type) -> bool:
        return self.is_ours(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")

    def _take(self, value: Any, above: tuple[int, ...]) -> Any:
        self._left -= 1
        self.work += 1
        kind = type(value)
        if kind is str:
            return of_text(value)
        if kind is int and value.bit_length() > 2000:
            return Node("raw", of_text(hex(value)))
        if kind in _SCALARS:
            return value
        if kind is bytes:
            return Node("bytes", "", (of_text(of_bytes(value).items[0]),))
        if kind is StandIn:
            return Node("stand-in", value._techlead.path.replace(":", ";"))
        if issubclass(kind, enum.Enum):
            name = f"{kind.__module__}:{kind.__qualname__}.{value.name}"
            return Node("name", name) if value.name else Node("raw", repr(value))
        if self._left < 0 or id(value) in above or len(above) > _DEEPEST:
            return CUT
        above = (*above, id(value))
        if kind in (list, tuple):
            return Node(kind.__name__, "", self._all(value, above))
        if kind in (dict, set):
            return self._unordered(value, above)
        if id(value) in self.known and not self._is_trial:
            return self._if_small(value, above) or Node("raw", self.known[id(value)])
        return self._other(value, above)

    def _if_small(self, value: Any, above: tuple[int, ...]) -> Any:
        left, self._left, self._is_trial = self._left, _SMALL, True
        try:
            taken = self._other(value, above)
            return taken if self._left >= 0 else None
        finally:
            self._left, self._is_trial = left - 1, False

    def _all(self, values: Iterable[Any], above: tuple[int, ...]) -> tuple[Any, ...]:
        items: list[Any] = []
        rest = iter(values)
        for item in rest:
            if self._left < 0:
                return (*items, self._summary([item, *itertools.islice(rest, _DIGESTED)]))
            items.append(self._take(item, above))
        return tuple(items)

    def _summary(self, rest: list[Any], is_ordered: bool = True) -> Node:
        """What there is no room for, as a digest of the plain data in it."""
        if self._is_trial:
            return CUT
        self.work += len(rest) // 10
        texts = [_plain_text(item, 4) for item in rest]
        digest = _digest(",".join(texts if is_ordered else sorted(texts)))
        return Node("raw", f"... and {len(rest)} more ({digest})")

    def _unordered(self, value: Any, above: tuple[int, ...]) -> Node:
        is_set = isinstance(value, (set, frozenset))
        kind, keys, rest = "set" if is_set else "dict", list(value), []
        if len(keys) > _PARTS // 4:
            # Which items are left out must not depend on their order.
            keys.sort(key=lambda key: _plain_text(key, 4))
            keys, rest = keys[:ITEM_PARTS], keys[ITEM_PARTS:_DIGESTED]
        share, items = max(self._left // max(len(keys), 1), 0 if self._is_trial else 20), []
        left, spent = self._left, 0
        for key in keys:
            self._left = share
            taken = self._take(key, above)
            items.append(taken if is_set else pair(taken, self._take(value[key], above)))
            spent += share - self._left
        self._left = left - spent
        if rest:
            summary = self._summary(rest if is_set else [(key, value[key]) for key in rest])
            items.append(summary if is_set else pair(CUT, summary))
        return Node(kind, "", tuple(sorted(items, key=order) if is_set else items))

    def _other(self, value: Any, above: tuple[int, ...]) -> Any:
        kind = type(value)
        if issubclass(kind, (type, types.ModuleType)):
            return Node("raw", f"<{value.__name__}>")
        if inspect.isroutine(value) or kind is functools.partial:
            return Node("function", getattr(value, "__name__", "function").strip("<>"))
        if is_lock(value):
            return Node("raw", "<lock>")
        with contextlib.suppress(Exception):
            if form := plain_form(value):
                content = self._take(form[1], above)
                return Node("typed", form[0], (content,)) if form[0] else content
        ours = self.is_our_class(kind)
        if issubclass(kind, _BUILT_ON):
            return self._subclass(value, above)
        if issubclass(kind, types.MappingProxyType):
            return Node("typed", "mappingproxy", (self._unordered(value, above),))
        if issubclass(kind, (collections.deque, collections.abc.MappingView)):
            return Node("iterable", kind.__name__, self._all(value, above))
        if issubclass(kind, collections.abc.Iterator) and not ours:
            is_read = self._consume and not hasattr(value, "read")
            items = self._all(itertools.islice(value, ITEMS), above) if is_read else ()
            return Node("iterable", "<iterator>", items)
        if issubclass(kind, numbers.Number) and not ours:
            with contextlib.suppress(TypeError, ValueError, OverflowError):
                return Node("number", repr(value), (float(value),))
        if issubclass(kind, (datetime.datetime, datetime.time)) and value.tzinfo:
            # Libraries spell one zone in many ways.
            return Node("raw", f"{kind.__name__}({value.isoformat()!r})")
        if ours or kind is types.SimpleNamespace:
            return Node("object", kind.__name__, self._fields(value, above))
        return self._foreign_object(value, above)

    def _subclass(self, value: Any, above: tuple[int, ...]) -> Node:
        kind = type(value)
        base: Any = next(base for base in _BUILT_ON if issubclass(kind, base))
        if base is dict:
            ordered = collections.OrderedDict
            plain = dict((ordered if isinstance(value, ordered) else dict).items(value))
        elif base in (str, int, float):
            plain = getattr(base, f"__{base.__name__}__")(value)
        else:
            plain = {bytearray: bytes, frozenset: set}.get(base, base)(base.__iter__(value))
        fields = self._fields(value, above) if self.is_our_class(kind) else ()
        return Node("typed", kind.__name__, (self._take(plain, above), *fields))

    def _foreign_object(self, value: Any, above: tuple[int, ...]) -> Node:
        """A library's object: how it shows itself, and its public attributes, but not in depth."""
        kind, shown = type(value), []
        if any("__repr__" in vars(base) for base in kind.__mro__[:-1]):
            with contextlib.suppress(Exception):
                shown = [Node("raw", of_text(repr(value)))]
        is_standard = kind.__module__.partition(".")[0] in getattr(sys, "stdlib_module_names", ())
        if shown and (is_standard or self._foreign or not state_of(value)):
            return shown[0]
        self._foreign += 1
        try:
            fields = self._fields(value, above) if self._foreign < 4 else ()
        finally:
            self._foreign -= 1
        return Node("object", kind.__name__, (*(keyword("repr", text) for text in shown), *fields))

    def _fields(self, value: Any, above: tuple[int, ...]) -> tuple[Node, ...]:
        state = sorted(self.attributes(value).items())
        return tuple(keyword(name, self._take(field, above)) for name, field in state)


def state_of(value: Any) -> dict[str, Any]:
    """The attributes that `value` holds, read without running any of its code."""
    state = {}
    with contextlib.suppress(AttributeError, TypeError):
        held = object.__getattribute__(value, "__dict__")
        state = {name: field for name, field in dict.items(held) if type(name) is str}
    for name, member in slots_of(type(value)):  # type: ignore[arg-type]
        with contextlib.suppress(AttributeError):
            state[name] = member.__get__(value)
    return state


@functools.lru_cache(maxsize=None)
def slots_of(kind: type) -> list[tuple[str, Any]]:
    return [
        (name, member)
        for owner in kind.__mro__[:-1]
        if "__slots__" in vars(owner)
        for name, member in vars(owner).items()
        if isinstance(member, types.MemberDescriptorType)
    ]


def order(item: Any) -> tuple[float, str]:
    key = item.items[0] if isinstance(item, Node) and item.kind == "pair" else item
    if isinstance(key, (int, float)) and abs(key) < 1e300:
        return key, ""
    return float("inf"), render(key)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]


def _plain_text(value: Any, depth: int) -> str:
    kind = type(value)
    if kind is float or (kind is int and abs(value) < 10**7):
        return f"{value:.7g}"
    if kind in (str, bytes, bool, type(None)) or (kind is int and value.bit_length() < 2000):
        return repr(value)
    if depth and kind in (list, tuple, dict, set):
        texts = [
            _plain_text(item, depth - 1) for item in (value.items() if kind is dict else value)
        ]
        return f"[{','.join(sorted(texts) if kind in (dict, set) else texts)}]"
    return "?"
