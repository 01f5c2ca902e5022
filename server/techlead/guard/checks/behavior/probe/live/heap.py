"""The objects that a call can reach, saved so that its changes can be listed and undone."""

from __future__ import annotations

import collections
import contextlib
import enum
import inspect
import io
import itertools
import operator
import types
from typing import Any, Callable, Iterator, NamedTuple

from ..libraries import is_opaque
from ..snapshot import CACHE, Snapshotter, slots_of, state_of

_MOST = 700
_LARGEST = 2000
_MOST_ITEMS = 100
_ATOMS = (str, bytes, int, float, type(None), type, types.ModuleType, enum.Enum)
_NOT_ENTERED = ("_pytest", "pluggy", "logging", "threading", "asyncio", "unittest", "sqlalchemy")


class _Kind(NamedTuple):
    read: Callable[[Any], list[Any]]
    write: Callable[[Any, list[Any]], None]


def _write_dict(target: Any, content: list[Any]) -> None:
    base: Any = collections.OrderedDict if isinstance(target, collections.OrderedDict) else dict
    base.clear(target)
    for key, value in zip(content, content[len(content) // 2 :]):
        base.__setitem__(target, key, value)


def _write_object(target: Any, content: list[Any]) -> None:
    state, slots = dict(zip(content, content[len(content) // 2 :])), dict(slots_of(type(target)))  # type: ignore[arg-type]
    for name, member in slots.items():
        with contextlib.suppress(AttributeError):
            member.__set__(target, state.pop(name)) if name in state else member.__delete__(target)
    with contextlib.suppress(AttributeError):
        held = object.__getattribute__(target, "__dict__")
        held.clear()
        held.update(state)


def _write_element(target: Any, content: list[Any]) -> None:
    target.tag, target.text, target.tail, *target[:] = content


def _write_stream(target: Any, content: list[Any]) -> None:
    target.seek(0)
    target.truncate()
    target.write(content[0])
    target.seek(content[1])


def _collection(base: Any, add: str) -> _Kind:
    def write(target: Any, content: list[Any]) -> None:
        base.clear(target)
        getattr(base, add)(target, content)

    return _Kind(lambda target: list(base.__iter__(target)), write)


def _pairs(mapping: Any) -> list[Any]:
    base: Any = collections.OrderedDict if isinstance(mapping, collections.OrderedDict) else dict
    return [*base.keys(mapping), *base.values(mapping)]


_OBJECT = _Kind(lambda target: _pairs(state_of(target)), _write_object)
_ELEMENT = _Kind(lambda target: [target.tag, target.text, target.tail, *target], _write_element)
_STREAM = _Kind(lambda target: [target.getvalue(), target.tell()], _write_stream)
_KINDS: dict[Any, _Kind] = {
    dict: _Kind(_pairs, _write_dict),
    **{base: _collection(base, "extend") for base in (list, collections.deque, bytearray)},
    set: _collection(set, "update"),
    (io.StringIO, io.BytesIO): _STREAM,
}


class _Entry(NamedTuple):
    path: str
    value: Any
    kind: _Kind
    content: list[Any]
    is_shown: bool


class Heap:
    def __init__(self, roots: dict[str, Any], snapshotter: Snapshotter) -> None:
        self._snapshotter = snapshotter
        self._entries: list[_Entry] = []
        self._opaque: dict[str, Any] = {}
        self._mappings: dict[str, tuple[Any, Any]] = {}
        """Objects such as headers, which keep their items in attributes that are not shown."""
        self.paths: dict[int, str] = {}
        """How each object is reached, by its id."""
        self.is_restorable = True
        pending = collections.deque((path, value, True) for path, value in roots.items())
        while pending and len(self._entries) < _MOST:
            path, value, is_shown = pending.popleft()
            if not issubclass(type(value), _ATOMS) and id(value) not in self.paths:
                self.paths[id(value)] = path
                with contextlib.suppress(Exception):
                    pending += self._enter(path, value, is_shown)

    def objects(self) -> Iterator[tuple[str, Any]]:
        """The objects with attributes, nearest first, each with its path."""
        return ((entry.path, entry.value) for entry in self._entries if entry.kind is _OBJECT)

    def dicts(self) -> Iterator[tuple[str, Any]]:
        return ((entry.path, entry.value) for entry in self._entries if entry.kind is _KINDS[dict])

    def changes(self) -> dict[str, Any]:
        """What is no longer as it was saved, by its path."""
        take = self._snapshotter.take
        found = {path: take(value) for path, value in self._opaque.items()}
        for path, (mapping, before) in self._mappings.items():
            if repr(now := self._items_of(mapping)) != repr(before):
                found[path] = now
        known, self._snapshotter.known = self._snapshotter.known, dict(self._snapshotter.known)
        for entry in self._changed():
            if entry.is_shown and entry.kind is _OBJECT:
                found.update(self._changed_attributes(entry))
            elif entry.is_shown:
                self._snapshotter.known.pop(id(entry.value), None)
                now = take(entry.value, parts=600)
                if entry.kind in (_ELEMENT, _STREAM) or take(entry.content) != take(
                    entry.kind.read(entry.value)
                ):
                    found[entry.path] = now
        self._snapshotter.known = known
        return found

    def restore(self) -> None:
        try:
            for entry in self._changed():
                entry.kind.write(entry.value, entry.content)
        except Exception:
            self.is_restorable = False

    def _changed(self) -> Iterator[_Entry]:
        for entry in self._entries:
            try:
                now = entry.kind.read(entry.value)
            except ValueError:  # A stream has been closed.
                now = []
            if entry.kind is _STREAM:
                if now != entry.content:
                    yield entry
            elif len(now) != len(entry.content) or any(map(operator.is_not, now, entry.content)):
                yield entry

    def _changed_attributes(self, entry: _Entry) -> Iterator[tuple[str, Any]]:
        before = dict(zip(entry.content, entry.content[len(entry.content) // 2 :]))
        now, take = state_of(entry.value), self._snapshotter.take
        for name in {**before, **now}:
            a, b = before.get(name, ...), now.get(name, ...)
            if a is not b and self._shows(entry.path, entry.value, name):
                taken = take(b, parts=600)
                if repr(taken) != repr(take(a, parts=600)):
                    yield f"{entry.path}.{name}", taken

    def _items_of(self, mapping: Any) -> Any:
        with contextlib.suppress(Exception):
            items = itertools.islice(mapping.items(), _MOST_ITEMS)
            plain = [item for item in items if type(item[1]) in (str, bytes, int, bool)]
            return self._snapshotter.take(plain)
        return None

    def _shows(self, path: str, owner: Any, name: str) -> bool:
        """Further out, private attributes are mostly what other classes have worked out lazily."""
        is_near = name[:1] != "_" or path.count(".") < 1
        return is_near and self._snapshotter.shows(type(owner), name)

    def _enter(self, path: str, value: Any, is_shown: bool) -> list[tuple[str, Any, bool]]:
        """Save `value`, and give what it holds."""
        kind, inside = type(value), []
        if is_opaque(value):
            self._opaque.update({path: value} if is_shown else {})
            self.is_restorable = False
            return []
        if inspect.isroutine(value) or kind.__module__.partition(".")[0] in _NOT_ENTERED:
            return []
        way = next((way for base, way in _KINDS.items() if issubclass(kind, base)), None)
        if kind.__name__ == "Element" and kind.__module__.startswith("xml"):
            way, inside = _ELEMENT, [(f"{path}.attrib", value.attrib)]
        elif way is None and hasattr(kind, "__next__") and not self._snapshotter.is_our_class(kind):
            # Its place cannot be put back. The standard streams' does not matter.
            self.is_restorable &= hasattr(kind, "fileno") and not hasattr(kind, "readinto")
            return []
        content = (
            way.read(value)
            if way
            else list(tuple.__iter__(value))
            if issubclass(kind, tuple)
            else []
        )
        if len(content) > _LARGEST:
            return []
        if issubclass(kind, dict):
            inside = [(f"{path}[{key!r:.30}]", item) for key, item in dict.items(value)]
        else:
            start = 3 if way is _ELEMENT else 0
            inside += [(f"{path}[{index}]", item) for index, item in enumerate(content[start:])]
        if way:
            self._entries.append(_Entry(path, value, way, content, is_shown))
        found = [(inner, item, is_shown) for inner, item in inside]
        state = state_of(value)
        is_mapping = not way and hasattr(kind, "items") and hasattr(kind, "__getitem__")
        is_hidden = state and not any(self._shows(path, value, name) for name in state)
        if is_shown and is_mapping and is_hidden and not CACHE.search(path + kind.__name__):
            self._mappings[path] = value, self._items_of(value)
        if state or self._snapshotter.is_our_class(kind):
            self._entries.append(_Entry(path, value, _OBJECT, _pairs(state), is_shown))
            found += [
                (f"{path}.{name}", item, is_shown and self._shows(path, value, name))
                for name, item in state.items()
            ]
        return found
