"""Parsing a piece of a text by itself, into nodes with their positions in the whole."""

import ast
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import TypeVar

from techlead.syntax.tokenizer import Token

Position = tuple[int, int]
"""As in `ast`: a line from 1, and a column in UTF-8 bytes."""
_Node = TypeVar("_Node", bound=ast.AST)
_NEED_PARENTHESES = (ast.Tuple, ast.GeneratorExp, ast.NamedExpr, ast.Yield, ast.YieldFrom)


def is_native(source: str) -> bool:
    """Whether this interpreter parses `source` as it is."""
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True


def start_of(node: ast.AST) -> Position:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def end_of(node: ast.AST) -> Position:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


class Pieces:
    """A text whose lines end in line feeds. Reading a broken piece raises SyntaxError."""

    def __init__(self, text: str, parse: Callable[[str], ast.Module]) -> None:
        self.text, self._parse = text, parse
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return line, len(self.text[self._line_starts[line - 1] : offset].encode())

    def source(self, tokens: Sequence[Token]) -> str:
        if not tokens:
            raise SyntaxError("expected an expression")
        return self.text[tokens[0].start : tokens[-1].end]

    def place(self, node: _Node, start: int, end: int) -> _Node:
        """Give `node` the position of the text between two offsets."""
        return _place(node, self.position(start), self.position(end))

    def statement(self, tokens: Sequence[Token]) -> ast.stmt:
        return self._moved(self._parse(self.source(tokens)).body[0], tokens[0].start, 0)

    def expression(self, tokens: Sequence[Token], bare: tuple[type, ...] = ()) -> ast.expr:
        """An expression. `bare` has the kinds, such as a tuple, that need no parentheses there."""
        match self._parse(f"({self.source(tokens)})").body:
            case [ast.Expr(node)]:
                # Parentheses are part of a tuple or a generator, and of no other node.
                is_bare = start_of(node) == (1, int(not isinstance(node, _NEED_PARENTHESES[:2])))
                if not (is_bare and isinstance(node, _NEED_PARENTHESES)):
                    return self._moved(node, tokens[0].start, 1)
                if isinstance(node, bare):
                    self._moved(node, tokens[0].start, 1)
                    return self.place(node, tokens[0].start, tokens[-1].end)
        raise SyntaxError("expected one expression")

    def _moved(self, root: _Node, offset: int, lead: int) -> _Node:
        """Move a tree to `offset`, from a text that had `lead` characters before the piece."""
        first, indent = self.position(offset)

        def moved(line: int, column: int) -> Position:
            return first + line - 1, column + (indent - lead if line == 1 else 0)

        for node in ast.walk(root):
            if hasattr(node, "lineno"):
                _place(node, moved(*start_of(node)), moved(*end_of(node)))
        return root


def _place(node: _Node, start: Position, end: Position) -> _Node:
    vars(node).update(
        lineno=start[0], col_offset=start[1], end_lineno=end[0], end_col_offset=end[1]
    )
    return node
