"""The tree of a file's statements, from indentation alone, so that it survives syntax errors."""

import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from techlead.core.cells import MARKER
from techlead.core.document import Span
from techlead.syntax.lexing import Kind, Line, scan
from techlead.syntax.parsing import check_compiles, parse_python

_DEFINITION = re.compile(r"(?:async\s+)?(def|class)\s+(\w+)")
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_IMPORT = re.compile(r"(?:lazy\s+)?(?:import\s|from[\s.].*\bimport\b)", re.DOTALL)
_ONLY_A_STRING = re.compile(r'[rRuU]?"["\s]*')
_ASSIGNMENT = re.compile(r"(\w+)\s*(?::[^=]+)?=(?!=)")
_TYPE_ALIAS = re.compile(r"type\s+(?!(?:in|is|if|or|and)\b)(\w+)\s*[=\[]")
_PLACEHOLDER = re.compile(r"pass|\.\.\.|raise\s+NotImplemented(?:Error)?\b.*", re.DOTALL)
_NAME = re.compile(r"[^\W\d]\w*")
_MAX_DEPTH = 100
"""Python's own limit on nested blocks; deeper text is not code, and would exhaust the stack."""


@dataclass(frozen=True, eq=False)
class Statement:
    """A simple statement, or one clause of a compound one together with its body."""

    span: Span
    """The lines from the first decorator to the last line of the body."""
    head: Span
    """The statement's own logical line."""
    head_lines: tuple[Line, ...]
    decorators: tuple["Statement", ...] = ()
    children: tuple["Statement", ...] = ()

    @cached_property
    def code(self) -> str:
        """The head without comments, and with the contents of strings hidden."""
        return "\n".join(line.code for line in self.head_lines).strip()

    @property
    def source(self) -> str:
        """The head without comments."""
        return "\n".join(line.without_comment for line in self.head_lines).strip()

    @property
    def first_line(self) -> str:
        return self.head_lines[0].without_comment.strip()

    @property
    def indent(self) -> str:
        return self.head_lines[0].indent

    @cached_property
    def name(self) -> str | None:
        """The name of a function or class."""
        match = _DEFINITION.match(self.code)
        return match[2] if match else None

    @property
    def bound_name(self) -> str | None:
        """The name of a function or class, or the one name that an assignment or `type` sets."""
        match = (
            None if self.children else _ASSIGNMENT.match(self.code) or _TYPE_ALIAS.match(self.code)
        )
        return self.name or (match[1] if match else None)

    @property
    def is_class(self) -> bool:
        return self.name is not None and self.code.startswith("class")

    @property
    def is_function(self) -> bool:
        return self.name is not None and not self.is_class

    @property
    def is_import(self) -> bool:
        return bool(_IMPORT.match(self.code)) and ";" not in self.code

    @property
    def is_string(self) -> bool:
        return bool(_ONLY_A_STRING.fullmatch(self.code))

    @property
    def continues_a_clause(self) -> bool:
        return bool(_CLAUSE.match(self.code))

    @property
    def docstring(self) -> "Statement | None":
        has_one = self.name and self.children and self.children[0].is_string
        return self.children[0] if has_one else None

    @property
    def is_placeholder(self) -> bool:
        return bool(_PLACEHOLDER.fullmatch(self.code))

    @property
    def is_stub(self) -> bool:
        """Whether it is a definition whose body does nothing."""
        if self.name is None:
            return False
        if not self.children:
            on_the_same_line = self.code.rpartition(":")[2].strip()
            return not on_the_same_line or bool(_PLACEHOLDER.fullmatch(on_the_same_line))
        return all(child.is_string or child.is_placeholder for child in self.children)

    @cached_property
    def head_key(self) -> str:
        """A key that is equal for heads that differ only in layout, comments or kind of quote."""
        pieces = []
        for line in self.head_lines:
            for shown, real in zip(line.code, line.text, strict=False):
                if shown == '"' or not shown.isspace():
                    pieces.append('"' if real == "'" else real)
        return re.sub(r",(?=[]}])", "", "".join(pieces))

    @cached_property
    def key(self) -> tuple[object, ...]:
        """Like `head_key`, for the whole statement, docstrings aside."""
        body = (child.key for child in self.children if not child.is_string)
        return (*(decorator.head_key for decorator in self.decorators), self.head_key, *body)


