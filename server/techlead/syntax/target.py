"""From a cursor, selection or name to the whole statements that a change may replace."""

from dataclasses import dataclass, replace
from typing import assert_never

from techlead.core.changes import find_hunks, follow
from techlead.core.document import Document, Span
from techlead.core.errors import ConflictError, InputError, suggestion
from techlead.core.request import Cursor, Place, Symbol
from techlead.syntax.indentation import dedent
from techlead.syntax.lexing import Kind
from techlead.syntax.outline import Outline, Statement, outline

MAX_SELECTION_LINES = 500
MAX_SELECTION_CHARACTERS = 30_000


@dataclass(frozen=True)
class Target:
    document: Document
    file: Outline
    span: Span
    statements: tuple[Statement, ...]
    """The selected statements, all in one block. There are none if only comments are selected."""
    ancestors: tuple[Statement, ...]
    """The blocks around them, outermost first."""
    is_named_by_file: bool = False
    """Whether the user named the file, and no place in it."""

    @property
    def code(self) -> str:
        """The selected code, moved to the left margin."""
        return dedent(self.file.text(self.span))

    @property
    def indent(self) -> str:
        if self.statements:
            return self.statements[0].indent
        return self.file.lines[self.span.start].indent if self.span else ""

    @property
    def names(self) -> list[str]:
        return [statement.name for statement in self.statements if statement.name]

    @property
    def is_definitions(self) -> bool:
        return bool(self.statements) and all(statement.name for statement in self.statements)

    @property
    def is_whole_file(self) -> bool:
        """Whether the whole file is selected, and not just a function that is alone in it."""
        is_all = not self.ancestors and len(self.statements) == len(self.file.statements)
        return is_all and (self.is_named_by_file or not self.is_definitions)

    @property
    def scopes(self) -> list[Statement]:
        """The classes and functions around the selection, outermost first."""
        return [ancestor for ancestor in self.ancestors if ancestor.name]


def find_target(document: Document, place: Place, *, whole_definitions: bool = False) -> Target:
    file = outline(document.text)
    match place:
        case None:
            span = Span(0, len(file.lines))
        case Symbol(name):
            span = _span_of_symbol(document, file, name)
        case Cursor(line):
            span = _span_at_cursor(document, file, line)
        case Span():
            span = _checked(document, place)
        case _:
            assert_never(place)
    target = _whole_statements(document, file, span)
    if not target.span and place is not None:
        raise InputError(f"Those lines of {document.path.name} are blank: select some code.")
    if whole_definitions and target.scopes and not target.is_definitions:
        scope = target.scopes[-1]
        if scope.is_function or not target.names:
            target = _whole_statements(document, file, scope.span)
    if len(target.span) > MAX_SELECTION_LINES or len(target.code) > MAX_SELECTION_CHARACTERS:
        raise InputError(
            f"The selection is over the limit of {MAX_SELECTION_LINES} lines or "
            f"{MAX_SELECTION_CHARACTERS:,} characters: select one function at a time."
        )
    return replace(target, is_named_by_file=place is None)


def move_target(target: Target, current: Document) -> Target:
    """The same code in a later version of its file."""
    span = follow(target.span, find_hunks(target.document.lines, current.lines))
    if span is None:
        # A diff may blame the selection for similar lines that were added next to it.
        lines = target.document.lines[target.span.start : target.span.stop]
        was, now = _copies(lines, target.document), _copies(lines, current)
        span = now[0] if len(was) == len(now) == 1 else None
    if span is not None:
        moved = _whole_statements(current, outline(current.text), span)
        # A line added just above or below, such as a decorator, can be part of the code too.
        if moved.span == span and moved.code == target.code and (span or not current.text.strip()):
            return replace(moved, is_named_by_file=target.is_named_by_file)
    raise ConflictError(
        f"The selected code in {current.path.name} was edited meanwhile, so the change was not "
        "applied: undo that edit, or run the action again."
    )


def _copies(lines: list[str], document: Document) -> list[Span]:
    return [
        Span(start, start + len(lines))
        for start, line in enumerate(document.lines)
        if [line] == lines[:1] and document.lines[start : start + len(lines)] == lines
    ]


def _checked(document: Document, span: Span) -> Span:
    count = len(document.lines)
    if not 0 <= span.start < span.stop <= count:
        raise InputError(
            f"{document.path.name} has no lines {span.start + 1}-{span.stop}: "
            f"give a range within 1-{count}, first line first."
        )
    return span


def _span_of_symbol(document: Document, file: Outline, name: str) -> Span:
    known = list(file.definitions())
    found = [statement for dotted, statement in known if dotted == name]
    found = found or [statement for dotted, statement in known if dotted.endswith(f".{name}")]
    if not found:
        names = dict.fromkeys(dotted for dotted, _ in known)
        remedy = suggestion(name, names) if names else "name the file alone, or some lines."
        raise InputError(f"{document.path.name} does not define `{name}`: {remedy}")
    span = Span(found[0].span.start, found[-1].span.stop)
    # Overloads, and a property with its setter, stand together and are one thing.
    if list(_whole_statements(document, file, span).statements) != found and len(found) > 1:
        ranges = " or ".join(
            f":{statement.span.start + 1}-{statement.span.stop}" for statement in found
        )
        raise InputError(f"{document.path.name} defines `{name}` more than once: use {ranges}.")
    return span


def _span_at_cursor(document: Document, file: Outline, line: int) -> Span:
    """The innermost definition at `line`, else the top-level statement there."""
    lines = file.lines
    # A cursor that rests on an indented, empty line is still in the block above it.
    while 0 < line < len(lines) and lines[line].kind is not Kind.START and lines[line].indent:
        line -= 1
    around = [statement for _, statement in file.definitions() if line in statement.span]
    around = around or [statement for statement in file.statements if line in statement.span]
    around = around or [
        statement for statement in file.statements if line in file.with_comments_above(statement)
    ]
    if not around:
        raise InputError(
            f"There is no code at the cursor in {document.path.name}: "
            "put it in a function, or select some lines."
        )
    return around[-1].span


def _whole_statements(document: Document, file: Outline, span: Span) -> Target:
    start, stop = span.start, span.stop
    while start < stop and file.lines[stop - 1].kind is Kind.BLANK:
        stop -= 1
    while start < stop and file.lines[start].kind is Kind.BLANK:
        start += 1
    span = Span(start, stop)
    ancestors: list[Statement] = []
    block = file.statements
    while True:
        touched = [index for index, statement in enumerate(block) if statement.span.overlaps(span)]
        if not touched:
            return Target(document, file, span, (), tuple(ancestors))
        first, last = touched[0], touched[-1]
        if first < last or not block[first].children or start < block[first].head.stop:
            break
        ancestors.append(block[first])
        block = block[first].children
    while first and block[first].continues_a_clause:
        first -= 1
    lacks_its_body = block[last].code.endswith(":") and not block[last].children
    while last + 1 < len(block) and (
        block[last + 1].continues_a_clause
        # A body that lost its indentation must be in reach of the change that restores it.
        or (lacks_its_body and block[last + 1].span.start == block[last].span.stop)
    ):
        last += 1
    span = Span(min(start, block[first].span.start), max(stop, block[last].span.stop))
    return Target(document, file, span, block[first : last + 1], tuple(ancestors))
