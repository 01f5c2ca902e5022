"""The change as the judge reads it, and the way back from a quote to its line."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

from techlead.core.changes import FileChange
from techlead.core.document import Span, split_lines
from techlead.guard.checks.judge.quotes import squeezed


@dataclass(frozen=True)
class Excerpt:
    diff: str
    lines: dict[int, str]
    """The lines of the new text that it shows, by their numbers from 0."""
    added: frozenset[int]

    def locate(self, quote: str) -> int | None:
        """The line that `quote` is from, preferring one that the change wrote."""
        unmarked = re.sub(r"(?m)^[ \t]*\+", "", quote.strip().strip("`"))
        for wording in (quote, unmarked, unmarked.removesuffix("...")):
            if lines := self._lines_holding(squeezed(wording)):
                return next((line for line in lines if line in self.added), lines[0])
        return None

    def first_added(self, span: Span) -> int:
        return min((line for line in self.added if line in span), default=span.start)

    def _lines_holding(self, wanted: str) -> list[int]:
        if not wanted:
            return []
        numbers, texts = list(self.lines), [squeezed(line) for line in self.lines.values()]
        # `pass` means the line that says only that, and not one with `password` in it.
        if whole := [n for n, text in zip(numbers, texts, strict=True) if text == wanted]:
            return whole
        ends = list(accumulate(map(len, texts)))
        return [
            numbers[index]
            for match in re.finditer(re.escape(wanted), "".join(texts))
            for index in range(bisect_right(ends, match.start()), len(ends))
            if texts[index] and ends[index] - len(texts[index]) < match.end()
        ]


def excerpt_of(change: FileChange, context: int | None) -> Excerpt:
    """Every changed line, new imports included, amid `context` lines or else the whole selection.

    A diff costs half the tokens of the code before and after, and shows what is new. Its marks
    also keep a line of the code from closing the fence around it.
    """
    old, new = change.before.lines, split_lines(change.after)
    added = {line for hunk in change.hunks for line in _numbers(hunk.new)}
    removed = {hunk.new.start: old[hunk.old.start : hunk.old.stop] for hunk in change.hunks}
    shown = set(_numbers(change.new_span))
    if context is not None:
        near = (Span(hunk.new.start - context, hunk.new.stop + context) for hunk in change.hunks)
        shown &= {line for span in near for line in _numbers(span)}
    shown |= added
    rows: list[str] = []
    following = None
    for number in sorted(shown | removed.keys()):
        if following not in (None, number):
            rows.append("@@")
        rows += [f"-{line.rstrip()}" for line in removed.get(number, ())]
        following = number
        if number in shown:
            rows.append(f"{'+' if number in added else ' '}{new[number].rstrip()}")
            following += 1
    diff = defused("\n".join(rows))
    return Excerpt(diff, {number: new[number] for number in sorted(shown)}, frozenset(added))


def defused(text: str) -> str:
    """The text with a chat template's special tokens made harmless.

    A server reads `<|im_end|>` and the like as the end of a turn, even inside a message.
    """
    return text.replace("<|", "< |")


def _numbers(span: Span) -> range:
    return range(span.start, span.stop)
