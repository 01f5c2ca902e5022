"""Watching tests run: which start, how each ends, and which of the wanted lines it reaches."""

from __future__ import annotations

import atexit
import importlib
import json
import os
import sys
import threading
import traceback
from pathlib import Path
from types import FrameType
from typing import Any

from .declarations import Declarations
from .dependence import Dependence
from .spectrum import Spectrum
from .tracing import Function, trace_only

ORDERS = "TECHLEAD_PROBE_ORDERS"
_CURRENT = "TECHLEAD_PROBE_TEST"
_LONGEST_MESSAGE = 700
_LONGEST_REPORT = 2500
_MOST_FRAMES = 14
_watcher: Watcher | None = None


def watcher() -> Watcher:
    global _watcher
    if _watcher is None:
        _watcher = Watcher(json.loads(Path(os.environ[ORDERS]).read_text(encoding="utf-8")))
    return _watcher


def _refused_address(error: BaseException) -> str:
    """Such as " (127.0.0.1:5432)". A socket's own error does not say where it was to connect."""
    if isinstance(error, (ConnectionRefusedError, PermissionError)) and error.filename is None:
        for frame, _ in list(traceback.walk_tb(error.__traceback__))[-1:]:
            for value in frame.f_locals.values():
                if type(value) is tuple and tuple(map(type, value)) == (str, int):
                    return f" ({value[0][:100]}:{value[1]})"
    return ""


