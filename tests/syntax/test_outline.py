"""Finding statements in an outline."""

from itertools import combinations_with_replacement

from techlead.core.document import Span
from techlead.syntax.outline import outline, overlapping, walk

TEXT = """\
import os; import sys

class Shop:
    @property
    def total(self):
        if self.lines: return 1
        else:
            return (
                2
            )

    # Between.
    def clear(self): ...
done = True
"""


def test_bisecting_finds_what_a_whole_walk_does_for_every_span():
    statements = outline(TEXT).statements
    for start, stop in combinations_with_replacement(range(TEXT.count("\n") + 2), 2):
        span = Span(start, stop)
        expected = [own for own in walk(statements) if own.span.overlaps(span)]
        assert list(overlapping(statements, span)) == expected, span
