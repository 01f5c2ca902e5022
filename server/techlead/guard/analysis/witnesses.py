"""The lines that show that a statement ran.

A tracer reports lines, and a statement's own line is not always the one to ask about: `else:` has
no code, and a `def` or a constant runs on import whether or not anything puts it to work.

A class, its attributes and a one-line `def` have their own lines among their witnesses. So a tracer
that is on during imports must report those only on use, as the tests' probe does.
"""

import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from techlead.core.document import Span
from techlead.syntax.outline import Outline, Statement, names_in, walk

_BARE_CLAUSE = re.compile(r"(?:else|try|finally)\s*:")
_LOCAL_DECLARATION = re.compile(r"(?:global|nonlocal)\s[^;]*|(\w+)\s*:[^=;]+")
_MAY_NOT_GO_ON = re.compile(
    r"(?:if|elif|else|for|while|try|except|finally|with|async|case|return|raise|break|continue)\b"
)


@dataclass(frozen=True)
class Located:
    """A statement, with the innermost function that it is part of. A `def` is part of its own."""

    statement: Statement
    function: Statement | None
    in_class: Statement | None = None
    """The class whose body runs it, if any."""

    @property
    def head(self) -> Span:
        """Its own lines: the decorators and the logical line, without the body."""
        return Span(self.statement.span.start, self.statement.head.stop)

    @property
    def is_declaration(self) -> bool:
        if self.function is None:
            return self.statement.is_import
        found = _LOCAL_DECLARATION.fullmatch(self.statement.code)
        return bool(found and not keyword.iskeyword(found[1] or ""))


class Witnesses:
    """The statements of one text, and for each the lines, from 1, of which any shows it ran."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.statements = list(_locate(outline.statements, None))

    def of(self, located: Located) -> frozenset[int]:
        statement, function = located.statement, located.function
        if function and (statement.is_string or located.is_declaration):
            return _body(function)
        if statement.is_class:
            return _lines([statement]) | _body(statement)
        if statement.name or _BARE_CLAUSE.fullmatch(statement.code):
            return _body(statement)
        if re.match(r"while\b", statement.code):
            return _lines([statement]) | _body(statement)  # `while True` may have no code.
        if statement.is_string:
            return frozenset()
        if located.in_class and (name := statement.bound_name):
            return _lines([statement, *self._readers(located.in_class, name)])
        if function is None and (names := _names_bound(statement)):
            return _lines(user for user, words in self._words if words & names) or _lines(
                [statement]
            )
        return _lines([statement])

    def of_gap(self, line: int, removed: Located) -> frozenset[int]:
        """The lines that show that a run passed where `removed` stood, just above `line` (from 0).

        Outside functions there is no such line but the import, so a neighbor stands in.
        """
        before = [located for located in self.statements if located.head.start < line][-1:]
        after = [located for located in self.statements if located.head.start >= line][:1]
        gone = removed.statement
        if removed.function in (None, gone):
            level = [near for near in before + after if near.statement.indent == gone.indent]
            return next(map(self.of, level + before), frozenset())
        if gone.continues_a_clause or re.match(r"case\b.*:", gone.code, re.DOTALL):
            return frozenset()  # No line of the new text tells that the branch would be taken.
        siblings = [
            *(near for near in after if not near.statement.continues_a_clause),
            *(near for near in before if not _MAY_NOT_GO_ON.match(near.statement.code)),
        ]
        level = [
            near
            for near in siblings
            if near.statement.indent == gone.indent
            and not (near.statement.is_string or near.is_declaration)
        ]
        return next(map(self.of, level), frozenset())

    def at(self, line: int) -> frozenset[int]:
        """The witnesses of the statement that has `line`, counted from 0, among its own."""
        holders = (located for located in self.statements if line in located.head)
        return next(map(self.of, holders), frozenset())

    def _readers(self, owner: Statement, attribute: str) -> Iterator[Statement]:
        """The statements in functions that read an attribute of the class `owner`."""
        inside = re.compile(rf"\b(?:self|cls|{owner.name})\.{attribute}\b(?!\s*=[^=])")
        outside = re.compile(rf"\b{owner.name}(?:\(.*\))?\.{attribute}\b(?!\s*=[^=])")
        for user, words in self._words:
            pattern = inside if user.head.start in owner.span else outside
            if attribute in words and pattern.search(user.code):
                yield user

    @cached_property
    def _words(self) -> list[tuple[Statement, set[str]]]:
        """The statements that run only when a function is called, and the words in each."""
        return [
            (located.statement, names_in(located.statement.code))
            for located in self.statements
            if located.function and not _only_declares(located.statement)
        ]


def _locate(
    block: Sequence[Statement], function: Statement | None, in_class: Statement | None = None
) -> Iterator[Located]:
    for statement in block:
        owner = statement if statement.is_function else function
        yield Located(statement, owner, in_class)
        inner_class = statement if statement.is_class else None if statement.name else in_class
        yield from _locate(statement.children, owner, inner_class)


def _only_declares(statement: Statement) -> bool:
    """Whether it is a class, or a `def` whose body is on other lines."""
    return statement.is_class or (statement.is_function and bool(statement.children))


def _names_bound(statement: Statement) -> set[str]:
    if statement.is_import:
        aliases = re.split(r"\bimport\b", statement.code)[-1].split(",")
        words = (re.findall(r"[\w.]+", alias) for alias in aliases)
        return {alias[-1].partition(".")[0] for alias in words if alias}
    name = statement.bound_name
    return {name} if name and not keyword.iskeyword(name) else set()


def _body(block: Statement) -> frozenset[int]:
    """The lines that run inside `block`, or its own if it is written on one line."""
    inside = (
        inner for inner in walk(block.children) if not inner.is_string and not _only_declares(inner)
    )
    return _lines(inside) or _lines([block, *block.children])


def _lines(statements: Iterable[Statement]) -> frozenset[int]:
    heads = (statement.head for statement in statements)
    return frozenset(line + 1 for head in heads for line in range(head.start, head.stop))
