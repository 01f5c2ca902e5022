"""A test as a function of its literals, which reports what it asserts on instead of asserting."""

from __future__ import annotations

import ast
import contextlib
import copy
import functools
import inspect
import linecache
import sys
import unittest
from types import CodeType, FrameType, FunctionType
from typing import Any, Iterator

from ..effects.log import EFFECTS, REMARK
from ..goals import source_of, tree_of
from ..shapes import UNKNOWN
from .calls import Call
from .places import Place, Speller, shape_for

_ASSERTIONS = (
    *("Equal", "NotEqual", "True", "False", "Is", "IsNot", "IsNone", "IsNotNone", "In", "NotIn"),
    *("AlmostEqual", "Greater", "GreaterEqual", "Less", "LessEqual", "MultiLineEqual"),
    *("ListEqual", "TupleEqual", "DictEqual", "SequenceEqual"),
)
_NOT_INPUT = (
    "raises",
    "warns",
    "patch",
    "object",
    "setattr",
    "getattr",
    "hasattr",
    "skip",
    "approx",
    # A frame is varied where it is passed on, so that it keeps its columns.
    "DataFrame",
)
_MOST_OBSERVED = 40


class TestCall(Call):
    def __init__(self, frame: FrameType) -> None:
        super().__init__(frame)
        code = self.function.__code__
        self._lines = "".join(linecache.getlines(code.co_filename)).split("\n")
        node = next(
            copy.deepcopy(node)
            for node in ast.walk(tree_of("\n".join(self._lines)))
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
            and node.name == code.co_name
            and (node.decorator_list[0].lineno if node.decorator_list else node.lineno)
            == code.co_firstlineno
        )
        self._literals = _Literals(self._lines)
        node.body = [self._literals.visit(statement) for statement in node.body]
        tree = ast.fix_missing_locations(ast.Module([node], []))
        compiled = compile(tree, code.co_filename, "exec")
        rewritten = next(c for c in compiled.co_consts if getattr(c, "co_name", "") == code.co_name)
        if code.co_freevars or not isinstance(rewritten, CodeType):
            raise ValueError("The test is a closure.")
        scope = self.function.__globals__
        scope.update(_techlead_literal=self._literal, _techlead_observe=self._observe)
        scope.update(_techlead_error=self._expected_error)
        self._name, defaults = self.function.__qualname__, self.function.__defaults__
        self.function = FunctionType(rewritten, scope, code.co_name, defaults)
        for name in _ASSERTIONS:
            setattr(unittest.TestCase, f"assert{name}", self._observer())

    def places(self, speller: Speller, known: dict[str, Any]) -> list[Place]:
        places = [place for place in super().places(speller, known) if "expect" not in place.name]
        for name, live in self._literals.values.items():
            value, put = (
                speller.spell(name, live),
                functools.partial(self.overrides.__setitem__, name),
            )
            places.append(Place(name, value, shape_for(value, live, UNKNOWN, []), put))
        return places

    def tell(self, changes: dict[str, str], values: dict[str, str]) -> str:
        told = (f"{value} for {name.partition(' at ')[0]}" for name, value in changes.items())
        return f"the test with {' and '.join(told)}" if changes else "the test"

    def _watched(self, _name: str, value: Any) -> Any:
        return value

    def _literal(self, name: str) -> Any:
        return copy.deepcopy(self.overrides.get(name, self._literals.values[name]))

    def _observe(self, source: str, value: Any) -> Any:
        if len(self.asserted) < _MOST_OBSERVED:
            self.asserted.append((source, EFFECTS.call("", value).items[0]))
        return value

    @contextlib.contextmanager
    def _expected_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._observe("the error", type(error).__name__)
            words = error.args[:1] if error.args and type(error.args[0]) is str else ()
            EFFECTS.note(REMARK, EFFECTS.call(type(error).__name__, *words))
            raise

    def _observer(self) -> Any:
        def observe(_case: Any, *values: Any, **_: Any) -> None:
            line = inspect.getframeinfo(sys._getframe(1)).code_context or [""]
            for value in values[:2]:
                self._observe(line[0].strip()[:60], value)

        return observe


def texts_beside(frame: FrameType) -> list[str]:
    """The texts in the file of the test that `frame` runs."""
    try:
        tree = tree_of("".join(linecache.getlines(frame.f_code.co_filename)))
    except (SyntaxError, ValueError):
        return []
    prose = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    values = (n.value for n in ast.walk(tree) if isinstance(n, ast.Constant) and id(n) not in prose)
    return list(dict.fromkeys(v for v in values if isinstance(v, str) and 0 < len(v) < 400))


class _Literals(ast.NodeTransformer):
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self.values: dict[str, Any] = {}

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.Assert):
            parts = (
                [node.test.left, *node.test.comparators]
                if isinstance(node.test, ast.Compare)
                else [node.test]
            )
            observed = [self._observed(part) for part in parts if _literal(part) is None]
            return ast.copy_location(ast.Expr(ast.Tuple(observed, ast.Load())), node)
        if isinstance(node, ast.With) and "raises" in _callee(node.items[0].context_expr).lower():
            watch = ast.withitem(_call("error", node))
            node.items.append(watch)
            node.body = [self.visit(statement) for statement in node.body]
            return node
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_docstring or type(node).__name__ in ("JoinedStr", "TemplateStr", "match_case"):
            return node
        if isinstance(node, ast.Subscript):
            node.value = self.visit(node.value)
            return node
        if isinstance(node, ast.Call):
            name = _callee(node)
            if name in _NOT_INPUT:
                return node
            if name[6:] in _ASSERTIONS:
                node.args = [part if _literal(part) else self.visit(part) for part in node.args]
                return node
        if isinstance(node, ast.Assign) and "expect" in ast.dump(node.targets[0]):
            return node
        if isinstance(node, ast.expr) and (found := _literal(node)) and found[0] not in (None, ...):
            name = f"{source_of(node, self._lines)} at {node.lineno}:{node.col_offset}"
            self.values[name] = found[0]
            return _call("literal", node, ast.Constant(name))
        return self.generic_visit(node)

    def _observed(self, node: Any) -> Any:
        source = ast.Constant(source_of(node, self._lines))
        return _call("observe", node, source, self.visit(node))


def _callee(node: Any) -> str:
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def _literal(node: Any) -> tuple[Any] | None:
    try:
        return (
            (ast.literal_eval(node),)
            if not isinstance(getattr(node, "ctx", None), ast.Store)
            else None
        )
    except (ValueError, TypeError):
        return None


def _call(helper: str, place: Any, *given: Any) -> Any:
    call = ast.Call(ast.Name(f"_techlead_{helper}", ast.Load()), list(given), [])
    return ast.copy_location(call, place)
