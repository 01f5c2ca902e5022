"""The statements that share a line, after a `;` or a `:`, as if each had its own."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from techlead.syntax.lexing import Line
from techlead.syntax.outline import Statement

_COMPOUND = re.compile(
    r"(?:async|def|class|if|elif|else|for|while|with|try|except|finally)\b"
    r"|case\s+[^\s=:.,]"
)
_MARK = re.compile(r"[(\[{]|[)\]}]|:(?!=)|;|\blambda\b")


def unfolded(block: Iterable[Statement]) -> Iterator[Statement]:
    """A definition stays whole; `body_of` gives what is in it."""
    for statement in block:
        if statement.children or statement.name:
            yield statement
        elif _COMPOUND.match(statement.code):
            head, *body = _pieces(statement, has_head=True)
            yield replace(head, children=tuple(body)) if body else statement
        elif ";" in statement.code:
            yield from _pieces(statement, has_head=False)
        else:
            yield statement


def body_of(definition: Statement) -> tuple[Statement, ...]:
    return definition.children or tuple(_pieces(definition, has_head=True)[1:])


def _pieces(statement: Statement, *, has_head: bool) -> list[Statement]:
    code = "\n".join(line.code for line in statement.head_lines)
    cuts, depth, lambdas = [0], 0, 0
    for mark in _MARK.finditer(code):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth:
            continue
        if mark[0] == "lambda":
            lambdas += 1
        elif mark[0] == ":" and lambdas:
            lambdas -= 1
        elif mark[0] == ";" or (mark[0] == ":" and has_head and len(cuts) == 1):
            cuts.append(mark.end())
    spans = ((a, b - code[a:b].endswith(";")) for a, b in pairwise([*cuts, len(code)]))
    return [_cut(statement, start, stop) for start, stop in spans if code[start:stop].strip()]


def _cut(statement: Statement, start: int, stop: int) -> Statement:
    """The part between two offsets into its lines. It keeps the line numbers of the whole."""
    lines: list[Line] = []
    offset = 0
    for line in statement.head_lines:
        first, last = max(start - offset, 0), min(stop - offset, len(line.code))
        if first <= last:
            indent = "" if lines else statement.indent
            text, code = line.text[first:last], line.code[first:last]
            skipped = 0 if lines else len(code) - len(code.lstrip())
            lines.append(replace(line, text=indent + text[skipped:], code=indent + code[skipped:]))
        offset += len(line.code) + 1
    return Statement(statement.head, statement.head, tuple(lines))
