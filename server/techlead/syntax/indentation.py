"""Moving code left and right without changing what it means.

The lines of a string stay where they are. Docstrings are the exception: their margin is layout,
which `inspect.getdoc`, doctest and Python 3.13 all strip.
"""

from collections.abc import Iterable

from techlead.syntax.lexing import Kind
from techlead.syntax.outline import Outline, Statement, outline, walk


def dedent(code: str) -> str:
    """Move `code` so that its first statement is at the left margin."""
    parsed = outline(code)
    first = parsed.statements[0].head_lines if parsed.statements else parsed.lines
    margin = first[0].indent if first else ""
    movable = _movable_lines(parsed)
    return "".join(
        f"{line.text.removeprefix(margin) if number in movable else line.text}\n"
        for number, line in enumerate(parsed.lines)
    )


def indent(code: str, margin: str, unit: str | None = None) -> str:
    """Move `code` from the left margin to `margin`; with `unit`, make each level that wide."""
    parsed = outline(code)
    texts = [line.text for line in parsed.lines]
    movable = _movable_lines(parsed)
    own_unit = indent_unit(parsed.statements)
    if unit and own_unit and unit != own_unit:
        _change_unit(parsed, texts, movable, own_unit, unit)
    return "".join(
        f"{margin}{text}\n" if number in movable and text.strip() else f"{text}\n"
        for number, text in enumerate(texts)
    )


def indent_unit(statements: Iterable[Statement]) -> str | None:
    """One level of indentation, as the first block among `statements` has it."""
    for statement in statements:
        if statement.children:
            return statement.children[0].indent.removeprefix(statement.indent)
    return None


def _movable_lines(parsed: Outline) -> set[int]:
    movable = {n for n, line in enumerate(parsed.lines) if line.kind is not Kind.IN_STRING}
    for statement in walk(parsed.statements):
        # After a backslash, the next line's margin lands in the middle of the text.
        if statement.is_string and "\\\n" not in statement.source:
            movable.update(range(statement.head.start, statement.head.stop))
    return movable


def _change_unit(parsed: Outline, texts: list[str], movable: set[int], old: str, new: str) -> None:
    def rescale(text: str) -> str:
        levels, odd = divmod(len(text) - len(text.lstrip(old[0])), len(old))
        return text if odd else new * levels + text[levels * len(old) :]

    def convert(block: Iterable[Statement], depth: int) -> None:
        for statement in block:
            for part in (*statement.decorators, statement):
                texts[part.head.start] = new * depth + texts[part.head.start].lstrip()
                for number in range(part.head.start + 1, part.head.stop):
                    if number in movable and texts[number].startswith(part.indent):
                        rest = texts[number].removeprefix(part.indent)
                        if rest:
                            texts[number] = new * depth + (
                                rest if part.is_string else rescale(rest)
                            )
            convert(statement.children, depth + 1)

    convert(parsed.statements, 0)
    for number, line in enumerate(parsed.lines):
        if line.kind is Kind.COMMENT:
            texts[number] = rescale(line.text)
