"""Tracing a few functions, while all other code runs at full speed.

`sys.settrace` alone slows a test suite to half. From Python 3.12, `sys.monitoring` can leave other
code alone. Before that, the functions are compiled with a first statement that turns tracing on.
"""

from __future__ import annotations

import ast
import builtins
import importlib.machinery
import inspect
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, Callable, Tuple

Function = Tuple[str, str]
"""A real path, and the dotted name of a function there. What is defined inside belongs to it."""
OnEntry = Callable[[FrameType, Function], Any]
"""Gives the frame's trace function, as the one for `sys.settrace` does, or None."""

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_ENTER = "_techlead_enter"
_PROLOGUE = f"try: {_ENTER}({{!r}})\nexcept NameError: pass"
"""The function may be sent to another process, which does not have that name."""
_READS_BYTECODE = re.compile(rb"numba|jit\b|triton|taichi|torch|tensorflow|\bpony\b")
"""Libraries that compile functions again, and would stumble over the added statement."""
_SPARE_TOOL = 4


def trace_only(functions: set[Function], on_entry: OnEntry, on_lost: Callable[[], None]) -> Any:
    """Call `on_entry` whenever one of `functions` starts, from now on.

    `on_lost` is called if that fails, now or later. Call the result's `reset` between tests.
    """
    kind = _Monitor if hasattr(sys, "monitoring") else _Prologues
    return kind(functions, on_entry, on_lost)


class _Monitor:
    def __init__(
        self, functions: set[Function], on_entry: OnEntry, on_lost: Callable[[], None]
    ) -> None:
        self._functions, self._on_entry = functions, on_entry
        self._names = {name for _, name in functions}
        self._known: dict[tuple[str, str], Function] = {}
        monitoring = self._monitoring = vars(sys)["monitoring"]
        if monitoring.get_tool(_SPARE_TOOL):
            on_lost()
            return
        monitoring.use_tool_id(_SPARE_TOOL, "techlead")
        monitoring.register_callback(_SPARE_TOOL, monitoring.events.PY_START, self._on_start)
        monitoring.register_callback(_SPARE_TOOL, monitoring.events.LINE, self._on_line)
        monitoring.set_events(_SPARE_TOOL, monitoring.events.PY_START)

    def reset(self) -> None:
        """Each entry decides anew whether its lines are traced."""

    def _on_start(self, code: Any, _offset: int) -> Any:
        key = code.co_filename, code.co_qualname.partition(".<locals>")[0]
        if key[1] in self._names and key not in self._known:
            self._known[key] = os.path.realpath(key[0]), key[1]
        if self._known.get(key) not in self._functions:
            return self._monitoring.DISABLE
        frame = sys._getframe(1)
        frame.f_trace = self._on_entry(frame, self._known[key])
        lines = self._monitoring.events.LINE if frame.f_trace else 0
        self._monitoring.set_local_events(_SPARE_TOOL, code, lines)
        return None

    def _on_line(self, _code: CodeType, _line: int) -> None:
        frame = sys._getframe(1)
        if frame.f_trace:
            frame.f_trace = frame.f_trace(frame, "line", None)


class _Prologues:
    def __init__(
        self, functions: set[Function], on_entry: OnEntry, on_lost: Callable[[], None]
    ) -> None:
        self._functions, self._on_entry, self._on_lost = functions, on_entry, on_lost
        self._files = {file for file, _ in functions}
        self._endings = tuple(Path(file).name for file in self._files)
        self._compiled: list[CodeType] = []
        self._has_suspended_frames = False
        vars(builtins)[_ENTER] = self._enter
        sys.dont_write_bytecode = True
        loader: Any = importlib.machinery.SourceFileLoader
        as_it_was = loader.source_to_code

        def source_to_code(own: Any, data: Any, path: Any, **options: Any) -> Any:
            file = self._wanted(os.fspath(path))
            if file and isinstance(data, bytes) and not _READS_BYTECODE.search(data):
                tree = self._with_prologues(ast.parse(data, path), file)
                self._compiled.append(as_it_was(own, tree, path, **options))
                return self._compiled[-1]
            return as_it_was(own, data, path, **options)

        loader.source_to_code = source_to_code
        sys.addaudithook(self._audit)
        loaded = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
        if any(self._wanted(file) for file in loaded if isinstance(file, str)):
            on_lost()

    def reset(self) -> None:
        self._has_suspended_frames = False
        if sys.gettrace() is _ignore:
            sys.settrace(None)

    def _wanted(self, path: str) -> str:
        real = os.path.realpath(path) if path.endswith(self._endings) else ""
        return real if real in self._files else ""

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        """Notice a file that runs with no prologues, as from a loader that checks types."""
        if event == "exec" and isinstance(code := details[0], CodeType):
            is_ours = any(code is own for own in self._compiled)
            if not is_ours and self._wanted(code.co_filename):
                self._on_lost()

    def _with_prologues(self, tree: ast.Module, file: str) -> ast.Module:
        for name, outer in list(functions_in(tree, "")):
            if (file, name) in self._functions:
                for node in [node for node in ast.walk(outer) if isinstance(node, _DEFINITIONS)]:
                    prologue = ast.parse(_PROLOGUE.format((file, name))).body[0]
                    for part in ast.walk(prologue):
                        vars(part).update(lineno=node.lineno, end_lineno=node.lineno)
                        vars(part).update(col_offset=0, end_col_offset=0)
                    node.body.insert(ast.get_docstring(node) is not None, prologue)
        return tree

    def _enter(self, function: Function) -> None:
        frame = sys._getframe(1)
        trace = self._on_entry(frame, function)
        # No event comes for the line that has already begun.
        if trace is None or trace(frame, "line", None) is None:
            return
        self._has_suspended_frames |= bool(frame.f_code.co_flags & _RESUMABLE)
        is_outermost = sys.gettrace() is not _ignore

        def on_event(frame: FrameType, event: str, argument: object) -> Any:
            is_last = event == "return" and is_outermost and not self._has_suspended_frames
            if trace(frame, event, argument) is None or is_last:
                sys.settrace(None)
            return on_event

        frame.f_trace = on_event
        sys.settrace(_ignore)


def _ignore(*_: object) -> None:
    """While a thread has this, the frames that were given a trace function are traced."""


def functions_in(node: ast.AST, prefix: str) -> Iterator[tuple[str, Any]]:
    """The functions and methods that are not inside a function, by dotted name."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _DEFINITIONS):
            yield prefix + child.name, child
        elif isinstance(child, ast.ClassDef):
            yield from functions_in(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from functions_in(child, prefix)
