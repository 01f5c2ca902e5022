"""The lines that run when something is only declared, and what shows that it was put to use.

An import runs the line of a one-line `def` and of every class attribute. So a `def` counts when it
is called, and a class or its attribute when code that no import started reads it.
"""

from __future__ import annotations

import ast
import dis
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import NamedTuple

from .tracing import Function, functions_in

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LOADS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_GLOBAL", "LOAD_NAME")


class _Declared(NamedTuple):
    """A wanted line of a class."""

    file: str
    line: int
    owner: str
    attribute: str | None


class Declarations:
    def __init__(self, wanted: dict[str, set[int]]) -> None:
        self._wanted = wanted
        self._functions: dict[tuple[str, int], str] = {}
        """For a line of a declaration, the one function in which running it counts."""
        self._by_name: dict[str, list[_Declared]] = {}
        self._loads: dict[CodeType, dict[int, set[str]]] = {}
        self._holders: dict[Function, set[tuple[str, int]]] = {}
        for file in filter(wanted.get, wanted):
            try:
                tree = ast.parse(Path(file).read_bytes())
            except (OSError, SyntaxError, ValueError, RecursionError):
                continue  # Then it cannot be imported either.
            self._read(file, tree)

    def functions(self) -> set[Function]:
        """The functions that hold the wanted lines. Empty unless tracing those is enough."""
        held = {place for places in self._holders.values() for place in places}
        is_enough = len(held) == sum(map(len, self._wanted.values())) and not self._by_name
        return set(self._holders) if is_enough else set()

    def counts(self, file: str, frame: FrameType) -> bool:
        """Whether the line that `frame` runs is put to use, and not just declared."""
        name = frame.f_code.co_name
        return self._functions.get((file, frame.f_lineno), name) == name

    def may_be_read_by(self, code: CodeType) -> bool:
        return bool(self._by_name) and not self._by_name.keys().isdisjoint(code.co_names)

    def read_by(self, frame: FrameType, known: set[tuple[str, int]]) -> list[tuple[str, int]]:
        """The wanted lines of what the line of `frame` reads, less those in `known`."""
        names = self._loads_of(frame.f_code).get(frame.f_lineno, ())
        new = [found for name in names for found in self._by_name[name] if found[:2] not in known]
        if not new or _is_importing(frame):
            return []
        classes = _classes_at_hand(frame)
        return [found[:2] for found in new if any(_inherits(kind, found) for kind in classes)]

    def _read(self, file: str, tree: ast.Module) -> None:
        for name, function in functions_in(tree, ""):
            for line in self._wanted[file].intersection(_lines(function)):
                self._holders.setdefault((file, name), set()).add((file, line))
        for statement in tree.body:
            is_simple = not hasattr(statement, "body")
            if is_simple and any(isinstance(node, ast.Lambda) for node in ast.walk(statement)):
                self._reserve(file, _lines(statement), "<lambda>")
        # Outer nodes come first, so the innermost has the last word on a line.
        for node in ast.walk(tree):
            if isinstance(node, _FUNCTIONS):
                self._reserve(file, range(node.lineno, node.body[0].lineno + 1), node.name)
            elif isinstance(node, ast.ClassDef):
                header = range(node.lineno, max(node.body[0].lineno, node.lineno + 1))
                self._declare(file, header, node.name, [])
                for statement in _simple_statements(node):
                    self._declare(file, _lines(statement), node.name, _names_set(statement))

    def _reserve(self, file: str, lines: range, function: str) -> None:
        self._functions.update(((file, line), function) for line in lines)

    def _declare(self, file: str, lines: range, owner: str, attributes: list[str]) -> None:
        self._reserve(file, lines, "<lambda>")
        for line in self._wanted[file].intersection(lines):
            for name in attributes or [owner]:
                declared = _Declared(file, line, owner, name if attributes else None)
                self._by_name.setdefault(name, []).append(declared)

    def _loads_of(self, code: CodeType) -> dict[int, set[str]]:
        if code not in self._loads:
            loads = self._loads[code] = {}
            starts, line = dict(dis.findlinestarts(code)), code.co_firstlineno
            for instruction in dis.get_instructions(code):
                line = starts.get(instruction.offset) or line
                if instruction.opname in _LOADS and instruction.argval in self._by_name:
                    loads.setdefault(line, set()).add(instruction.argval)
        return self._loads[code]


def _lines(statement: ast.stmt) -> range:
    return range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)


def _simple_statements(block: ast.AST) -> Iterator[ast.stmt]:
    """Those that run with `block`, also under an `if` or a `try`."""
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.stmt) and not hasattr(node, "body"):
            yield node
        elif not isinstance(node, (*_FUNCTIONS, ast.ClassDef, ast.expr)):
            yield from _simple_statements(node)


def _names_set(statement: ast.stmt) -> list[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _is_importing(frame: FrameType | None) -> bool:
    while frame is not None:
        code = frame.f_code
        # A docstring's example runs as a module too, but has no file.
        is_a_module = code.co_name == "<module>" and not code.co_filename.startswith("<")
        if is_a_module and frame.f_globals.get("__name__") != "__main__":
            return True
        frame = frame.f_back
    return False


def _classes_at_hand(frame: FrameType) -> list[type]:
    """The classes that the code names or has an instance of. A tracer cannot see its stack.

    It avoids `isinstance` and `getattr`, which would wake a lazy object.
    """
    names, known = frame.f_code.co_names, frame.f_globals
    values = [known[name] for name in names if name in known]
    values += frame.f_locals.values() if frame.f_locals is not known else ()
    modules = [vars(value) for value in values if type(value) is ModuleType]
    values += [module[name] for module in modules for name in names if name in module]
    return [value if issubclass(type(value), type) else type(value) for value in values]


def _inherits(kind: type, declared: _Declared) -> bool:
    for base in kind.__mro__:
        if base.__name__ == declared.owner:
            file = getattr(sys.modules.get(base.__module__), "__file__", None)
            if file and os.path.realpath(file) == declared.file:
                return True
        if declared.attribute in vars(base):
            return False  # A subclass overrides it.
    return False