def _report_of(error: BaseException, root: str) -> str:
    """Its traceback, and that of its cause, with only the project's frames and the last."""
    parts = []
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    for raised in filter(lambda found: found is not None, (cause, error)):
        assert raised is not None
        frames = traceback.extract_tb(raised.__traceback__)
        kept = [f for f in frames if f.filename.startswith(root) or f is frames[-1]]
        del kept[_MOST_FRAMES // 2 : -_MOST_FRAMES // 2]
        said = "".join(traceback.format_exception_only(type(raised), raised))[:_LONGEST_REPORT]
        parts.append("".join(["Traceback:\n", *traceback.format_list(kept), said]))
    return "which led to this:\n".join(parts)


class Watcher:
    """Writes the events of a test run to the report.

    Each event is appended as it happens, so a run that is killed still tells how far it got.
    """

    def __init__(self, orders: dict[str, Any]) -> None:
        self.orders = orders
        self._wanted = {name: set(lines) for name, lines in orders["lines"].items()}
        self._count = sum(map(len, self._wanted.values()))
        self._declarations = Declarations(self._wanted)
        self._real_names: dict[str, str] = {}
        self._reached: set[tuple[str, int]] = set()
        self._report = os.open(orders["report"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._dumps, self._write = json.dumps, os.write  # Tests may patch these.
        # A process that a test started counts toward that test, and has no tests of its own.
        self._current: str | None = os.environ.get(_CURRENT)
        self._spectrum = Spectrum(orders["root"]) if orders.get("spectrum") else None
        self._recorder: Any = None
        if orders.get("record"):
            sys.path.append(orders["record"]["path"])
            module = importlib.import_module(orders["record"]["module"])
            self._recorder = module.start(orders["record"]["targets"])
        self.left_out = frozenset(orders.get("left_out", ()))
        """The tests that are not to run."""
        functions = {(file, name) for file, name in orders.get("recorded", ())}
        edited = {(file, name) for file, name in orders.get("edited", ())}
        self.dependence = Dependence(edited, orders["root"]) if edited else None
        functions |= edited
        if orders.get("traces_few") and not self._spectrum:
            functions |= self._declarations.functions()
        self._traces_all = not functions or bool(self._count and not self._declarations.functions())
        self._tracer = None
        if self._traces_all and self.dependence:
            self.dependence.give_up()
        if not self._traces_all:
            self._tracer = trace_only(functions, self._on_entry, self._trace_all)
        self._trace()
        atexit.register(self._leave)

    @property
    def is_in_a_test(self) -> bool:
        return self._current is not None

    def emit(self, event: str, **fields: Any) -> None:
        self._write(self._report, f"{self._dumps({'event': event, **fields})}\n".encode())

    def start(self, test: str) -> None:
        self._flush()
        self._current = os.environ[_CURRENT] = test
        self.emit("start", test=test)
        self._trace()
        if self.dependence:
            self.dependence.begin()
        if self._recorder is not None:
            self._recorder.begin(test)

    def finish(
        self, status: str, error: BaseException | None = None, message: str = "", printed: str = ""
    ) -> None:
        self._flush()
        fields = self.describe(error) if error else {}
        if fields.get("report") and printed.strip():
            fields["report"] += f"It printed:\n{printed[-_LONGEST_MESSAGE:]}"
        if message:
            fields["message"] = message[:_LONGEST_REPORT]
        self.emit("result", test=self._current, status=status, **fields)
        if self.dependence:
            self.emit("depends", test=self._current, functions=self.dependence.end())
        self._current = None
        os.environ.pop(_CURRENT, None)

    def collected(self, test: str) -> None:
        """Report a test that was found, in a run that only collects."""
        self.emit("result", test=test, status="skipped")

    def broken(self, name: str, error: BaseException) -> None:
        """Report that something that holds tests could not be loaded or set up."""
        self.emit("broken", test=name, **self.describe(error))

    def unloaded(self, file: str, error: BaseException | None) -> None:
        """Report a test file that could not be imported, or with no `error`, skipped itself."""
        fields = (
            self.describe(error) if error else {"message": "it skips itself", "status": "skipped"}
        )
        self.emit("unloaded", test=file, **fields)

    def describe(self, error: BaseException) -> dict[str, Any]:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename.startswith(self.orders["root"])]
        said = "".join(traceback.format_exception_only(type(error), error)).strip()
        where = f" at `{own[-1].line}`" if own and own[-1].line else ""
        watched = [frame for frame in frames if self._real_name(frame.filename) in self._wanted]
        return {
            "message": said[:_LONGEST_MESSAGE] + _refused_address(error) + where,
            "kind": type(error).__name__,
            "report": _report_of(error, self.orders["root"]) if self.orders.get("explain") else "",
            "raised_at": [
                [self._real_name(frame.filename), frame.lineno] for frame in watched[-20:]
            ],
        }

    def _real_name(self, name: str) -> str:
        if name not in self._real_names:
            self._real_names[name] = os.path.realpath(name)
        return self._real_names[name]

    def _trace(self) -> None:
        if self._traces_all and (on_call := self._listener()):
            sys.settrace(on_call)
            threading.settrace(on_call)
        elif self._tracer:
            self._tracer.reset()

    def _listener(self) -> Any:
        """The trace function of whatever wants to see calls, if anything does."""
        if self._spectrum:
            return self._spectrum.on_call
        return self._on_call if self._count else getattr(self._recorder, "on_call", None)

    def _trace_all(self) -> None:
        self._traces_all = True
        if self.dependence:
            self.dependence.give_up()
        self._trace()

    def _on_entry(self, frame: FrameType, function: Function) -> Any:
        if self.dependence:
            self.dependence.note(frame, function)
        is_done = self._traces_all or 0 < self._count <= len(self._reached)
        on_call = None if is_done else self._listener()
        return on_call and on_call(frame, "call", None)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        name = self._real_name(frame.f_code.co_filename)
        wanted, declarations = self._wanted.get(name, ()), self._declarations
        may_read = declarations.may_be_read_by(frame.f_code)
        if not may_read and (not wanted or frame.f_code.co_firstlineno > max(wanted)):
            return None

        def on_line(frame: FrameType, event: str, argument: object) -> Any:
            if event == "line" and (may_read or frame.f_lineno in wanted):
                if frame.f_lineno in wanted and declarations.counts(name, frame):
                    self._reached.add((name, frame.f_lineno))
                if may_read:
                    self._reached.update(declarations.read_by(frame, self._reached))
                if len(self._reached) >= self._count:
                    sys.settrace(None)  # There is nothing more to learn from this test.
                    return None
            return on_line

        return on_line

    def _flush(self) -> None:
        reached, self._reached = self._reached, set()
        if reached:
            self.emit("lines", test=self._current, lines=sorted(reached.copy()))
        if self._spectrum:
            self.emit("lines", test=self._current, files=self._spectrum.take())

    def _leave(self) -> None:
        sys.settrace(None)
        self._flush()
        if self.dependence:
            self.emit("depends", functions=self.dependence.shared())
        if self._recorder is not None:
            self.emit("calls", calls=self._recorder.finish())
