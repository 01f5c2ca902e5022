"""Writing down the calls that a project's tests make, to use them as inputs later."""

from __future__ import annotations

import collections
import contextlib
import enum
import inspect
import math
import os
import re
import sys
from types import CodeType, FrameType
from typing import Any

_KEPT = 25
"""Different calls kept for each function."""
_LOOKED_AT = 300
"""Calls looked at for each function, kept or not."""
_VISITS = 3000
_TEST_CODE = re.compile(r"(^|/)(tests?/|test_[^/]*$|tests\.py|conftest\.py|[^/]*_test\.py)")
_EVENTS = 5_000_000
"""Calls of any function, and lines of watched ones, that are followed in all."""
_SHARE, _LEAST_EVENTS = 25, 20_000
"""A test gets so much of what is left, and then runs at full speed, so that later ones are seen."""
_PARTS = 120
_LONGEST = 400
_BY_TEXT = {"decimal.Decimal": "Decimal", "fractions.Fraction": "Fraction", "uuid.UUID": "UUID"}


class _SourceWriter:
    """Writes values as source, without running any method that the project defines."""

    def __init__(self) -> None:
        self.imports: dict[str, str] = {}
        self._left = 0

    def argument(self, value: Any) -> str:
        self._left = _PARTS
        try:
            return self._spell(value)
        except (ValueError, TypeError, KeyError, AttributeError, RuntimeError):
            return "..."

    def _spell(self, value: Any) -> str:
        self._left -= 1
        kind = type(value)
        if self._left < 0 or (kind in (str, bytes) and len(value) > _LONGEST):
            raise ValueError("too large")
        if kind is float and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or kind in (bool, int, float, str, bytes, range):
            return repr(value)
        if kind in (dict, collections.OrderedDict, collections.Counter):
            pairs = ", ".join(f"{self._spell(k)}: {self._spell(v)}" for k, v in value.items())
            return f"{{{pairs}}}" if kind is dict else f"{self._name(kind)}({{{pairs}}})"
        if kind in (list, tuple, set, frozenset, collections.deque):
            inner = "".join(f"{self._spell(item)}, " for item in value)
            if kind in (list, tuple) or (kind is set and inner):
                return {"list": "[%s]", "tuple": "(%s)", "set": "{%s}"}[kind.__name__] % inner
            return f"{self._name(kind)}([{inner}])"
        return self._instance(value, kind)

    def _instance(self, value: Any, kind: Any) -> str:
        if issubclass(kind, type) or inspect.isfunction(value) or inspect.isbuiltin(value):
            return self._name(value)
        if issubclass(kind, enum.Enum):
            return f"{self._name(kind)}.{value._name_}"
        if f"{kind.__module__}.{kind.__name__}" in _BY_TEXT:
            return f"{self._name(kind)}({str(value)!r})"
        if kind.__module__.startswith("pathlib") and not value.is_absolute():
            self.imports["Path"] = "pathlib"
            return f"Path({str(value)!r})"
        if kind.__module__ == "datetime":
            self.imports.update(timezone="datetime", timedelta="datetime")
            self._name(kind)
            return repr(value).replace("datetime.", "")
        if kind.__module__.startswith("pandas"):
            return self._of_pandas(value, kind.__name__)
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            state = dict(zip(kind._fields, tuple.__iter__(value)))
            names = list(state)
        else:
            state = object.__getattribute__(value, "__dict__")
            names = list(state) if kind.__name__ == "SimpleNamespace" else _needs(kind, state)
        given = (f"{n}={self._spell(state[n if n in state else f'_{n}'])}" for n in names)
        return f"{self._name(kind)}({', '.join(given)})"

    def _of_pandas(self, value: Any, name: str) -> str:
        """A time, or the first rows of a frame whose rows are simply numbered."""
        self.imports[name] = "pandas"
        if name == "Timestamp":
            return f"Timestamp({value.isoformat()!r})"
        if name != "DataFrame" or value.empty or list(value.index[:2]) not in ([0], [0, 1]):
            raise ValueError("its constructor does not show its data")
        head = value.head(max(_PARTS // (3 * len(value.columns)), 1))
        rows = head.astype(object).where(head.notna(), None).to_dict("records")
        return f"DataFrame({self._spell(rows)})"

    def _name(self, thing: Any) -> str:
        name, module = str(thing.__qualname__), str(thing.__module__)
        last = module.rpartition(".")[2]
        if "<" in name or last.startswith(("test_", "conftest", "mock", "__main__")):
            raise ValueError("it exists only while the tests run")
        self.imports[name.partition(".")[0]] = module
        return name


def _needs(kind: Any, state: dict[str, Any]) -> list[str]:
    """The constructor's parameters that can be read back from an instance's attributes."""
    if kind.__init__ is object.__init__ and not state:
        return []
    code = kind.__init__.__code__
    names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    if not names and code.co_flags & inspect.CO_VARKEYWORDS:
        return [name for name in state if not name.startswith("_")]
    return [name for name in names if name in state or f"_{name}" in state]


class Recorder:
    """Notes each call's arguments, and for each test the lines and callers that it came through."""

    def __init__(self, targets: dict[str, list[str]]) -> None:
        self._targets = {os.path.realpath(path): (path, names) for path, names in targets.items()}
        self._short = {name.rpartition(".")[2] for names in targets.values() for name in names}
        self._watched: dict[CodeType, tuple[str, str, int] | None] = {}
        self._seen: collections.Counter[str] = collections.Counter()
        self._calls: dict[str, dict[str, Any]] = {}
        self._visits: dict[tuple[str, str, str], dict[str, Any]] = {}
        self._root = os.path.realpath(os.curdir) + os.sep
        self._unspent, self._events = _EVENTS, 0
        self.begin("")

    def begin(self, test: str) -> None:
        self._test = test
        self._unspent += max(self._events, 0)
        self._events = max(self._unspent // _SHARE, _LEAST_EVENTS)
        self._unspent -= self._events

    def finish(self) -> list[Any]:
        visits = [
            {**visit, "lines": sorted(visit["lines"]), "stops": sorted(visit["stops"])}
            for visit in self._visits.values()
        ]
        return [call for calls in self._calls.values() for call in calls.values()] + visits

    def on_call(self, frame: FrameType, *_: Any) -> Any:
        """The trace function, which must hear of at least the targets' calls."""
        self._events -= 1
        if self._events < 0:
            sys.settrace(None)
        elif frame.f_code.co_name in self._short:
            # Whatever goes wrong here must not show in the test that is running.
            with contextlib.suppress(Exception):
                self._record(frame)
                return self._visit(frame)
        return None

    def _visit(self, frame: FrameType) -> Any:
        watched = self._watched[frame.f_code]
        if watched is None or not self._test or len(self._visits) > _VISITS:
            return None
        path, name, _ = watched
        fresh = {"test": self._test, "path": path, "visited": name, "count": 0}
        visit = self._visits.setdefault(
            (self._test, path, name), {**fresh, "lines": set(), "stops": set()}
        )
        visit["count"] += 1
        if visit["count"] > _LOOKED_AT:
            return None
        if visit["count"] < _KEPT:
            visit["own"] = self._stop(frame)
            visit["stops"].update(self._entry(frame))

        def on_line(frame: FrameType, *_: Any) -> Any:
            visit["lines"].add(frame.f_lineno or 0)
            self._events -= 1
            return on_line if self._events > 0 else None

        return on_line

    def _entry(self, frame: Any) -> list[tuple[str, int, str]]:
        """The project's outermost function between the test and `frame`, if there is one."""
        found = []
        while frame := frame.f_back:
            file, _, name = stop = self._stop(frame)
            if _TEST_CODE.search(file) and not os.path.isabs(file):  # noqa: PTH117
                break
            if not (os.path.isabs(file) or "site-packages" in file or "<" in file + name):  # noqa: PTH117
                found = [stop]
        return found

    def _stop(self, frame: FrameType) -> tuple[str, int, str]:
        code = frame.f_code
        return code.co_filename.replace(self._root, "", 1), code.co_firstlineno, code.co_name

    def _record(self, frame: FrameType) -> None:
        code = frame.f_code
        if code not in self._watched:
            self._watched[code] = self._identify(frame)
        watched = self._watched[code]
        # A generator is "called" again each time it resumes, further into its code.
        if watched is None or frame.f_lasti != watched[2]:
            return
        path, name, _ = watched
        key = f"{path}:{name}"
        calls = self._calls.setdefault(key, {})
        self._seen[key] += 1
        if self._seen[key] > _LOOKED_AT or len(calls) >= _KEPT:
            return
        writer, given = _SourceWriter(), inspect.getargvalues(frame)
        named = {parameter: writer.argument(given.locals[parameter]) for parameter in given.args}
        extra = given.locals[given.varargs][:10] if given.varargs else ()
        if given.keywords:
            named.update({k: writer.argument(v) for k, v in given.locals[given.keywords].items()})
        call = {
            "path": path,
            "function": name,
            "named": named,
            "extra": [writer.argument(argument) for argument in extra],
            "imports": writer.imports,
        }
        calls[repr(call)] = call

    def _identify(self, frame: FrameType) -> tuple[str, str, int] | None:
        code = frame.f_code
        path, names = self._targets.get(os.path.realpath(code.co_filename), ("", []))
        qualified = getattr(code, "co_qualname", None)
        if qualified is None:
            # Before Python 3.11, the class can only be told from the first argument.
            first = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
            owners = (first if issubclass(type(first), type) else type(first)).__mro__  # type: ignore[union-attr]
            options = [*(f"{owner.__qualname__}.{code.co_name}" for owner in owners), code.co_name]
            qualified = next((option for option in options if option in names), None)
        return (path, qualified, frame.f_lasti) if qualified in names else None


def start(targets: dict[str, list[str]]) -> Recorder:
    """Record calls to the functions named for each file."""
    return Recorder(targets)
