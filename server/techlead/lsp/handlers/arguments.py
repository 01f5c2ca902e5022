"""A command's arguments, validated by hand: pydantic is too slow to import before `initialize`."""

from collections.abc import Sequence
from typing import Any, TypeVar

from lsprotocol import types

from techlead.core.errors import InputError, suggestion

Value = TypeVar("Value")
_NAMES: dict[type, str] = {
    str: "a string",
    bool: "true or false",
    list: "a list",
    int: "a whole number",
}
_LARGEST_POSITION = 2**31 - 1


class Arguments:
    def __init__(self, given: Sequence[object], *keys: str) -> None:
        if len(given) != 1 or not isinstance(given[0], dict):
            listed = ", ".join(f"`{key}`" for key in keys)
            raise InputError(f"This command takes one object: give one with {listed}.")
        self._values: dict[str, Any] = given[0]
        for key in self._values:
            if key not in keys:
                raise InputError(f"Unknown argument `{key}`: {suggestion(key, keys)}")

    def required(self, key: str, kind: type[Value]) -> Value:
        value = self._values.get(key)
        if not isinstance(value, kind):
            raise InputError(f"The argument `{key}` is missing or wrong: give {_NAMES[kind]}.")
        return value

    def has(self, key: str) -> bool:
        return self._values.get(key) is not None

    def optional(self, key: str, default: Value) -> Value:
        return self.required(key, type(default)) if self.has(key) else default

    def range(self, key: str) -> types.Range:
        return read_range(self._values.get(key))


def read_range(value: object) -> types.Range:
    match value:
        case {"start": start, "end": end}:
            return types.Range(_read_position(start), _read_position(end))
    raise InputError("The `range` is missing or wrong: give an object with `start` and `end`.")


def _read_position(value: object) -> types.Position:
    match value:
        case {"line": int(line), "character": int(column)} if line >= 0 and column >= 0:
            # Some editors send a huge column for "the end of the line".
            return types.Position(min(line, _LARGEST_POSITION), min(column, _LARGEST_POSITION))
    raise InputError("A position is wrong: give `line` and `character` as whole numbers from 0.")
