"""What the checks found, and the verdict that this gives a change."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from techlead.core.differences import BehaviorDiff
from techlead.core.errors import ApiKeyError, BudgetError, InputError, ModelError, TechLeadError
from techlead.core.grant import Grant

Severity = Literal["error", "warning"]
CheckStatus = Literal["passed", "warned", "failed", "skipped"]
Status = Literal["ok", "unchanged", "refused", "error", "cancelled"]
Coverage = Literal["full", "partial", "none"]
"""How much of a change a passing test or a comparison ran."""
StatementKey = tuple[Path, tuple[int, ...], bool]
"""A changed statement: its file, its changed lines, and whether it was removed."""
Columns = tuple[int, int]
"""Where a part of a line starts and stops, in code points from 0."""
OTHER_FILES = "other files"
"""The name under which the changed files that are not Python are listed among the checks."""
_HEADLINES = {"full": "Tested", "partial": "Partly tested", "none": "Not tested"}


@dataclass(frozen=True)
class Finding:
    """A problem on one line."""

    rule: str
    severity: Severity
    path: Path
    line: int
    """Counted from 1, in the changed text if the run has a change to `path`."""
    message: str
    columns: Columns | None = field(default=None, kw_only=True)
    """The part of the line that it is about, if that is known."""


@dataclass(frozen=True)
class Counterexample:
    """An input on which old and new code differ."""

    text: str
    """The difference in words, such as "limit(0) returned 0, now returns 10"."""
    path: Path
    """The file of the code that differs."""
    test: str = ""
    """A test with its imports, which passes on the old code and fails on the new, if one can."""


@dataclass(frozen=True)
class Tally:
    """Counts of the tests and examples that ran on the new code."""

    passed: int = 0
    failed: int = 0
    mended: int = 0
    """How many of those that pass now failed before."""
    broken: tuple[tuple[Path, str], ...] = ()
    """The file and the function of each test that passed before, and fails now."""


@dataclass(frozen=True)
class CheckResult:
    name: str
    status: CheckStatus
    detail: str
    findings: tuple[Finding, ...] = ()
    counterexample: Counterexample | None = None
    tally: Tally = field(default_factory=Tally)
    is_deferred: bool = False
    """Whether a part that can only warn is left for later, so that the diff need not wait."""
    is_partial: bool = False
    """It warns because it could check only some of the change."""
    ran: frozenset[StatementKey] = frozenset()
    """The changed statements that it saw run, or proved to do as before."""
    gap: str = ""
    """What stayed untried although every statement ran, as a clause."""
    remedy: str = ""
    """The one step that would get the rest run."""
    grant: Grant | None = None
    """What the sandbox hid from the code that it ran, or permission to run where there is none."""
    diff: BehaviorDiff = field(default_factory=BehaviorDiff)
    objects: bool = False
    """It only warns, but the writer is to try again."""

    @classmethod
    def of_other_files(cls, names: Iterable[str]) -> "CheckResult":
        return cls(OTHER_FILES, "skipped", f"Unchecked, since not Python: {', '.join(names)}.")

    @property
    def is_incomplete(self) -> bool:
        return self.status == "skipped" or self.is_partial

    @property
    def problems(self) -> list[Finding]:
        """The findings that the writer is told of."""
        return [found for found in self.findings if found.severity == "error" or self.objects]

    def as_partial(self) -> "CheckResult":
        """The result of a check that left something out, which is never a pass."""
        if self.status in ("failed", "skipped"):
            return self
        return replace(self, status="warned", is_partial=True)

    def as_object(self) -> dict[str, str]:
        return {"name": self.name, "status": self.status, "detail": self.detail}

    def moved(self, lines: int) -> "CheckResult":
        findings = tuple(replace(found, line=found.line + lines) for found in self.findings)
        return replace(self, findings=findings)


@dataclass(frozen=True)
class Interruption:
    """What stopped the checks half way."""

    message: str
    cause: Literal["budget", "key", "model", "input"]

    @classmethod
    def by(cls, error: TechLeadError) -> "Interruption":
        if isinstance(error, BudgetError):
            return cls(str(error), "budget")
        if isinstance(error, ApiKeyError):
            return cls(str(error), "key")
        return cls(str(error), "model" if isinstance(error, ModelError) else "input")

    @property
    def error(self) -> TechLeadError:
        kinds = {
            "budget": BudgetError,
            "key": ApiKeyError,
            "model": ModelError,
            "input": InputError,
        }
        return kinds[self.cause](self.message)


@dataclass(frozen=True)
class Evidence:
    """One result for every check that is relevant, whether it ran or not."""

    checks: tuple[CheckResult, ...] = ()
    interruption: Interruption | None = None
    coverage: Coverage = "none"
    coverage_detail: str = ""
    """What was run; or what was left out, and how to get it run."""
    caveat: str = ""
    """What is wrong with the set-up that the checks ran in, with the remedy. It is shown first."""

    @property
    def headline(self) -> str:
        """Such as "Not tested: no test or comparison ran shop.py:3. ..."."""
        title = _HEADLINES[self.coverage]
        return f"{title}: {self.coverage_detail}" if self.coverage_detail else f"{title}."

    @property
    def failure(self) -> CheckResult | None:
        return next((check for check in self.checks if check.status == "failed"), None)

    @property
    def objection(self) -> CheckResult | None:
        """What the writer is to mend: the failure, or else a warning that asks for a retry."""
        return self.failure or next((check for check in self.checks if check.objects), None)

    @property
    def diff(self) -> BehaviorDiff:
        return sum((check.diff for check in self.checks), BehaviorDiff())

    @property
    def alert(self) -> str:
        """The first row that needs a look, as a sentence, if there is one."""
        row = next((row for row in self.diff.rows if row.needs_a_look), None)
        return f"{row.label.capitalize()}: {row.text}." if row else ""

    @property
    def error(self) -> TechLeadError | None:
        """What makes the verdict `error`. A spent budget is a refusal instead."""
        stopped = self.interruption
        return stopped.error if stopped and stopped.cause != "budget" else None

    @property
    def summary(self) -> str:
        """One sentence, such as "No check failed: shape, ruff passed; judge skipped."."""
        parts = [
            f"{', '.join(names)} {status}"
            for status in ("passed", "warned", "skipped")
            if (names := [check.name for check in self.checks if check.status == status])
        ]
        return f"No check failed: {'; '.join(parts)}."

    def verdict(self, required: Collection[str] = ()) -> tuple[Status, str]:
        """The status that this gives a change, and why."""
        if self.interruption:
            return "error" if self.error else "refused", self.interruption.message
        if failure := self.failure:
            return "refused", f"The {failure.name} check failed: {failure.detail}"
        for check in self.checks:
            if check.is_incomplete and check.name in required:
                how = "covered only part of the change" if check.is_partial else "was skipped"
                return "refused", f"The {check.name} check is required, but {how}: {check.detail}"
        for name in sorted(set(required) - {check.name for check in self.checks}):
            return "refused", f"The {name} check is required, but had nothing to run."
        return "ok", self.summary
