"""The functions and constants that the search edits, with the text of their syntax nodes."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from techlead.core.document import Document, Span, split_lines, with_line_feeds
from techlead.syntax.parsing import PARSE_ERRORS, parse_python

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True, eq=False)
class Unit:
    """An outermost function, or an assignment at the top of a module."""

    document: Document
    module: ast.Module
    node: ast.stmt
    owner: ast.ClassDef | None

    @property
    def name(self) -> str:
        """Empty for an assignment."""
        return self.node.name if isinstance(self.node, Function) else ""

    @cached_property
    def span(self) -> Span:
        first = min(own.lineno for own in (self.node, *getattr(self.node, "decorator_list", ())))
        return Span(first - 1, self.node.end_lineno or first)

    @cached_property
    def text(self) -> str:
        lines = self.document.lines[self.span.start : self.span.stop]
        return with_line_feeds("".join(lines)).removesuffix("\n") + "\n"

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self.lines))]

    def row(self, node: ast.AST) -> int:
        """The index in `lines` at which `node` begins."""
        return int(vars(node)["lineno"]) - 1 - self.span.start

    def range_of(self, node: ast.AST) -> tuple[int, int]:
        """Where `node` starts and stops in `text`."""
        own = vars(node)
        return (
            self._offset(own["lineno"], own["col_offset"]),
            self._offset(own["end_lineno"], own["end_col_offset"]),
        )

    def lines_of(self, node: ast.AST) -> tuple[int, int]:
        """The same for its whole lines."""
        return self._starts[self.row(node)], self._starts[
            vars(node)["end_lineno"] - self.span.start
        ]

    def source(self, node: ast.AST) -> str:
        return self.text[slice(*self.range_of(node))]

    def indent_of(self, node: ast.AST) -> str:
        line = self.lines[self.row(node)]
        return line[: len(line) - len(line.lstrip())]

    def begins_its_line(self, node: ast.AST) -> bool:
        return self.range_of(node)[0] == self.lines_of(node)[0] + len(self.indent_of(node))

    def _offset(self, line: int, column: int) -> int:
        row = min(max(line - 1 - self.span.start, 0), len(self.lines) - 1)
        # The tree counts columns in bytes.
        return self._starts[row] + len(self.lines[row].encode()[:column].decode(errors="ignore"))

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        nodes = ast.walk(self.node)
        return {child: node for node in nodes for child in ast.iter_child_nodes(node)}

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes that hold `node`, the innermost first."""
        while node in self.parents:
            yield (node := self.parents[node])

    @cached_property
    def parameters(self) -> list[str]:
        given = ast.walk(self.node.args) if isinstance(self.node, Function) else ()
        return [own.arg for own in given if isinstance(own, ast.arg) and own.arg not in _RECEIVERS]

    @cached_property
    def variables(self) -> list[str]:
        """Its parameters, and the names that it assigns."""
        found = [
            node.arg if isinstance(node, ast.arg) else node.id
            for node in ast.walk(self.node)
            if isinstance(node, ast.arg)
            or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        ]
        return [name for name in dict.fromkeys(found) if name not in (*_RECEIVERS, "_")]

    @cached_property
    def constants(self) -> list[object]:
        """Its numbers and short strings, with those that its docstring and comments mention."""
        values = [own.value for own in ast.walk(self.node) if isinstance(own, ast.Constant)]
        numbers = re.findall(r"(?<![\w.])(?:0|[1-9]\d{0,8})(?:\.\d+)?(?!\w)", self.text)
        strings = [own for own in values if isinstance(own, str) and len(own) < 20]
        return [*dict.fromkeys((*map(ast.literal_eval, numbers), *strings))]

    @cached_property
    def attributes(self) -> dict[str, list[str]]:
        """What its class, or else its module, reads from each name."""
        found: dict[str, dict[str, None]] = {}
        for node in ast.walk(self.owner or self.module):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                found.setdefault(node.value.id, {})[node.attr] = None
            elif self.owner and isinstance(node, Function) and not node.name.startswith("__"):
                found.setdefault("self", {})[node.name] = None
        return {name: list(own) for name, own in found.items()}

    @cached_property
    def neighbors(self) -> tuple[list[str], list[str]]:
        """The names of its module's functions, and of its constants."""
        functions = [own.name for own in self.module.body if isinstance(own, Function)]
        return functions, [name for own in self.module.body if (name := assigned_by(own))]


_RECEIVERS = ("self", "cls")


def assigned_by(statement: ast.AST) -> str:
    match statement:
        case ast.Assign(targets=[ast.Name(name)]):
            return name
        case ast.AnnAssign(target=ast.Name(name), value=ast.expr()):
            return name
    return ""


def names_read(node: ast.AST) -> set[str]:
    names = (own for own in ast.walk(node) if isinstance(own, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def find_units(places: Sequence[tuple[Document, Span]]) -> list[Unit]:
    """The units at each of `places`, in their order, and then the constants that they read."""
    known = {document: _units_in(document) for document in {own for own, _ in places}}
    found = [own for document, span in places for own in known[document] if own.span.overlaps(span)]
    read = {(unit.document, name) for unit in found for name in names_read(unit.node)}
    every = (unit for units in known.values() for unit in units)
    constants = (unit for unit in every if (unit.document, assigned_by(unit.node)) in read)
    return list(dict.fromkeys((*found, *constants)))


def _units_in(document: Document) -> list[Unit]:
    try:
        module = parse_python(with_line_feeds(document.text))
    except PARSE_ERRORS:
        return []

    def inside(node: ast.AST, owner: ast.ClassDef | None) -> Iterator[Unit]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, Function):
                yield Unit(document, module, child, owner)
            elif node is module and isinstance(child, ast.stmt) and assigned_by(child):
                yield Unit(document, module, child, None)
            elif not isinstance(child, ast.expr):
                yield from inside(child, child if isinstance(child, ast.ClassDef) else owner)

    return list(inside(module, None))
