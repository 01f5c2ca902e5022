"""Telling whether a test has altered anything that outlives it, such as a global or a cache.

It runs none of the project's code, and calls nothing that a test may have replaced with a mock.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import gc
import operator
import sys
from types import FrameType, FunctionType, MethodType, ModuleType
from typing import Any

_MOST_OBJECTS = 1500
"""For each root, nearest first."""
_CONTAINERS = (list, set, tuple, collections.deque)
_WRAPPERS = (classmethod, staticmethod, property, functools.partial, MethodType)
_ATOMS = frozenset((str, bytes, int, float, bool, type(None), ModuleType))
_held_by = gc.get_referents


class LastingState:
    """What some modules and objects held when each was added."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._saved: dict[int, tuple[Any, list[Any]]] = {}
        self._classes: dict[int, bool] = {}

    def add_stack(self, frame: FrameType | None) -> None:
        """Add the project's modules that led to `frame`, and those that their code names."""
        while frame is not None:
            if frame.f_code.co_filename.startswith(self._root):
                names = frame.f_globals
                self.add(names)
                for value in map(names.get, frame.f_code.co_names):
                    if type(value) is ModuleType and self._is_ours(value):
                        self.add(vars(value))
            frame = frame.f_back

    def add_module(self, module: ModuleType) -> None:
        """Add it, and the project's modules that it imports."""
        for value in (module, *vars(module).values()):
            if self._is_ours(value):
                self.add(vars(value))

    def add(self, root: Any) -> None:
        pending, room = collections.deque([root]), _MOST_OBJECTS
        while pending and room:
            value = pending.popleft()
            if type(value) not in _ATOMS and id(value) not in self._saved:
                parts = self._parts_of(value)
                self._saved[id(value)] = value, parts
                pending += [part for part in parts[:_MOST_OBJECTS] if type(part) not in _ATOMS]
                room -= bool(parts)

    def has_changed(self) -> bool:
        for value, before in self._saved.values():
            now = self._parts_of(value)
            if len(now) != len(before) or any(map(operator.is_not, now, before)):
                return True
        return False

    def _is_ours(self, module: Any) -> bool:
        names = vars(module) if type(module) is ModuleType else {}
        return str(names.get("__file__")).startswith(self._root)

    def _parts_of(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind is FunctionType:
            cells = (part for cell in value.__closure__ or () for part in _held_by(cell))
            return [value.__defaults__, value.__kwdefaults__, *cells, *_variables(vars(value))]
        if issubclass(kind, _WRAPPERS):
            return _held_by(value)
        if kind.__name__ == "_lru_cache_wrapper":
            held = sorted(_held_by(value), key=id)  # A hit alters only their order.
            return [sys.intern(str(value.cache_info().currsize)), *held]
        if issubclass(kind, type):
            return _variables(vars(value)) if self._has_our_class(value) else []
        parts: list[Any] = []
        with contextlib.suppress(RuntimeError):  # Another thread is altering it.
            if issubclass(kind, dict):
                parts = _variables(value) if kind is dict else [*dict.values(value)]
            elif issubclass(kind, _CONTAINERS):
                base: Any = next(base for base in _CONTAINERS if issubclass(kind, base))
                parts = [*base.__iter__(value)]
        if kind.__name__ == "SimpleNamespace" or self._has_our_class(kind):
            with contextlib.suppress(AttributeError):
                object.__getattribute__(value, "__dict__")  # Python may make it only when asked.
            parts += _held_by(value)
        return parts

    def _has_our_class(self, kind: type) -> bool:
        if id(kind) not in self._classes:  # A metaclass may have made it unhashable.
            home = vars(kind).get("__module__")
            self._classes[id(kind)] = type(home) is str and self._is_ours(sys.modules.get(home))
        return self._classes[id(kind)]


def _variables(names: Any) -> list[Any]:
    """A mapping's keys and values, less what Python itself keeps in a module or a class."""
    return [
        part
        for name, value in list(names.items())
        if type(value) is not ModuleType and not (type(name) is str and name.startswith("__"))
        for part in (name, value)
    ]
