"""The behavior diff: how a change alters what the code does, as rows."""

from dataclasses import dataclass
from pathlib import Path

from techlead.core.wording import name_in

_LABELS = {True: "asked for", False: "not asked for", None: ""}


@dataclass(frozen=True)
class Row:
    """One way in which old and new code differ, by its smallest example."""

    call: str
    before: str
    """Empty for code that is new."""
    after: str
    path: Path
    line: int
    """The line that causes it, counted from 1 in the new text."""
    intended: bool | None = None
    """Whether the request asks for it, if a model has said."""
    is_crash: bool = False
    """The old code worked on it, and the new one crashes or does not finish."""
    test: str = ""
    """A test with its imports, which expects what the new code does, if one can be written."""
    replay: tuple[str, str] = ("", "")
    """What lets the behavior check run the same input again."""

    @property
    def label(self) -> str:
        return _LABELS[self.intended] or ("a new crash" if self.is_crash else "")

    @property
    def needs_a_look(self) -> bool:
        return self.intended is False or (self.is_crash and not self.intended)

    @property
    def text(self) -> str:
        return (
            f"{self.call}: {self.before} -> {self.after}"
            if self.before
            else f"{self.call} -> {self.after}"
        )

    def as_object(self, root: Path | None) -> dict[str, object]:
        told = {"call": self.call, "before": self.before, "after": self.after}
        return told | {
            "path": name_in(root, self.path),
            "line": self.line,
            "intended": self.intended,
        }


@dataclass(frozen=True)
class BehaviorDiff:
    rows: tuple[Row, ...] = ()
    same_inputs: int = 0
    """On how many inputs old and new did the same."""

    def __add__(self, other: "BehaviorDiff") -> "BehaviorDiff":
        return BehaviorDiff(self.rows + other.rows, self.same_inputs + other.same_inputs)

    @property
    def footer(self) -> str:
        count = self.same_inputs
        return (
            f"The same on {count:,} other input{'s' * (count > 1)}." if count and self.rows else ""
        )

    @property
    def lines(self) -> list[str]:
        """As plain text."""
        rows = (f"{row.text} ({row.label})" if row.label else row.text for row in self.rows)
        return [*rows, *filter(None, [self.footer])]
