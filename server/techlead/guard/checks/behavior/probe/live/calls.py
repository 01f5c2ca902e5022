"""A call that a test is making, taken from its frame so that it can be made again."""

from __future__ import annotations

import functools
import gc
import inspect
import re
from types import FrameType, FunctionType
from typing import Any, Callable

from ..effects.log import CALL, EFFECTS
from ..hints import shape_of_hint
from ..shapes import NONE, UNKNOWN, of
from ..values import Node
from .places import Place, Speller, shape_for

_PURE = re.compile(r"(\w+_)?(key|pred|predicate|func|fn|f|function)(_\w+)?")
"""Parameters whose functions are called for their results alone."""


class Call:
    def __init__(self, frame: FrameType) -> None:
        self.function = _function_of(frame)
        self._parameters = inspect.signature(self.function, follow_wrapped=False).parameters
        self.arguments = {name: frame.f_locals[name] for name in self._parameters}
        self.overrides: dict[str, Any] = {}
        """What the next call gets in the place of some arguments."""
        self.asserted: list[tuple[str, Any]] = []

    def places(self, speller: Speller, known: dict[str, Any]) -> list[Place]:
        """The arguments. `known` is what the function's text says of them."""
        places = []
        for name, live in self.arguments.items():
            parameter = self._parameters[name]
            if name in ("self", "cls") and "." in self.function.__qualname__:
                continue
            value, hint = speller.spell(name, live), UNKNOWN
            if parameter.annotation is not parameter.empty:
                hint = shape_of_hint(parameter.annotation, self.function.__globals__)
            suggested = [
                known.get("usage", {}).get(name, UNKNOWN),
                *known.get("extras", {}).get(name, ()),
            ]
            for asked in known.get("classes", {}).get(name, ()):
                suggested.append(shape_of_hint(asked, self.function.__globals__))
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                hint, suggested = UNKNOWN, []
                if not live:
                    continue
            shape = shape_for(value, live, hint, suggested)
            shape = of("union", shape, shape, shape, NONE) if parameter.default is None else shape
            places.append(
                Place(name, value, shape, functools.partial(self.overrides.__setitem__, name))
            )
        return places

    def make(self) -> Any:
        """Call the function as it now is. What equals its old default is left to its new one."""
        values = {**self.arguments, **self.overrides}
        given, named, in_order = [], {}, True
        rest = [p.name for p in self._parameters.values() if p.kind is p.VAR_POSITIONAL]
        has_rest = bool(rest and values[rest[0]])
        for name, parameter in self._parameters.items():
            value, kind = values[name], parameter.kind
            if kind is parameter.VAR_POSITIONAL:
                given += value
            elif kind is parameter.VAR_KEYWORD:
                named.update(value)
            elif (
                value is parameter.default
                and not has_rest
                and kind is not parameter.POSITIONAL_ONLY
            ):
                in_order = False
            elif in_order and kind is not parameter.KEYWORD_ONLY:
                given.append(self._watched(name, value))
            else:
                named[name] = self._watched(name, value)
        return self.function(*given, **named)

    def tell(self, changes: dict[str, str], values: dict[str, str]) -> str:
        """The call in words. `values` are its places as source, and `changes` those that differ."""
        shown = [
            f"{name}={changes.pop(name) if name in changes else values[name]}"
            for name, parameter in self._parameters.items()
            if name in changes
            or (values.get(name, name) != name and self.arguments[name] is not parameter.default)
        ]
        others = " and ".join(f"{name} = {value}" for name, value in changes.items())
        call = f"{self.function.__qualname__}({', '.join(shown)})"
        return f"{call} with {others}" if others else call

    def _watched(self, name: str, value: Any) -> Any:
        is_callback = inspect.isfunction(value) or inspect.ismethod(value)
        return _recording(name, value) if is_callback and not _PURE.fullmatch(name) else value


def _recording(name: str, callback: Any) -> Callable[..., Any]:
    @functools.wraps(callback)
    def record(*given: Any, **named: Any) -> Any:
        EFFECTS.note(CALL, EFFECTS.call(name, *given, **named))
        return callback(*given, **named)

    @functools.wraps(callback)
    async def record_later(*given: Any, **named: Any) -> Any:
        return await record(*given, **named)

    return record_later if inspect.iscoroutinefunction(callback) else record


def _function_of(frame: FrameType) -> FunctionType:
    """The function that `frame` runs. Of several with its code, the one with its closure."""
    code = frame.f_code

    def is_it(found: Any) -> bool:
        if type(found) is not FunctionType or found.__code__ is not code:
            return False
        cells = zip(code.co_freevars, found.__closure__ or ())
        return all(cell.cell_contents is frame.f_locals.get(name) for name, cell in cells)

    function: FunctionType = next(filter(is_it, gc.get_referrers(code)))
    return function


def as_case(changes: tuple[Node, ...], seed: int = 0) -> Node:
    """The input that differs from the test's in `changes`, each a keyword that names a place."""
    return Node("case", "", (Node("variation", "", changes),), seed)
