"""The new text with one part of the change left out, to find the part that causes a difference."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from techlead.core.changes import FileChange, Hunk
from techlead.core.document import Span, split_lines
from techlead.guard.checks.behavior.launch import as_python_reads

_MOST_HUNKS = 8
_MOST_LINES = 20
_ALIKE = 0.5


def without_each_hunk(change: FileChange) -> list[str]:
    return _without_each(change.hunks, change) if 1 < len(change.hunks) <= _MOST_HUNKS else []


def without_each_line(change: FileChange) -> list[tuple[int, str]]:
    """Each changed line's number, and the text in which it is as it was."""
    old, new = change.before.lines, split_lines(change.after)
    if sum(max(len(hunk.old), len(hunk.new)) for hunk in change.hunks) > _MOST_LINES:
        parts = change.hunks if len(change.hunks) <= _MOST_HUNKS else []
    else:
        parts = [part for hunk in change.hunks for part in _lines_of(hunk, old, new)]
    numbers = [min(part.new.start + 1, len(new)) for part in parts]
    return list(zip(numbers, _without_each(parts, change), strict=True)) if len(parts) > 1 else []


def _lines_of(hunk: Hunk, old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    """`hunk` as lines that were edited, and stretches that came or went between them."""
    i, j = hunk.old.start, hunk.new.start
    for was in range(hunk.old.start, hunk.old.stop):
        ratios = {
            n: SequenceMatcher(None, old[was].strip(), new[n].strip()).ratio()
            for n in range(j, hunk.new.stop)
        }
        now = (
            was - i + j
            if len(hunk.old) == len(hunk.new)
            else max(ratios, key=ratios.__getitem__, default=j)
        )
        if len(hunk.old) == len(hunk.new) or ratios.get(now, 0) > _ALIKE:
            if (i, j) != (was, now):
                yield Hunk(Span(i, was), Span(j, now))
            yield Hunk(Span(was, was + 1), Span(now, now + 1))
            i, j = was + 1, now + 1
    if (i, j) != (hunk.old.stop, hunk.new.stop):
        yield Hunk(Span(i, hunk.old.stop), Span(j, hunk.new.stop))


def _without_each(hunks: Sequence[Hunk], change: FileChange) -> list[str]:
    old, new = (split_lines(as_python_reads(text)) for text in (change.before.text, change.after))
    return [
        "".join(
            (*new[: hunk.new.start], *old[hunk.old.start : hunk.old.stop], *new[hunk.new.stop :])
        )
        for hunk in hunks
    ]
