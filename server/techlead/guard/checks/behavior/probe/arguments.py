"""Turning the values of an input into objects."""

from __future__ import annotations

import builtins
import functools
import importlib
from typing import Any

from .effects.orm import open_session, stored_object
from .effects.standins import make_stand_in
from .values import Node, kind_of

_BUILDERS = {"list": list, "tuple": tuple, "set": set, "dict": dict, "pair": tuple}


def build(value: Any, scope: dict[str, Any]) -> Any:
    """The object that `value` stands for. `scope` has the module's names, and the live objects."""
    if not isinstance(value, Node):
        return value
    kind, name, items, _ = value
    if kind in _BUILDERS:
        return _BUILDERS[kind](build(item, scope) for item in items)
    if kind == "bytes":
        return items[0].encode("latin-1", "replace")
    if kind == "live":
        return scope[name]
    if kind == "raw":
        return eval(name, scope)
    given, named = split([argument(item, scope) for item in items])
    if kind == "stand-in":
        return make_stand_in(name, named)
    found = resolve(name)
    if kind == "session":
        return open_session(found)
    if kind == "stored":
        return stored_object(found, given[0])
    return found if kind == "name" else found(*given, **named)


def argument(item: Any, scope: dict[str, Any]) -> tuple[str, Any]:
    """Its keyword, if it has one, and its object."""
    name, value = (item.name, item.items[0]) if kind_of(item) == "keyword" else ("", item)
    return name, build(value, scope)


def split(arguments: list[tuple[str, Any]]) -> tuple[list[Any], dict[str, Any]]:
    given = [value for name, value in arguments if not name]
    return given, {name: value for name, value in arguments if name}


def resolve(name: str, subject: Any = builtins) -> Any:
    """What `module:dotted.name` names. With no module, it is looked up on `subject`."""
    module, _, path = name.rpartition(":")
    start = importlib.import_module(module) if module else subject
    return functools.reduce(getattr, filter(None, path.split(".")), start)
