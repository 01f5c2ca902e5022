"""The one guard: every check in turn, cheapest first, up to the first failure."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace

from techlead.core.changes import FileChange
from techlead.core.errors import BudgetError, TechLeadError
from techlead.core.host import Host, Progress
from techlead.core.outcome import CheckResult, Status
from techlead.core.rules import Rule
from techlead.guard.checks.behavior.check import check_behavior
from techlead.guard.checks.judge import check_judge
from techlead.guard.checks.judge.deferred import joined, judge_all_but, rules_that_can_wait
from techlead.guard.checks.ruff import check_ruff
from techlead.guard.checks.rules.check import check_rules, function_rules
from techlead.guard.checks.shape.check import check_shape
from techlead.guard.checks.tests.check import check_tests
from techlead.guard.checks.types.check import check_types
from techlead.guard.each_file import on_each_file
from techlead.guard.leaks import learn_from_output
from techlead.guard.submission import Submission
from techlead.workspace.tests_layout import is_test_file


def _has_behavior_to_keep(change: FileChange) -> bool:
    return change.before.exists and not is_test_file(change.before.path)


CHECKS: dict[str, Callable[[Submission], Awaitable[CheckResult]]] = {
    "shape": on_each_file(check_shape),
    "ruff": on_each_file(check_ruff),
    "rules": check_rules,
    "types": check_types,
    "tests": check_tests,
    "behavior": on_each_file(check_behavior, only=_has_behavior_to_keep),
    "judge": on_each_file(check_judge),
}


@dataclass(frozen=True)
class Evidence:
    """One result for every check, run or not; for `rules`, only where it has something to run."""

    checks: tuple[CheckResult, ...]
    interruption: TechLeadError | None = None
    """What stopped a check half way, such as a spent budget."""
    waiting: tuple[Rule, ...] = ()
    """Those that can only warn, and are left for `judge_the_rest`."""

    @property
    def failure(self) -> CheckResult | None:
        return next((check for check in self.checks if check.status == "failed"), None)

    @property
    def summary(self) -> str:
        """Such as "No check failed: shape, ruff passed; judge skipped."."""
        parts = [
            f"{', '.join(names)} {status}"
            for status in ("passed", "warned", "skipped")
            if (names := [check.name for check in self.checks if check.status == status])
        ]
        return f"No check failed: {'; '.join(parts)}."

    def verdict(self, required: Collection[str]) -> tuple[Status, str]:
        """What this makes of a change, and why."""
        if error := self.interruption:
            return "refused" if isinstance(error, BudgetError) else "error", str(error)
        if failure := self.failure:
            return "refused", f"The {failure.name} check failed: {failure.detail}"
        for check in self.checks:
            if check.status == "skipped" and check.name in required:
                reason = f"The {check.name} check is required, but was skipped: {check.detail}"
                return "refused", reason
        for name in sorted(set(required) - {check.name for check in self.checks}):
            return "refused", f"The {name} check is required, but had nothing to run."
        return "ok", self.summary


def stopped_at(done: Sequence[CheckResult], reason: str) -> tuple[CheckResult, ...]:
    """`done`, and every other check as skipped for `reason`."""
    rest = [name for name in CHECKS if name not in {"rules", *(check.name for check in done)}]
    return (*done, *(CheckResult(name, "skipped", reason) for name in rest))


async def run_guard(
    submission: Submission,
    host: Host,
    standing: Sequence[CheckResult] = (),
    *,
    judge_later: bool = False,
) -> Evidence:
    """Check `submission`. The results in `standing` are known to hold for it, and are reused."""
    done: list[CheckResult] = []
    waiting: tuple[Rule, ...] = ()
    is_empty = not any(change.hunks or change.deletes for change in submission.changes)
    # Handing the code back is a wrong answer if it is still a stub, or its examples still fail.
    worth_running = ("shape", "tests") if submission.intent.tests_to_mend != "none" else ("shape",)
    for name, check in CHECKS.items():
        if name == "rules" and not function_rules(submission):
            continue  # Few projects have such rules, and the rest need not hear of them.
        is_the_point = name in _checks_of_rules_to_mend(submission)
        mode = "block" if is_the_point else getattr(submission.project.settings.checks, name)
        if mode == "off":
            result = CheckResult(name, "skipped", "Turned off in the project's settings.")
        elif is_empty and name not in worth_running:
            result = CheckResult(name, "skipped", "There is no change to check.")
        elif known := next((each for each in standing if each.name == name), None):
            result = known
        else:
            host.emit(Progress(f"Checking: {name}"))
            try:
                if name == "judge" and judge_later:
                    waiting = await rules_that_can_wait(submission)
                result = await (
                    judge_all_but(submission, waiting) if waiting else check(submission)
                )
            except TechLeadError as error:
                return Evidence(stopped_at(done, "The run ended before this check did."), error)
        if (
            name in ("tests", "behavior")
            and submission.intent.by_model
            and (result.findings or result.tally.failed)
        ):
            said = " ".join((result.detail, *(each.message for each in result.findings)))
            await learn_from_output(said, submission.project, submission.gateway)
        if is_the_point and result.status == "skipped":
            result = replace(result, status="failed")
        done.append(_as_warning(result) if mode == "warn" else result)
        if done[-1].status == "failed":
            return Evidence(stopped_at(done, f"Not run, because {name} failed."))
    return Evidence(tuple(done), waiting=waiting)


async def judge_the_rest(submission: Submission, evidence: Evidence) -> Evidence:
    *earlier, first = evidence.checks
    later = _as_warning(await check_judge(submission, evidence.waiting))
    return Evidence((*earlier, joined(first, later)))


def _checks_of_rules_to_mend(submission: Submission) -> set[str]:
    """Only these can tell that a finding is gone, so no setting or skip gets past them."""
    rules = submission.project.rules_for(submission.change.before.path)
    return {
        "rules" if r.is_function else "judge"
        for r in rules
        if r.id in submission.intent.rules_to_mend
    }


def _as_warning(result: CheckResult) -> CheckResult:
    if result.status != "failed":
        return result
    findings = tuple(replace(finding, severity="warning") for finding in result.findings)
    detail = f"{result.detail} The project's settings make this check only warn."
    return replace(result, status="warned", detail=detail, findings=findings)
