"""What the inputs must make each version do, before their agreement says anything of a change.

Running a line is not enough: a condition that only one version has must come out both ways, and a
statement that only one has must run in that one. Marks in the compiled code show which did.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import sys
from types import CodeType
from typing import Any, Iterator, NamedTuple

MARKS: set[int] = set()
"""The marks that the current run has passed."""
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_OPPOSITES = {"IsNot": "Is", "NotEq": "Eq", "NotIn": "In"}
_NO_ACT = (ast.Pass, ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom)


class Goal(NamedTuple):
    mark: int
    function: str
    line: int
    missed: str
    """What to say if no input reaches it."""


def _test(mark: int, value: Any) -> Any:
    # If it has no truth value, the code that asks next will say so.
    with contextlib.suppress(Exception):
        MARKS.add(mark + (not value))
    return value


def _caught(mark: int, kind: Any) -> None:
    if isinstance(sys.exc_info()[1], kind):
        MARKS.add(mark)


def functions_in(body: list[Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The functions and methods, also those under an `if` or a `try`, by dotted name."""
    for node in body:
        if isinstance(node, _FUNCTIONS):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from functions_in(node.body, f"{prefix}{node.name}.")
        else:
            for field in ("body", "handlers", "orelse", "finalbody"):
                yield from functions_in(getattr(node, field, []), prefix)


@functools.lru_cache(maxsize=None)
def tree_of(text: str) -> ast.Module:
    """A shared tree, which must not be altered."""
    return ast.parse(text)


@functools.lru_cache(maxsize=None)
def instrument(text: str, other: str, file: str) -> tuple[CodeType, list[Goal]]:
    """`text` compiled with marks in the functions that `other` does not have, and its goals."""
    vars(builtins).update(_techlead_mark=MARKS.add, _techlead_test=_test, _techlead_caught=_caught)
    tree = ast.parse(text)
    marked, others = _to_mark(text, other), _to_mark(other, text)
    rest = [
        node for name, node in functions_in(tree_of(other).body) if (name, node.lineno) in others
    ]
    marker = _Marker(text.split("\n"), rest)
    for name, node in list(functions_in(tree.body)):
        if (name, node.lineno) in marked:
            marker.mark(name, node)
    return compile(tree, file, "exec", dont_inherit=True), marker.goals


def marked_functions(text: str, other: str) -> set[str]:
    """The functions of `text` that `instrument` puts marks in."""
    return {name for name, _ in _to_mark(text, other)}


@functools.lru_cache(maxsize=None)
def _to_mark(text: str, other: str) -> set[tuple[str, int]]:
    """The changed functions, and those that only this version of them calls, with their lines."""
    own, others = _sources(text), _sources(other)
    changed, replaced = (
        [(key[0], node) for key, node in side.items() if key not in opposite]
        for side, opposite in ((own, others), (others, own))
    )
    called = _callees(changed) - _callees(replaced)
    short = [_as_called(name) for name, _ in own]
    helpers = [
        (name, node)
        for (name, _), node in own.items()
        if _as_called(name) in called and short.count(_as_called(name)) == 1
    ]
    return {(name, node.lineno) for name, node in changed + helpers}


def _sources(text: str) -> dict[tuple[str, str], Any]:
    lines = text.split("\n")
    return {
        (name, "\n".join(lines[node.lineno - 1 : node.end_lineno])): node
        for name, node in functions_in(tree_of(text).body)
    }


def _as_called(name: str) -> str:
    """The name of a function, or that of a method after a dot."""
    return name[max(name.rfind("."), 0) :]


def _callees(functions: list[tuple[str, Any]]) -> set[str]:
    """The names that are called by themselves, or on `self` or `cls`."""
    callees = (n.func for _, f in functions for n in ast.walk(f) if isinstance(n, ast.Call))
    return {
        f".{callee.attr}" if isinstance(callee, ast.Attribute) else getattr(callee, "id", "")
        for callee in callees
        if getattr(getattr(callee, "value", None), "id", "") in ("self", "cls")
        or isinstance(callee, ast.Name)
    }


