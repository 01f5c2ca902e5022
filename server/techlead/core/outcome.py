"""How a run ended, and the evidence for it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from techlead.core.answer import Answer
from techlead.core.changes import FileChange
from techlead.core.errors import TechLeadError
from techlead.core.refinement import Refinement

if TYPE_CHECKING:
    from techlead.core.command import Command
    from techlead.core.review import Remark, Unreviewed
    from techlead.core.tasks import Board

Severity = Literal["error", "warning"]
CheckStatus = Literal["passed", "warned", "failed", "skipped"]
Status = Literal["ok", "unchanged", "refused", "error", "cancelled"]


@dataclass(frozen=True)
class Finding:
    """A critique of one line."""

    rule: str
    severity: Severity
    path: Path
    line: int
    """Counted from 1, in the changed text if the run has a change to `path`."""
    message: str


@dataclass(frozen=True)
class Counterexample:
    """An input on which old and new code differ."""

    text: str
    """Such as "limit(0) returned 0, now returns 10"."""
    path: Path
    """The file of the code that differs."""
    test: str = ""
    """A test with its imports, which passes on the old code and fails on the new, if one can."""


@dataclass(frozen=True)
class Tally:
    """Tests and examples, on the new code."""

    passed: int = 0
    failed: int = 0
    mended: int = 0
    """Those among the passed that did not pass before."""


@dataclass(frozen=True)
class CheckResult:
    name: str
    status: CheckStatus
    detail: str
    findings: tuple[Finding, ...] = ()
    counterexample: Counterexample | None = None
    tally: Tally = field(default_factory=Tally)

    def as_object(self) -> dict[str, str]:
        return {"name": self.name, "status": self.status, "detail": self.detail}

    def moved(self, lines: int) -> "CheckResult":
        findings = tuple(replace(each, line=each.line + lines) for each in self.findings)
        return replace(self, findings=findings)


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __sub__(self, other: "Usage") -> "Usage":
        return self + Usage(-other.calls, -other.prompt_tokens, -other.completion_tokens)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
        )


@dataclass(frozen=True)
class Outcome:
    status: Status
    reason: str
    changes: tuple[FileChange, ...] = ()
    """What passed if `ok`; otherwise the last attempt, if it could be put in place at all."""
    checks: tuple[CheckResult, ...] = ()
    attempts: int = 0
    usage: Usage = field(default_factory=Usage)
    reply: str = ""
    """The model's last answer, as it wrote it."""
    error: TechLeadError | None = None
    """What ended a run with status `error`."""
    root: Path | None = None
    """The project's folder, once that is known."""
    advice: Answer | None = None
    board: "Board | None" = None
    command: "Command | None" = None
    """What the front end is to do next."""
    refinement: Refinement | None = None
    critique: tuple[Finding, ...] = ()
    """The critic's points, which are opinions and belong to no check."""
    awaits_judge: bool = False
    in_place: bool = False
    """The changes are the user's own, and in their files already: there is nothing to apply."""
    exchange: object | None = field(default=None, repr=False, compare=False)
    """The agent's memory of the run, for `Engine.revise` and `Engine.refresh`."""
    remarks: "tuple[Remark, ...]" = ()
    """What a review found, by file and line."""
    unreviewed: "tuple[Unreviewed, ...]" = ()
    reviewed: tuple[Path, ...] = ()
    """The files that a review held to every rule, with or without remarks."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*(finding for check in self.checks for finding in check.findings), *self.critique)

    @property
    def counterexample(self) -> Counterexample | None:
        return next((check.counterexample for check in self.checks if check.counterexample), None)
