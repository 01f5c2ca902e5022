"""One candidate: a piece of a unit's text, and what is to stand in its place."""

import ast
import re
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from techlead.agents.fix.search.units import Unit
from techlead.core.changes import FileChange, with_line_ends_of
from techlead.core.document import Span, with_line_feeds
from techlead.syntax.lexing import scan
from techlead.syntax.parsing import PARSE_ERRORS, parse_python

Rewrite = tuple[float, str]
"""A cost, and a new text for a node."""
_OPEN, _CLOSE = "\0(", "\0)"
"""Parentheses that go again unless they are needed. No source holds a null character."""
_INNERMOST = re.compile("\0\\(([^\0]*)\0\\)")
_ATOMS = (ast.Name, ast.Constant, ast.Call, ast.Attribute, ast.Subscript, ast.List, ast.Dict)


@dataclass(frozen=True)
class Edit:
    unit: Unit
    start: int
    stop: int
    written: str
    """It may hold the parentheses of `grouped`."""
    cost: float
    """How unlikely it is to be the fix. One more makes it about a third as likely."""
    by_model: bool = False

    @property
    def new(self) -> str:
        return self.written.replace("\0", "")

    @property
    def text(self) -> str:
        """The whole unit, edited."""
        return self.unit.text[: self.start] + self.new + self.unit.text[self.stop :]

    @property
    def row(self) -> int:
        return self.unit.text.count("\n", 0, self.start)

    @property
    def span(self) -> Span:
        """The lines of the file that it touches. An addition of whole lines touches none."""
        ended = self.unit.text[self.start : self.stop]
        count = ended.count("\n") + bool(ended.rpartition("\n")[2])
        return Span(self.row, self.row + count).moved(self.unit.span.start)

    @property
    def keeps_comments(self) -> bool:
        if "#" not in self.unit.text[self.start : self.stop]:
            return True
        old, new = (
            Counter(line.comment.strip() for line in scan(text))
            for text in (self.unit.text, self.text)
        )
        return not (old - new).keys() - {""}

    @cached_property
    def tree(self) -> ast.AST | None:
        return tree_of(self.text)

    @cached_property
    def meaning(self) -> tuple[Unit, str]:
        """Equal for edits that differ only in their layout."""
        return self.unit, ast.dump(self.tree) if self.tree else ""

    @cached_property
    def change(self) -> FileChange:
        document, span = self.unit.document, self.unit.span
        above, below = "".join(document.lines[: span.start]), "".join(document.lines[span.stop :])
        after = with_line_ends_of(document.text, with_line_feeds(above + self.text + below))
        return FileChange(
            document, after, span, Span(span.start, span.start + self.text.count("\n"))
        )

    def costing(self, more: float) -> "Edit":
        return replace(self, cost=self.cost + more)

    def without_needless_parentheses(self) -> "Edit":
        edit = self
        while found := _INNERMOST.search(edit.written):
            before, after = edit.written[: found.start()], edit.written[found.end() :]
            edit = replace(edit, written=f"{before}{found[1]}{after}")
            if edit.meaning != self.meaning:
                edit = replace(edit, written=f"{before}({found[1]}){after}")
        return edit


def grouped(text: str) -> str:
    return f"{_OPEN}{text}{_CLOSE}"


def operand(unit: Unit, node: ast.AST) -> str:
    """The text of `node`, fit to stand beside any operator."""
    return unit.source(node) if isinstance(node, _ATOMS) else grouped(unit.source(node))


def tree_of(text: str) -> ast.AST | None:
    """The tree of statements at any margin, or None if they do not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_python(f"if True:\n{text}" if text[:1].isspace() else text)
    except PARSE_ERRORS:
        return None
