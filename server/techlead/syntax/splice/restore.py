"""Putting back what an answer dropped, where there is no doubt about its place."""

import difflib
from collections import Counter
from dataclasses import dataclass

from techlead.syntax.indentation import dedent, indent
from techlead.syntax.lexing import Kind, Line
from techlead.syntax.losses.characters import flattened
from techlead.syntax.outline import outline


@dataclass(frozen=True)
class Restored:
    code: str
    count: int


def lost_comments(old: str, new: str) -> list[str]:
    """The comments of `old` that `new` does not have, in order."""
    before, after = (
        Counter(line.comment.strip() for line in outline(code).lines) for code in (old, new)
    )
    return [comment for comment in before - after if comment.strip("# ")]


def restore_docstrings(old: str, new: str, *, reworded_too: bool = False) -> Restored:
    before, after = outline(old), outline(new)
    lines = [f"{line.text}\n" for line in after.lines]
    # Overloads and setters share a name, so their docstrings cannot be told apart by it.
    repeated = Counter(name for name, _ in after.definitions())
    docstrings = {name: each.docstring for name, each in before.definitions() if each.docstring}
    count = 0
    for name, definition in reversed(list(after.definitions())):
        docstring = docstrings.get(name)
        if not docstring or not definition.children or repeated[name] > 1:
            continue
        text = indent(dedent(before.text(docstring.span)), definition.children[0].indent)
        if (given := definition.docstring) is None:
            lines.insert(definition.head.stop, text)
            count += 1
        elif reworded_too and after.text(given.span) != text:
            lines[given.span.start : given.span.stop] = [text]
            count += 1
    return Restored("".join(lines), count)


def restore_characters(old: str, new: str) -> Restored:
    """Put back no-break spaces and the like, unless making them plain is all that was done."""
    places = flattened(outline(old), outline(new))
    code = outline(new).code
    for place in sorted(places, key=lambda place: -place.start):
        code = code[: place.start] + place.was + code[place.stop :]
    return Restored(code, len(places)) if places and code != old else Restored(new, 0)


def restore_comments(old: str, new: str) -> Restored:
    """Put each lost comment back where its line of code survives without a new comment."""
    lost = set(lost_comments(old, new))
    before, after = outline(old).lines, outline(new).lines
    lines = [f"{line.text}\n" for line in after]
    count = 0
    for old_number, new_number in _surviving_lines(before, after):
        was, now = before[old_number], after[new_number]
        if (
            was.comment.strip() in lost
            and not now.comment
            and _can_take_a_comment(after, new_number)
        ):
            gap = was.code[len(was.code.rstrip()) :]
            lines[new_number] = f"{now.text.rstrip()}{gap}{was.comment}\n"
            count += 1
        above = [each for each in _comments_above(before, old_number) if each.strip() in lost]
        if above and now.kind is was.kind and not _comments_above(after, new_number):
            lines[new_number] = (
                "".join(f"{now.indent}{each}\n" for each in above) + lines[new_number]
            )
            count += len(above)
    return Restored("".join(lines), count)


def _surviving_lines(before: tuple[Line, ...], after: tuple[Line, ...]) -> list[tuple[int, int]]:
    old, new = (
        [n for n, line in enumerate(lines) if line.code.strip()] for lines in (before, after)
    )
    matcher = difflib.SequenceMatcher(
        None,
        [before[number].without_comment.strip() for number in old],
        [after[number].without_comment.strip() for number in new],
        autojunk=False,
    )
    blocks = matcher.get_matching_blocks()
    return [(old[i + step], new[j + step]) for i, j, size in blocks for step in range(size)]


def _comments_above(lines: tuple[Line, ...], number: int) -> list[str]:
    start = number
    while start and lines[start - 1].comment and not lines[start - 1].code.strip():
        start -= 1
    return [line.comment for line in lines[start:number]]


def _can_take_a_comment(lines: tuple[Line, ...], number: int) -> bool:
    ends_in_a_string = number + 1 < len(lines) and lines[number + 1].kind is Kind.IN_STRING
    return not ends_in_a_string and not lines[number].code.endswith("\\")