class _Marker(ast.NodeTransformer):
    def __init__(self, lines: list[str], others: list[ast.AST]) -> None:
        self.goals: list[Goal] = []
        self._lines, self._function, self._count = lines, "", 0
        self._others = {
            _essence(node) for other in others for node in ast.walk(other) if _is_compared(node)
        }
        self._conditions = {
            _essence(condition)
            for other in others
            for node in ast.walk(other)
            for condition in _conditions_of(node)
        }

    def mark(self, name: str, function: Any) -> None:
        self._function = name
        function.body = self._block(function.body)
        ast.fix_missing_locations(function)

    def generic_visit(self, node: Any) -> Any:
        for field, value in ast.iter_fields(node):
            if field == "test" and not isinstance(node, ast.Assert):
                node.test = self._condition(value)
            elif field == "ifs":
                node.ifs = list(map(self._condition, value))
            elif field in ("annotation", "returns", "pattern", "type_params"):
                continue
            elif isinstance(value, ast.AST):
                setattr(node, field, self.visit(value))
            elif isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                setattr(node, field, self._block(value))
            elif isinstance(value, list):
                value[:] = [self.visit(v) if isinstance(v, ast.AST) else v for v in value]
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        tested = _tested_in(node)
        node.values = [
            _call("test", self._both_ways(value), value, self.visit(value))
            if value in tested
            else self.visit(value)
            for value in node.values
        ]
        return node

    def visit_ExceptHandler(self, node: Any) -> Any:
        kinds = node.type.elts if isinstance(node.type, ast.Tuple) else []
        checks = [
            ast.Expr(_call("caught", self._goal(kind, "no `{}` was caught"), kind, kind))
            for kind in kinds
            if _essence(kind) not in self._others
        ]
        node.body = [*(ast.copy_location(c, node.body[0]) for c in checks), *self._block(node.body)]
        return node

    def _block(self, statements: list[Any]) -> list[Any]:
        marked = []
        for statement in statements:
            if _is_act(statement) and _essence(statement) not in self._others:
                mark = self._goal(statement, "`{}` never ran")
                marked.append(
                    ast.copy_location(ast.Expr(_call("mark", mark, statement)), statement)
                )
            marked.append(self.visit(statement))
        return marked

    def _condition(self, node: Any) -> Any:
        if isinstance(node, ast.BoolOp):
            node.values = list(map(self._condition, node.values))
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._condition(node.operand)
        elif not isinstance(node, ast.Constant):
            mark = self._both_ways(node)
            yes = ast.UnaryOp(ast.Not(), _call("mark", mark, node))
            return ast.copy_location(
                ast.IfExp(self.visit(node), yes, _call("mark", mark + 1, node)), node
            )
        return node

    def _both_ways(self, node: Any) -> int:
        """The mark for `node` being true. The next is for its being false."""
        is_goal = _essence(node) not in self._conditions and not isinstance(node, ast.BoolOp)
        mark = self._goal(node, "`{}` was never true" * is_goal)
        self._goal(node, "`{}` was never false" * is_goal)
        return mark

    def _goal(self, node: Any, missed: str) -> int:
        """A new mark. With nothing to say if it is `missed`, it only guides the search."""
        self._count += 1
        if missed:
            code = source_of(node, self._lines)
            self.goals.append(Goal(self._count, self._function, node.lineno, missed.format(code)))
        return self._count


def source_of(node: Any, lines: list[str]) -> str:
    """The code of `node`, short and on one line."""
    rows = [line.encode() for line in lines[node.lineno - 1 : node.end_lineno]]
    rows[-1] = rows[-1][: node.end_col_offset]
    code = " ".join(b" ".join(rows)[node.col_offset :].decode(errors="replace").split())
    return code if len(code) <= 60 else f"{code[:57]}..."


def _call(helper: str, mark: int, place: Any, *more: Any) -> Any:
    call = ast.Call(ast.Name(f"_techlead_{helper}", ast.Load()), [ast.Constant(mark), *more], [])
    return ast.copy_location(call, place)


def _is_act(node: Any) -> bool:
    """Whether it is a simple statement that does something."""
    if not isinstance(node, ast.stmt) or isinstance(node, _NO_ACT):
        return False
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_bare = isinstance(node, ast.AnnAssign) and node.value is None
    return not (is_text or is_bare or hasattr(node, "body") or hasattr(node, "cases"))


def _is_compared(node: Any) -> bool:
    return _is_act(node) or isinstance(node, (ast.Name, ast.Attribute))


def _tested_in(node: ast.BoolOp) -> list[Any]:
    """The operands whose truth is asked for. That of the last is, if it is a truth value."""
    *first, last = node.values
    is_negation = isinstance(last, ast.UnaryOp) and isinstance(last.op, ast.Not)
    return node.values if is_negation or isinstance(last, ast.Compare) else first


def _conditions_of(node: Any) -> Iterator[Any]:
    pending = [*getattr(node, "ifs", ()), *([node.test] if hasattr(node, "test") else ())]
    pending += _tested_in(node) if isinstance(node, ast.BoolOp) else ()
    for condition in pending:
        if isinstance(condition, ast.BoolOp):
            pending += condition.values
        elif isinstance(condition, ast.UnaryOp) and isinstance(condition.op, ast.Not):
            pending.append(condition.operand)
        else:
            yield condition


def _essence(node: Any) -> str:
    """The same for a statement with and without its annotation, and a test and its opposite."""
    if isinstance(node, ast.AnnAssign) and node.value:
        return ast.dump(node.target) + ast.dump(node.value)
    if isinstance(node, ast.Assign):
        return "".join(map(ast.dump, (*node.targets, node.value)))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return _essence(node.operand)
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        operator = type(node.ops[0]).__name__
        sides = ast.dump(node.left), ast.dump(node.comparators[0])
        return _OPPOSITES.get(operator, operator).join(sides)
    return ast.dump(node)
