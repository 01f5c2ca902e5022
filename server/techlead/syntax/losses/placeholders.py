"""Comments, strings and `...` that a change puts where code was. Their wording plays no part."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from techlead.core.document import Span
from techlead.syntax.lexing import Kind
from techlead.syntax.losses.alignment import likeness
from techlead.syntax.outline import Outline, walk

_DOTS = re.compile(r"""^[#"'\s(\[<]*(?:\.\.\.|…)""")

_FOR_A_TOOL = re.compile(r"#\s*(?:fmt|yapf|isort|ruff|pylint|pyright|mypy|pragma):[\w\s=,-]+")
_ALIKE = 0.7
_MOST_COMMENTS_COMPARED = 200


@dataclass(frozen=True)
class Filler:
    """A line of the new text that is not in the old, and does nothing."""

    line: int
    text: str
    introduces_code: bool
    """It may only describe code: a docstring, a comment above a statement, or a reworded one."""


def has_dots(text: str) -> bool:
    return bool(_DOTS.match(text))


def new_fillers(old: Outline, new: Outline) -> list[Filler]:
    known = Counter(filler.text for filler in _fillers(old))
    known.update(line.comment.strip() for line in old.lines if line.code.strip())
    documented = {name for name, definition in old.definitions() if definition.docstring}
    reworded = {
        definition.docstring.head.start
        for name, definition in new.definitions()
        if definition.docstring and name in documented
    }
    found = []
    for filler in _fillers(new):
        known[filler.text] -= 1
        if known[filler.text] < 0 and (filler.line not in reworded or has_dots(filler.text)):
            found.append(filler)
    gone = [_words(text) for text in +known if text.startswith("#")][:_MOST_COMMENTS_COMPARED]
    return [
        replace(filler, introduces_code=True) if _is_reworded(filler, gone) else filler
        for filler in found
    ]


def _is_reworded(filler: Filler, gone: list[frozenset[str]]) -> bool:
    """Whether it says what an old comment said. A longer one may add that code is left out."""
    words = _words(filler.text)
    return any(len(words) <= len(old) and likeness(old, words) >= _ALIKE for old in gone)


def _words(comment: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", comment.lower()))


def placeholder_in(fillers: list[Filler], place: Span, *, is_empty: bool) -> str:
    """The filler in `place` that stands for code. `is_empty` says that no new code is there."""
    found = (
        filler.text
        for filler in fillers
        if filler.line in place
        and (is_empty or has_dots(filler.text) or not filler.introduces_code)
    )
    return next(found, "")


def _is_in_a_paragraph(file: Outline, number: int) -> bool:
    """Whether it is one of three comment lines in a row, which explain and stand for nothing."""
    near = file.lines[max(number - 2, 0) : number + 3]
    return "###" in "".join("#" if line.comment and not line.code.strip() else " " for line in near)


def _fillers(file: Outline) -> list[Filler]:
    fillers = []
    next_indent: str | None = None
    for number in reversed(range(len(file.lines))):
        line = file.lines[number]
        code, comment = line.code.strip(), line.comment.strip()
        if code.rstrip(",") == "..." or (code == "pass" and comment):
            fillers.append(Filler(number, comment or "...", introduces_code=False))
        elif (
            comment
            and not code
            and not _FOR_A_TOOL.fullmatch(comment)
            and (has_dots(comment) or not _is_in_a_paragraph(file, number))
        ):
            fillers.append(Filler(number, comment, next_indent == line.indent))
        if code or line.kind is Kind.BLANK:
            next_indent = line.indent if code else None
    docstrings = {definition.docstring for _, definition in file.definitions()}
    fillers += (
        Filler(string.head.start, string.first_line, string in docstrings or not string.indent)
        for string in walk(file.statements)
        if string.is_string
    )
    return sorted(fillers, key=lambda filler: filler.line)
