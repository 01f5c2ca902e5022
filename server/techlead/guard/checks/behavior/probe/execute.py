"""Running one input on the loaded code, and noting all that it did.

An input is a `case` of steps. If the case has a name, its first step makes the receiver, which the
other steps call by that name.
"""

from __future__ import annotations

import collections
import contextlib
import dis
import inspect
import io
import itertools
import signal
import sys
from types import FrameType
from typing import Any, Iterator

from .isolation import Isolation, Stopped
from .snapshot import ITEM_PARTS, ITEMS, Snapshotter, of_text
from .values import Node, imports_of, kind_of, render

_MISUSE = (TypeError, AttributeError, NameError, ImportError)
_EXHAUSTION = (RecursionError, MemoryError, OverflowError)
_DEPRIVATION = ("PermissionError", "ConnectionError", "OperationalError", "ImproperlyConfigured")
"""Errors that tell of the sandbox, which has no database for one, and not of the code."""
_TIMERS = (("SIGPROF", "ITIMER_PROF"), ("SIGALRM", "ITIMER_REAL"))


def wall_limit(seconds: float) -> float:
    """How long a call may wait, when it may compute for `seconds`."""
    return 1 + 1.5 * seconds


class Executor:
    def __init__(
        self, module: Any, isolation: Isolation, snapshotter: Snapshotter, public: list[str]
    ) -> None:
        self._module, self._isolation, self._snapshotter = module, isolation, snapshotter
        self._file = module.__file__
        self._public = public
        """The module's variables that other code can see."""
        self._arcs: set[int] = set()
        self._steps = self._most = self._line = 0
        self._cut = ""

    def run(self, case: Node, steps: int, seconds: float, variant: int) -> dict[str, Any]:
        """Run one input.

        `steps` limits the lines of the module that may run. With 0, none are traced.
        """
        self._arcs, self._steps, self._most, self._line, self._cut = set(), 0, steps, 0, ""
        self._snapshotter.work = 0
        effects: list[dict[str, Any]] = []
        with self._isolation.fresh(variant), contextlib.suppress(Stopped), self._limited(seconds):
            scope: dict[str, Any] = {}
            for index, step in enumerate(case.items):
                effects.append(self._step(step, scope, case.name, index == 0))
                if effects[-1]["how"] not in ("returned", "yielded", "raised"):
                    break
                if case.name and case.name not in scope:
                    break
        if self._cut or self._isolation.blocked:
            how = "slow" if self._cut else "blocked"
            ending = {"how": how, "detail": self._cut or self._isolation.blocked}
            effects = [*effects[: len(case.items) - 1], ending]
        return {
            "effects": effects,
            "arcs": sorted(self._arcs),
            "steps": self._steps,
            "size": self._snapshotter.work,
        }

    def passes(self, test: str, name: str) -> bool:
        self._cut, self._most = "", 0
        try:
            with self._isolation.fresh(0), self._limited(2), contextlib.redirect_stdout(
                io.StringIO()
            ):
                exec(f"{test}\n{name}()", {})
        except BaseException:
            return False
        return True

    @contextlib.contextmanager
    def _limited(self, seconds: float) -> Iterator[None]:
        # Windows has no timers. There, the driver ends a worker that does not answer.
        timers = [
            [getattr(signal, n) for n in names] for names in _TIMERS if hasattr(signal, names[0])
        ]
        for (number, timer), limit in zip(timers, (seconds, wall_limit(seconds))):
            if signal.getsignal(number) != self._on_timer:
                signal.signal(number, self._on_timer)
            signal.setitimer(timer, limit, 0.05)
        try:
            yield
        finally:
            sys.settrace(None)
            for _, timer in timers:
                signal.setitimer(timer, 0)

    def _on_timer(self, *_: Any) -> None:
        self._cut = "time"
        raise Stopped

    def _on_call(self, frame: FrameType, *_: Any) -> Any:
        return self._on_line if frame.f_code.co_filename == self._file else None

    def _on_line(self, frame: FrameType, event: str, _: Any) -> Any:
        if event == "line":
            line = frame.f_lineno or 0
            self._arcs.add(self._line << 20 | line)
            self._line = line
            self._steps += 1
            if self._steps > self._most:
                self._cut = "steps"
                raise Stopped
        return self._on_line

    def _step(
        self, step: Node, scope: dict[str, Any], receiver: str, first: bool
    ) -> dict[str, Any]:
        calls = step.items if step.kind == "chain" else (step,)
        try:
            everything = Node("list", "", tuple(item for call in calls for item in call.items))
            for statement in imports_of(everything):
                exec(statement, scope)
            given = [[_argument(item, scope) for item in call.items] for call in calls]
        except Exception as error:
            return {"how": "unbuilt", "detail": type(error).__name__}
        output, errors = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
            awaited = False
            sys.settrace(self._on_call if self._most else None)
            try:
                result = scope.get(receiver)
                for call, arguments in zip(calls, given):
                    result = _apply(call, arguments, result)
                if receiver and first:
                    scope[receiver] = result
                    effect: dict[str, Any] = {"how": "returned", "value": None}
                else:
                    awaited = inspect.isawaitable(result)
                    effect = self._settle(result)
            except Stopped:
                raise
            except BaseException as error:
                effect = {**self._failure(error), "via": "await" if awaited else ""}
            sys.settrace(None)
        take, variables = self._snapshotter.take, vars(self._module)
        try:
            effect.update(
                printed=of_text(output.getvalue()),
                complained=of_text(errors.getvalue().partition("Traceback (most recent")[0]),
                arguments=[take(value) for _, value in given[0]],
                receiver=take(scope.get(receiver)),
                variables={name: take(variables.get(name)) for name in self._public},
                files=take(self._isolation.files()),
            )
        except Exception as error:
            return {"how": "unbuilt", "detail": type(error).__name__}
        return effect

    def _settle(self, result: Any) -> dict[str, Any]:
        """Run whatever `result` has put off."""
        via, take = "", self._snapshotter.take
        if inspect.isawaitable(result):
            via, result = "await", self._finish(result)
        if isinstance(result, contextlib._GeneratorContextManager):
            with result as entered:
                return {"how": "returned", "via": "with", "value": take(entered, True)}
        items: list[Any] = []
        effect: dict[str, Any] = {"how": "yielded", "via": via}
        try:
            if inspect.isasyncgen(result):
                effect["via"] = "async for"
                self._finish(self._collect(result, items))
            elif isinstance(result, collections.abc.Iterator) and not hasattr(result, "read"):
                items.extend(
                    take(item, True, ITEM_PARTS) for item in itertools.islice(result, ITEMS)
                )
            else:
                return {"how": "returned", "via": via, "value": take(result, True)}
        except Exception as error:
            failure = self._failure(error)
            if not items or failure["how"] != "raised":
                return {**failure, "via": effect["via"], "lazily": True}
            effect["error"] = failure["error"]
        return {**effect, "value": Node("list", "", tuple(items))}

    async def _collect(self, source: Any, items: list[Any]) -> None:
        async for item in source:
            items.append(self._snapshotter.take(item, True, ITEM_PARTS))
            if len(items) == ITEMS:
                break

    def _finish(self, awaitable: Any) -> Any:
        import asyncio

        loop = asyncio.SelectorEventLoop()
        try:
            return loop.run_until_complete(awaitable)
        finally:
            loop.close()

    def _failure(self, error: BaseException) -> dict[str, Any]:
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        code = trace.tb_frame.f_code if trace else None
        meant = bool(
            trace
            and code
            and self._snapshotter.is_ours(code.co_filename)
            and dis.opname[code.co_code[trace.tb_lasti]] == "RAISE_VARARGS"
        )
        how = "raised"
        if not meant and isinstance(error, (*_MISUSE, *_EXHAUSTION)):
            how = "misused" if isinstance(error, _MISUSE) else "exhausted"
        kind = type(error)
        if not meant and any(base.__name__ in _DEPRIVATION for base in kind.__mro__):
            how = "exhausted"
        name = f"{kind.__module__}:{kind.__qualname__}".replace("builtins:", "")
        status = error.code if isinstance(error, SystemExit) else None
        return {
            "how": how,
            "error": name,
            "meant": meant,
            "value": self._snapshotter.take(status or None),
        }


def _argument(item: Any, scope: dict[str, Any]) -> tuple[str, Any]:
    name, value = (item.name, item.items[0]) if kind_of(item) == "keyword" else ("", item)
    return name, eval(render(value), scope) if isinstance(value, Node) else value


def _apply(call: Node, arguments: list[tuple[str, Any]], subject: Any) -> Any:
    """Do `call`. If its name has no module, it is done to `subject`."""
    module, _, path = call.name.rpartition(":")
    if call.kind == "assign":
        return setattr(subject, path[1:], arguments[0][1])
    if module:
        __import__(module)
        subject = sys.modules[module]
    for name in filter(None, path.split(".")):
        subject = getattr(subject, name)
    if call.kind == "name":
        return subject
    named = {name: value for name, value in arguments if name}
    return subject(*(value for name, value in arguments if not name), **named)
