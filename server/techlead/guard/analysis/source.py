"""One text of a Python file, and each way of reading it, made when first asked for."""

import ast
import warnings
from collections.abc import Iterator
from functools import cached_property, lru_cache
from weakref import WeakValueDictionary

from techlead.analyzers.ty.server import Position
from techlead.guard.analysis.nodes import end_of, start_of
from techlead.guard.analysis.symbols import Symbols, read_symbols
from techlead.syntax.outline import Outline, outline
from techlead.syntax.parsing import PARSE_ERRORS as PARSE_ERRORS
from techlead.syntax.parsing import parse_python

_LONG_CHARACTERS = 10_000
"""A tree takes about a hundred times the memory of its text, so few long ones are kept."""


class Source:
    """A text with its outline, syntax tree and symbols. They are shared, so never alter them.

    Every text has an outline. The rest raise one of `PARSE_ERRORS` for broken code.
    """

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def outline(self) -> Outline:
        return outline(self.text)

    @cached_property
    def _tree_or_error(self) -> ast.Module | Exception:
        try:
            with warnings.catch_warnings(action="ignore"):
                return parse_python(self.text)
        except PARSE_ERRORS as error:
            return error.with_traceback(None)

    @property
    def parses(self) -> bool:
        return isinstance(self._tree_or_error, ast.Module)

    @property
    def tree(self) -> ast.Module:
        if isinstance(self._tree_or_error, Exception):
            raise self._tree_or_error.with_traceback(None)
        return self._tree_or_error

    @cached_property
    def symbols(self) -> Symbols:
        return read_symbols(self.tree)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Every node of the tree, outer ones before those within them."""
        return list(ast.walk(self.tree))

    @cached_property
    def classes(self) -> list[ast.ClassDef]:
        """Every class, including those inside functions."""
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
        return next(
            (outer for outer in self.outward(node) if isinstance(outer, ast.ClassDef)), None
        )


_in_use: WeakValueDictionary[str, Source] = WeakValueDictionary()


def source_of(text: str) -> Source:
    """The `Source` of `text`: the same one for as long as anything holds it."""
    return _in_use.setdefault(text, Source(text))


_recent_short, _recent_long = lru_cache(maxsize=32)(source_of), lru_cache(maxsize=6)(source_of)


def parse(text: str) -> Source | None:
    """The `Source` of `text` if it has a syntax tree. The latest few are kept."""
    source = (_recent_long if len(text) > _LONG_CHARACTERS else _recent_short)(text)
    return source if source.parses else None
