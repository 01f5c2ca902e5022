"""A file's syntax tree, and what the code around a node says about it."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise

from techlead.analyzers.ty.server import Position
from techlead.syntax.parsing import parse_python

_ENVIRONMENT = re.compile(
    r"platform|version|\bos\.name\b|implementation|find_spec|\bhasattr\(|\bgetattr\(|sys\.modules"
    r"|(?<![a-z])(?:py\d+|pypy|win(?:32|dows)?|mswindows|linux|mac(?:os)?|darwin|posix|unix)(?![a-z])"
    r"|(?-i:\b_?(?:HAS|HAVE)_)|_available\b|_installed\b",
    re.I,
)
_EXPECTING = {"suppress", "raises", "assertRaises", "assertRaisesRegex", "assertRaisesMessage"}
_EXITS = (ast.Return, ast.Raise, ast.Continue)
_LONG_CHARACTERS = 10_000
"""A tree takes about a hundred times the memory of its text, so few long ones are kept."""
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Source:
    def __init__(self, text: str, tree: ast.Module) -> None:
        self.text, self.tree = text, tree

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Outer nodes come before those within them."""
        return list(ast.walk(self.tree))

    @cached_property
    def classes(self) -> list[ast.ClassDef]:
        return [node for node in self.nodes if isinstance(node, ast.ClassDef)]

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}

    def outward(self, node: ast.AST) -> Iterator[ast.AST]:
        """`node`, then each node that holds it."""
        yield node
        while node in self._parents:
            node = self._parents[node]
            yield node

    def covering(self, start: Position, end: Position) -> list[ast.AST]:
        """The nodes that hold all of a range, innermost first."""
        kinds = (ast.expr, ast.stmt, ast.alias, ast.keyword)
        return [
            node
            for node in reversed(self.nodes)
            if isinstance(node, kinds) and start_of(node) <= start and end <= end_of(node)
        ]

    def class_around(self, node: ast.AST) -> ast.ClassDef | None:
        return next((each for each in self.outward(node) if isinstance(each, ast.ClassDef)), None)

    def precaution(self, node: ast.AST, errors: Collection[str]) -> str | None:
        """How the code allows for `node` raising one of `errors`, if it does."""
        for child, parent in pairwise(self.outward(node)):
            if _expects(parent, child, errors):
                return "the code expects that this may fail"
            if any(_ENVIRONMENT.search(ast.unparse(test)) for test in _conditions(parent, child)):
                return "it depends on a test of the platform, a version or what is available"
        return None


def parse(text: str) -> Source | None:
    """None for broken code, and for syntax that is newer than the Python that runs Tech Lead."""
    return (_parse_long if len(text) > _LONG_CHARACTERS else _parse_short)(text)


def _parse(text: str) -> Source | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Source(text, parse_python(text))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


_parse_short, _parse_long = lru_cache(maxsize=32)(_parse), lru_cache(maxsize=6)(_parse)


def start_of(node: ast.expr | ast.stmt | ast.alias | ast.keyword) -> Position:
    return node.lineno - 1, node.col_offset


def end_of(node: ast.expr | ast.stmt | ast.alias | ast.keyword) -> Position:
    return (node.end_lineno or node.lineno) - 1, node.end_col_offset or 0


def last_name(node: ast.AST) -> str:
    """The `c` of `c`, `a.b.c`, `c(x)` and `c[x]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


def _names_in(nodes: Collection[ast.expr]) -> set[str]:
    return {last_name(each) for node in nodes for each in ast.walk(node)}


def _expects(parent: ast.AST, child: ast.AST, errors: Collection[str]) -> bool:
    if isinstance(parent, ast.Try | ast.TryStar) and child not in parent.finalbody:
        kinds = [each.type or ast.Name("BaseException") for each in parent.handlers]
        # The fallback for an optional import is as optional as the import.
        is_covered = child in parent.body or "ImportError" in errors
        return is_covered and not _names_in(kinds).isdisjoint(errors)
    if isinstance(parent, ast.With) and child in parent.body:
        managers = [each.context_expr for each in parent.items]
        expecting = [each for each in managers if last_name(each) in _EXPECTING]
        return not _names_in(expecting).isdisjoint(errors)
    return False


def _conditions(parent: ast.AST, child: ast.AST) -> Iterator[ast.expr]:
    """The tests in `parent` that decide whether `child` runs."""
    if isinstance(parent, ast.If | ast.IfExp) and child is not parent.test:
        yield parent.test
    elif isinstance(parent, ast.BoolOp) and isinstance(child, ast.expr):
        yield from parent.values[: parent.values.index(child)]
    elif isinstance(parent, ast.match_case) and parent.guard and child is not parent.guard:
        yield parent.guard
    elif isinstance(parent, ast.Match) and child is not parent.subject:
        yield parent.subject
    if isinstance(parent, (*FUNCTIONS, ast.ClassDef)):
        yield from (each for each in parent.decorator_list if "skip" in last_name(each).lower())
    block = getattr(parent, "body", None)
    if isinstance(block, list) and child in block and not isinstance(parent, ast.Module):
        for earlier in block[: block.index(child)]:
            if isinstance(earlier, ast.If) and isinstance(earlier.body[-1], _EXITS):
                yield earlier.test
