"""Reading an answer that is written as a diff, and applying it to the selection."""

import itertools
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from techlead.syntax.errors import SpliceError
from techlead.syntax.fences import Block
from techlead.syntax.indentation import dedent
from techlead.syntax.lexing import Kind, scan
from techlead.syntax.outline import outline, syntax_error
from techlead.syntax.target import Target

_LABELS = ("diff", "patch", "udiff")
_MARKS = ("-", "+")
_HEADER = re.compile(
    r"^(?:diff --git .*|index \w+\.\.\w+.*|--- .*\n\+\+\+ (\S+).*|@@.*|\\ No newline.*)\n",
    re.MULTILINE,
)
_LEVEL = 4


@dataclass(frozen=True)
class _Row:
    mark: str
    """`-`, `+`, or empty for a line of context."""
    text: str


def is_diff(target: Target, block: Block) -> bool:
    """Whether `block` is in diff marks. They often parse, as unary minus and plus."""
    if not block.is_python:
        return block.language in _LABELS
    code = textwrap.dedent(block.code)
    old = {line.strip() for line in target.code.splitlines()} - {""}
    lines = scan(code)
    if any(line.kind is Kind.START and line.code.startswith("@@") for line in lines):
        return True
    marked = [
        line
        for line in lines
        if (line.text.lstrip() if line.kind is Kind.START else line.text).startswith(_MARKS)
        and line.text.strip() not in old
    ]
    texts = [line.text.lstrip() for line in marked]
    adds = any(text[0] == "+" for text in texts)
    removes = any(text[0] == "-" and text[1:].strip() in old for text in texts)
    if adds and removes:
        return True
    # Nobody puts a level of indentation between a sign and its operand.
    if any(
        text[1:].startswith(("  ", "\t")) and (line.kind is not Kind.IN_STRING or removes)
        for line, text in zip(marked, texts, strict=True)
    ):
        return True
    if not any(line.kind is Kind.START for line in marked):
        return False
    has_context = sum(line.kind is Kind.START for line in lines) > 1
    is_broken = syntax_error(dedent(code), whole_file=False) is not None
    return is_broken or (has_context and (adds or removes))


def apply_diffs(target: Target, diffs: Sequence[Block]) -> str:
    """The selection's new code. Raises SpliceError unless each hunk fits in exactly one way."""
    hunks = [hunk for diff in diffs for hunk in _hunks(target, diff.code)]
    if len(hunks) == 1 and all(row.mark == "+" for row in hunks[0]):
        code = dedent("".join(f"{row.text}\n" for row in hunks[0]))
        defined = {statement.name for statement in outline(code).statements}
        if not target.span or (target.names and defined >= set(target.names)):
            return _checked(target, code)
    if not hunks:
        raise _misfit("it changes no line")
    file = [line.text for line in target.file.lines]
    placed = sorted(((_position(target, file, hunk), hunk) for hunk in hunks), key=lambda x: x[0])
    lines: list[str] = []
    position = target.span.start
    for start, hunk in placed:
        for first, stop, added in _replacements(file, start, hunk):
            if first < position:
                raise _misfit("it changes the same lines twice")
            lines += [*file[position:first], *added]
            position = stop
    lines += file[position : target.span.stop]
    return _checked(target, dedent("".join(f"{line}\n" for line in lines)))


def _hunks(target: Target, diff: str) -> list[list[_Row]]:
    hunks = []
    pieces = _HEADER.split(textwrap.dedent(diff))
    for name in filter(None, pieces[1::2]):
        if name.endswith(".py") and re.split(r"[/\\]", name)[-1] != target.document.path.name:
            raise _misfit(f"it is for {name}")
    for piece in pieces[::2]:
        rows = [
            _Row(line[0], line[1:]) if line.startswith(_MARKS) else _Row("", line)
            for line in piece.strip("\n").split("\n")
        ]
        if any(row.mark for row in rows):
            hunks.append(rows)
    return hunks


def _position(target: Target, file: list[str], hunk: list[_Row]) -> int:
    """The line of the file where `hunk` starts. Only its context may be outside the selection."""
    old = [row.text.strip() for row in hunk if row.mark != "+"]
    if not any(old):
        raise _misfit("it does not show where its lines go")
    changed = [index for index, row in enumerate(hunk) if row.mark]
    above, below = changed[0], len(hunk) - 1 - changed[-1]
    starts = [
        start
        for start in range(max(0, target.span.start - above), target.span.stop - above + 1)
        if start + len(old) - below <= target.span.stop
        and [line.strip() for line in file[start : start + len(old)]] == old
    ]
    if len(starts) != 1:
        raise _misfit("it fits in several places" if starts else "it does not fit the selection")
    return starts[0]


def _replacements(
    file: list[str], start: int, hunk: list[_Row]
) -> list[tuple[int, int, list[str]]]:
    """The range of the file that each run of marked lines removes, and the lines that it adds."""
    old = [row for row in hunk if row.mark != "+"]
    pairs = [pair for pair in zip(old, file[start:], strict=False) if pair[1].strip()]
    uses_tabs = any(line.startswith("\t") for line in file)
    replacements = []
    for is_marked, group in itertools.groupby(hunk, key=lambda row: bool(row.mark)):
        rows = list(group)
        stop = start + sum(row.mark != "+" for row in rows)
        if is_marked:
            added = [row.text for row in rows if row.mark == "+"]
            shift = _shift(pairs, added) if any(map(str.strip, added)) else 0
            replacements.append((start, stop, _shifted(added, shift, uses_tabs)))
        start = stop
    return replacements


def _shift(pairs: list[tuple[_Row, str]], added: list[str]) -> int:
    """How far right `added` must move, going by the diff's old lines and those of the file."""
    removed = {_width(line) - _width(row.text) for row, line in pairs if row.mark}
    context = {_width(line) - _width(row.text) for row, line in pairs if not row.mark}
    shifts = removed or context
    if not removed and len(context) == 1:
        # The marks may or may not have a column of their own, and a space after them.
        (shift,), first = context, next(_width(line) for line in added if line.strip())
        if all(row.text.startswith(" ") for row, _ in pairs) and (shift + 1) % _LEVEL == 0:
            return shift + 1
        shifts = {
            option for option in (shift - 1, shift, shift + 1) if (first + option) % _LEVEL == 0
        }
    if len(shifts) != 1:
        raise _misfit("its indentation is unclear")
    return shifts.pop()


def _shifted(lines: list[str], shift: int, uses_tabs: bool) -> list[str]:
    if not shift:
        return lines
    is_in_a_string = any(line.kind is Kind.IN_STRING for line in scan("\n".join(lines)))
    if is_in_a_string or any(_width(line) + shift < 0 for line in lines if line.strip()):
        raise _misfit("its indentation is unclear")
    margins = (" " * (_width(line) + shift) for line in lines)
    return [
        (margin.replace(" " * _LEVEL, "\t") if uses_tabs else margin) + line.lstrip()
        if line.strip()
        else ""
        for margin, line in zip(margins, lines, strict=True)
    ]


def _width(line: str) -> int:
    margin = line[: len(line) - len(line.lstrip())]
    return len(margin.replace("\t", " " * _LEVEL))


def _checked(target: Target, code: str) -> str:
    if syntax_error(code, whole_file=False) and not syntax_error(target.code, whole_file=False):
        raise _misfit("the code that it gives does not parse")
    return code


def _misfit(why: str) -> SpliceError:
    return SpliceError(
        f"The answer is a diff, and {why}: give the whole new code, without `+` and `-` marks."
    )
