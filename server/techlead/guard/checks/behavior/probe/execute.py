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
import re
import signal
import sys
import threading
from types import FrameType
from typing import Any, Iterator

from .arguments import argument, resolve, split
from .effects.database import Databases
from .effects.locks import watch_locks
from .effects.log import EFFECTS
from .effects.orm import own_connections, take_sent_mail
from .effects.rows import add_rows, tables_of
from .effects.standins import StandIn
from .effects.surroundings import changed_variables, surroundings
from .goals import MARKS
from .isolation import Isolation, Stopped
from .sharing import shared_parts
from .snapshot import ITEM_PARTS, ITEMS, Snapshotter, of_text, state_of
from .values import Node, keyword, render

_MISUSE = (TypeError, AttributeError, NameError, ImportError)
_EXHAUSTION = (RecursionError, MemoryError, OverflowError)
_DEPRIVATION = ("PermissionError", "ConnectionError", "OperationalError", "ImproperlyConfigured")
"""Errors that tell of the sandbox, which has no database for one, and not of the code."""
RECEIVER = "<receiver>"
_MESSAGE = re.compile(r"message|msg|detail|description|reason|error_list|params")
_TIMERS = (("SIGPROF", "ITIMER_PROF"), ("SIGALRM", "ITIMER_REAL"))


def wall_limit(seconds: float) -> float:
    """How long a call may wait, when it may compute for `seconds`."""
    return 1 + 1.5 * seconds