@dataclass(frozen=True)
class Outline:
    lines: tuple[Line, ...]
    statements: tuple[Statement, ...]

    @property
    def code(self) -> str:
        return self.text(Span(0, len(self.lines)))

    def text(self, span: Span) -> str:
        return "".join(f"{line.text}\n" for line in self.lines[span.start : span.stop])

    def with_comments_above(self, statement: Statement) -> Span:
        start = statement.span.start
        while start and self.lines[start - 1].kind is Kind.COMMENT:
            if f"{self.lines[start - 1].text}\n" == MARKER:
                break
            start -= 1
        return Span(start, statement.span.stop)

    def definitions(self) -> Iterator[tuple[str, Statement]]:
        """Every function and class with its dotted name, in order."""
        return definitions(self.statements)


@lru_cache(maxsize=8)
def outline(text: str) -> Outline:
    lines = scan(text)
    heads: list[Statement] = []
    for number, line in enumerate(lines):
        if line.kind is Kind.START:
            stop = number + 1
            while stop < len(lines) and lines[stop].kind in (Kind.CONTINUATION, Kind.IN_STRING):
                stop += 1
            while not lines[stop - 1].text.strip():
                stop -= 1
            heads.append(Statement(Span(number, stop), Span(number, stop), (*lines[number:stop],)))
    heads.reverse()
    return Outline(tuple(lines), _take_block(heads, -1, 0))


def _take_block(heads: list[Statement], parent_width: int, depth: int) -> tuple[Statement, ...]:
    """Pop and nest the heads that are indented further than their parent."""
    block: list[Statement] = []
    while heads and (width := len(heads[-1].indent.expandtabs())) > parent_width:
        statement = heads.pop()
        children = _take_block(heads, width, depth + 1) if depth < _MAX_DEPTH else ()
        decorators: list[Statement] = []
        while block and statement.name and block[-1].code.startswith("@"):
            decorators.insert(0, block.pop())
        if children or decorators:
            first, last = (*decorators, statement)[0], (statement, *children)[-1]
            span = Span(first.span.start, last.span.stop)
            statement = replace(statement, span=span, decorators=(*decorators,), children=children)
        block.append(statement)
    return tuple(block)


def walk(statements: Iterable[Statement]) -> Iterator[Statement]:
    for statement in statements:
        yield statement
        yield from walk(statement.children)


def overlapping(statements: Sequence[Statement], span: Span) -> Iterator[Statement]:
    """Like `walk`, but only those that overlap `span`. It bisects, as files can be long."""
    first = bisect_left(statements, span.start, key=lambda own: own.span.stop)
    stop = bisect_right(statements, span.stop, key=lambda own: own.span.start)
    for statement in statements[first:stop]:
        if statement.span.overlaps(span):
            yield statement
        yield from overlapping(statement.children, span)


def in_scope(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Like `walk`, but into `if`, `try` and the like only, not into functions and classes."""
    for statement in statements:
        yield statement
        if statement.name is None:
            yield from in_scope(statement.children)


def definitions(
    statements: Iterable[Statement], prefix: str = "", *, local: bool = True
) -> Iterator[tuple[str, Statement]]:
    """Functions and classes with their dotted names; with `local`, those in functions too."""
    for statement in in_scope(statements):
        if statement.name:
            name = prefix + statement.name
            yield name, statement
            if local or statement.is_class:
                yield from definitions(statement.children, f"{name}.", local=local)


def names_in(text: str) -> set[str]:
    """Every word that could be a name. Strings count, for f-strings and quoted annotations."""
    return set(_NAME.findall(text))


@lru_cache(maxsize=8)
def syntax_error(text: str, *, whole_file: bool = True) -> SyntaxError | None:
    """Why no Python would compile `text`. A fragment may `return` or `break`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            if whole_file:
                check_compiles(text)
            else:
                parse_python(text)
    except SyntaxError as error:
        return error.with_traceback(None)
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error) or "nested too deeply")
    return None
