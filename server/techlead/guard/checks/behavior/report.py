"""What the probe reports of a comparison. It comes from the sandbox, so it is validated."""

from typing import Self

from pydantic import BaseModel


class FunctionReport(BaseModel):
    name: str
    inputs: int = 0
    why: str
    """Why it could not be compared, if it could not."""
    lines: tuple[list[int], list[int]] = ([], [])
    """What the inputs reached, in the old version and in the new. So too `marks`."""
    marks: tuple[list[int], list[int]] = ([], [])
    differing: int = 0
    """On how many of the inputs old and new differ."""
    has_more: bool = False
    """Some causes got no row."""
    unsteady: int = 0
    has_crashed: bool = False
    """A bug in the probe ended the search."""


class Difference(BaseModel):
    text: str = ""
    call: str = ""
    before: str = ""
    after: str = ""
    is_crash: bool = False
    test: str = ""
    name: str = ""
    lines: list[int] = []
    """Those of the new code that it ran, the likeliest cause first."""
    line: int = 0
    """The changed line without which it is gone, if that is known."""
    hunks: list[int] = []
    """The hunks without which it is gone."""
    key: str = ""
    case: str = ""
    """With `key`, what the probe needs to run the input again."""
    causes: list[str] = []
    aspect: str = ""
    """With `causes`, what keeps a later stage from showing it again."""


class Goal(BaseModel):
    """Something that only one version does, which some input must make it do."""

    mark: int
    line: int
    missed: str


class Report(BaseModel):
    unloaded: str = ""
    """Why no made-up input could be run."""
    error: str = ""
    """What importing the old code raised, in full."""
    why: str = ""
    """Why a call that a test made could not be compared."""
    functions: list[FunctionReport] = []
    live: list[FunctionReport] = []
    """The comparisons at calls that the tests made."""
    declared: list[str] = []
    goals: tuple[list[Goal], list[Goal]] = ([], [])
    found: Difference | None = None
    doubtful: list[Difference] = []
    """Differences that may not matter."""
    rows: list[Difference] = []
    """From a survey, an example of each cause. A later stage gives them again, with its own."""
    crashes: list[Difference] = []
    is_cut_short: bool = False
    """A deeper search would try more."""
    is_late: bool = False
    """The clock ended some search, before its budget of work did."""

    @property
    def compared(self) -> list[FunctionReport]:
        return [function for function in (*self.functions, *self.live) if function.inputs]

    def lines(self, side: int) -> set[int]:
        return {line for function in self.compared for line in function.lines[side]}

    def missed(self, side: int) -> list[Goal]:
        passed = {mark for function in self.compared for mark in function.marks[side]}
        return [goal for goal in self.goals[side] if goal.mark not in passed]

    def followed_by(self, later: Self) -> Self:
        lists = ("functions", "live", "doubtful")
        joined = {name: getattr(self, name) + getattr(later, name) for name in lists}
        latest: dict[str, object] = {"found": later.found, "rows": later.rows or self.rows}
        latest["goals"] = self.goals if any(self.goals) else later.goals
        for flag in ("is_cut_short", "is_late"):
            latest[flag] = getattr(self, flag) or getattr(later, flag)
        return self.model_copy(update={**joined, **latest, "why": self.why or later.why})