class Executor:
    can_go_on = True
    """Whether the process is fit to run another input."""

    def __init__(
        self, module: Any, isolation: Isolation, snapshotter: Snapshotter, orders: dict[str, Any]
    ) -> None:
        self._module, self._isolation, self._snapshotter = module, isolation, snapshotter
        self._file = module.__file__
        self._public = orders["variables"]
        """The module's variables that other code can see."""
        self._edited = orders["edited"]
        self._arcs: set[int] = set()
        self._exits: list[int] = []
        self._trails: list[tuple[list[int], list[int]]] = []
        self._steps = self._most = self._line = self._calls = 0
        self._cut = ""
        EFFECTS.take, EFFECTS.is_ours = snapshotter.take, snapshotter.is_ours
        EFFECTS.hints = orders["surroundings"]
        EFFECTS.errors = _error_classes(EFFECTS.hints.get("errors", ()), vars(module))

    def run(self, case: Node, steps: int, seconds: float, variant: int) -> dict[str, Any]:
        """Run one input.

        `steps` limits the lines of the module that may run. With 0, none are traced.
        """
        self._arcs, self._steps, self._most, self._line, self._cut = set(), 0, steps, 0, ""
        self._snapshotter.work = self._calls = 0
        self._trails = []
        EFFECTS.begin(case.seed)
        effects: list[dict[str, Any]] = []
        with self._isolation.fresh(variant), self._scene(case):
            self._run_steps(case, seconds, effects)
        if self._cut or self._isolation.blocked:
            how = "slow" if self._cut else "blocked"
            ending = {"how": how, "detail": self._cut or self._isolation.blocked}
            effects = [*effects[: len(case.items) - 1], ending]
        return {
            "effects": effects,
            "arcs": sorted(self._arcs),
            "trails": self._trails,
            "marks": sorted({mark for marks, _ in self._trails for mark in marks}),
            "steps": self._steps,
            "calls": self._calls,
            "size": self._snapshotter.work,
            "given": EFFECTS.given,
            "members": sorted(EFFECTS.members),
            "was_asked": EFFECTS.was_asked,
        }

    def _run_steps(self, case: Node, seconds: float, effects: list[dict[str, Any]]) -> None:
        with contextlib.suppress(Stopped), self._limited(seconds):
            scope = self._scope()
            for index, step in enumerate(case.items):
                self._exits.clear()
                MARKS.clear()
                try:
                    effects.append(self._step(step, scope, case.name, index == 0))
                finally:
                    exits = list(dict.fromkeys(reversed(self._exits)))
                    self._trails.append((sorted(MARKS), exits))
                if effects[-1]["how"] not in ("returned", "yielded", "raised"):
                    break
                if case.name and RECEIVER not in scope:
                    break

    @contextlib.contextmanager
    def _scene(self, case: Node) -> Iterator[None]:
        """The files, variables and rows that `case` finds."""
        for connection in own_connections():
            connection.rollback()
            connection.execute("PRAGMA foreign_keys = OFF")
            for table in tables_of(connection):
                connection.execute(f'DELETE FROM "{table}"')
            with contextlib.suppress(Exception):
                connection.execute("DELETE FROM sqlite_sequence")
            add_rows(connection)
            connection.commit()
        self._databases = Databases(more_rows=False)
        take_sent_mail()
        with surroundings(case, makes_files=True):
            yield

    def _scope(self) -> dict[str, Any]:
        """The names that the source of an argument may use."""
        return dict(vars(self._module))

    def passes(self, test: str, name: str) -> bool:
        self._cut, self._most = "", 0
        EFFECTS.begin(0)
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
            self._trace(None)
            for _, timer in timers:
                signal.setitimer(timer, 0)

    def _on_timer(self, *_: Any) -> None:
        self._cut = "time"
        raise Stopped

    def _on_call(self, frame: FrameType, *_: Any) -> Any:
        self._calls += 1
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
        elif event == "return" and frame.f_code.co_name in self._edited:
            self._exits.append(frame.f_lineno or 0)
        return self._on_line

    def _step(
        self, step: Node, scope: dict[str, Any], receiver: str, first: bool
    ) -> dict[str, Any]:
        calls = step.items if step.kind == "chain" else (step,)
        try:
            given = [[argument(item, scope) for item in call.items] for call in calls]
        except Exception as error:
            return {"how": "unbuilt", "detail": type(error).__name__}
        output, errors = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
            awaited, result = False, scope.get(RECEIVER)
            self._trace(self._on_call if self._most else None)
            try:
                with EFFECTS.recording():
                    for call, arguments in zip(calls, given):
                        result = self._apply(call, arguments, result)
                    if receiver and first:
                        scope[RECEIVER], result = result, None
                        watch_locks(scope[RECEIVER])
                    awaited = inspect.isawaitable(result) and type(result) is not StandIn
                    effect = self._settle(result, awaited)
            except Stopped:
                raise
            except BaseException as error:
                effect, result = {**self._failure(error), "via": "await" if awaited else ""}, None
            self._trace(None)
        try:
            effect.update(
                self._state(scope, given[0], result, "error" in effect),
                printed=of_text(output.getvalue()),
                complained=of_text(errors.getvalue().partition("Traceback (most recent")[0]),
            )
        except Exception as error:
            return {"how": "unbuilt", "detail": type(error).__name__}
        return effect

    def _trace(self, function: Any) -> None:
        sys.settrace(function)
        threading.settrace(function)

    def _apply(self, call: Node, arguments: list[tuple[str, Any]], subject: Any) -> Any:
        """Do `call`. If its name has no module, it is done to `subject`."""
        if call.kind == "assign":
            return setattr(subject, call.name[1:], arguments[0][1])
        if call.kind == "raw":
            return eval(call.name, self._scope())
        found = resolve(call.name, subject)
        given, named = split(arguments)
        return found if call.kind == "name" else found(*given, **named)

    def _state(
        self, scope: dict[str, Any], arguments: list[tuple[str, Any]], result: Any, has_failed: bool
    ) -> dict[str, Any]:
        """All that a call has left behind, apart from its result."""
        take, variables = self._snapshotter.take, vars(self._module)
        reachable = {
            name or f"argument {i + 1}": value for i, (name, value) in enumerate(arguments)
        }
        reachable["self"] = scope.get(RECEIVER)
        return {
            "events": EFFECTS.drain(),
            "database": take(self._databases.changes(has_failed)),
            "arguments": [take(value) for _, value in arguments],
            "receiver": take(scope.get(RECEIVER)),
            "variables": {name: take(variables.get(name)) for name in self._public},
            "files": take(self._isolation.files()),
            "environment": take(changed_variables()),
            "mail": take(take_sent_mail()),
            "shared": shared_parts(result, reachable, self._snapshotter)
            if result is not None
            else [],
            "asserted": [],
        }

    def _settle(self, result: Any, is_awaitable: bool) -> dict[str, Any]:
        """Run whatever `result` has put off."""
        via, take = "", self._snapshotter.take
        if is_awaitable:
            via, result = "await", self._finish(result)
        if isinstance(result, contextlib._GeneratorContextManager):
            inside = None
            with result as entered:
                inside = take(entered, True)
                if EFFECTS.pick("with", (False, False, True)):
                    raise EFFECTS.inject(RuntimeError, "the `with` block")
            return {"how": "returned", "via": "with", "value": inside}
        items: list[Any] = []
        effect: dict[str, Any] = {"how": "yielded", "via": via}
        try:
            if inspect.isasyncgen(result):
                effect["via"] = "async for"
                self._finish(self._collect(result, items))
            elif isinstance(result, collections.abc.Iterator) and not hasattr(result, "read"):
                stops = EFFECTS.hints.get("cleans_up") and EFFECTS.pick("stop", (0, 0, 0, 1))
                first = itertools.islice(result, 1 if stops else ITEMS)
                items.extend(take(item, True, ITEM_PARTS) for item in first)
                if stops and items and inspect.isgenerator(result):
                    EFFECTS.tell("the caller stops after one item")
                    result.close()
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
        is_injected = any(error is injected for injected in EFFECTS.injected)
        accident = {"message": repr(of_text(error.args[0])) if _has_a_text(error) else ""}
        return {
            "how": "raised" if is_injected else how,
            "error": name,
            "meant": meant,
            "has_cause": meant and error.__cause__ is not None,
            "injected": is_injected,
            **(self._details(error) if meant or isinstance(error, SystemExit) else accident),
        }

    def _details(self, error: BaseException) -> dict[str, Any]:
        """What a caller can read from an error: its message, and apart from that, its data."""
        texts, data = [], []
        named = {k: v for k, v in state_of(error).items() if not k.startswith("_")}
        for name, value in (*(("", value) for value in error.args), *sorted(named.items())):
            taken = self._snapshotter.take(value, parts=ITEM_PARTS)
            if (isinstance(value, str) and not name) or _MESSAGE.fullmatch(name):
                texts.append(render(taken))
            elif name or (isinstance(value, int) and value and not named):
                data.append(keyword(name, taken) if name else taken)
        value = Node("attributes", "", tuple(data)) if data else None
        return {"value": value, "message": ", ".join(dict.fromkeys(texts))}


def _has_a_text(error: BaseException) -> bool:
    return bool(error.args) and type(error.args[0]) is str


def _error_classes(names: list[str], scope: dict[str, Any]) -> list[type[BaseException]]:
    found = []
    for name in names:
        with contextlib.suppress(Exception):
            kind = eval(name, dict(scope))
            if issubclass(kind, Exception) or kind.__name__ == "CancelledError":
                found.append(RuntimeError if kind is Exception else kind)
    return found
