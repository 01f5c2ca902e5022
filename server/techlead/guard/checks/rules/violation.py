"""A stretch of text that breaks a rule."""

from collections.abc import Sequence
from dataclasses import dataclass

from techlead.core.review import Position


@dataclass(frozen=True, order=True)
class Violation:
    start: Position
    end: Position
    reason: str

    @classmethod
    def on_line(cls, number: int, line: str, reason: str) -> "Violation":
        stop = len(line.rstrip())
        return cls((number, min(stop, len(line) - len(line.lstrip()))), (number, stop), reason)

    @property
    def line(self) -> int:
        return self.start[0]

    def moved(self, lines: int) -> "Violation":
        (first, column), (last, stop) = self.start, self.end
        return Violation((first + lines, column), (last + lines, stop), self.reason)

    def quote(self, lines: Sequence[str]) -> str:
        (first, column), (last, stop) = self.start, self.end
        return "".join((*lines[first:last], "".join(lines[last : last + 1])[:stop]))[column:]
