"""The guard: every check, up to the first failure. The slow ones run side by side."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from importlib import import_module

from techlead.core.checks import CHECK_NAMES
from techlead.core.errors import TechLeadError
from techlead.core.evidence import CheckResult, Evidence, Interruption
from techlead.guard.announcing import announced
from techlead.guard.check import Check
from techlead.guard.containment import logged_bug, run_contained
from techlead.guard.coverage import with_coverage
from techlead.guard.leaks import learn_from_output
from techlead.guard.side_by_side import side_by_side
from techlead.guard.submission import Submission
from techlead.guard.verdict import as_warning
from techlead.workspace.interpreter_caveat import interpreter_caveat

CHECKS: dict[str, Check] = {
    name: import_module(f"techlead.guard.checks.{name}").CHECK for name in CHECK_NAMES
}


async def run_guard(submission: Submission, known: Sequence[CheckResult] = ()) -> Evidence:
    """Check `submission`. The results in `known` hold for it already, and are reused."""
    evidence = await _run_checks(submission, known)
    root, python = submission.project.root, submission.context.settings.python
    return replace(evidence, caveat=await asyncio.to_thread(interpreter_caveat, root, python))


async def _run_checks(submission: Submission, known: Sequence[CheckResult]) -> Evidence:
    """Results count in the order of the checks, whichever ends first."""
    done: list[CheckResult] = []
    reused = {result.name: result for result in known}
    turns = {name: asyncio.Event() for name in CHECKS}
    started: dict[str, Awaitable[CheckResult]] = {}

    def run(check: Check) -> Awaitable[CheckResult]:
        return _run_check(check, submission, reused.get(check.name), turns[check.name])

    async with AsyncExitStack() as stack:
        for check in CHECKS.values():
            turns[check.name].set()
            if not _is_relevant(check, submission):
                continue
            if check.runs_beside_others and not started:
                group = [other for other in CHECKS.values() if other.runs_beside_others]
                tasks = await stack.enter_async_context(side_by_side(*map(run, group)))
                started = {other.name: task for other, task in zip(group, tasks, strict=True)}
            try:
                done.append(await (started.get(check.name) or run(check)))
            except TechLeadError as error:
                return interrupted(done, error)
            if done[-1].status == "failed":
                return ended_by_failure(done)
    try:
        return await asyncio.to_thread(with_coverage, done, submission)
    except Exception as error:
        detail = f"what was run is not known, because {logged_bug(error)}"
        return Evidence(tuple(done), coverage_detail=detail)


async def finish_deferred(submission: Submission, evidence: Evidence) -> Evidence:
    """`evidence` with the warnings that were left for later."""
    results = [await _finished(result, submission) for result in evidence.checks]
    return replace(evidence, checks=tuple(results))


@asynccontextmanager
async def warming_up(as_it_is: Submission) -> AsyncIterator[None]:
    """Let the checks prepare for a change to the selection, while the model writes."""
    work = (
        check.warm_up(as_it_is)
        for check in CHECKS.values()
        if check.warm_up and as_it_is.project.mode_of(check.name) != "off"
    )
    async with side_by_side(*work):
        yield


def skipping_the_rest(done: Sequence[CheckResult], reason: str) -> Evidence:
    """`done`, and every other check as skipped for `reason`."""
    names = {result.name for result in done}
    rest = [
        check for check in CHECKS.values() if check.name not in names and check.is_relevant is None
    ]
    return Evidence((*done, *(CheckResult(check.name, "skipped", reason) for check in rest)))


def ended_by_failure(done: Sequence[CheckResult]) -> Evidence:
    return skipping_the_rest(done, f"Not run, because {done[-1].name} failed.")


def interrupted(done: Sequence[CheckResult], error: TechLeadError) -> Evidence:
    evidence = skipping_the_rest(done, "The run ended before this check did.")
    return replace(evidence, interruption=Interruption.by(error))


def _is_relevant(check: Check, submission: Submission) -> bool:
    try:
        return check.is_relevant is None or check.is_relevant(submission)
    except TechLeadError:
        raise
    except Exception as error:
        logged_bug(error)
        return True  # Leaving it out could hide a finding.


async def _finished(result: CheckResult, submission: Submission) -> CheckResult:
    finish = CHECKS[result.name].finish if result.is_deferred else None
    try:
        return await finish(submission, result) if finish else result
    except TechLeadError:
        raise
    except Exception as error:
        detail = f"{result.detail} The rest was not checked, because {logged_bug(error)}"
        return replace(result, detail=detail, is_deferred=False).as_partial()


@announced
async def _run_check(
    check: Check, submission: Submission, known: CheckResult | None, turn: asyncio.Event
) -> CheckResult:
    intent, project = submission.intent, submission.project
    # Only this check can tell that the finding is gone, so no setting or skip gets past it.
    is_the_point = any(
        rule.id in intent.rules_to_mend and check.enforces(rule)
        for rule in project.rules_for(submission.change.before.path)
    )
    mode = "block" if is_the_point else project.mode_of(check.name)
    if reason := _why_skipped(check, submission, is_off=mode == "off"):
        remedy = f"Turn `checks.{check.name}` on." if mode == "off" and check.runs_code else ""
        result = CheckResult(check.name, "skipped", reason, remedy=remedy)
    elif known:
        result = known
    else:
        given = submission if turn.is_set() else replace(submission, turn=turn)
        result = replace(await run_contained(check.run, given), name=check.name)
    if check.runs_code and intent.by_model and (result.findings or result.tally.failed):
        result = await _fit_for_a_model(result, submission)
    if (is_the_point or check.must_complete) and result.is_incomplete:
        return replace(result, status="failed")
    return as_warning(result) if mode == "warn" else result


async def _fit_for_a_model(result: CheckResult, submission: Submission) -> CheckResult:
    """`result`, once the gateway knows the secrets in it. Failing that, only its verdict."""
    said = " ".join((result.detail, *(finding.message for finding in result.findings)))
    try:
        await learn_from_output(said, submission.project, submission.gateway)
    except Exception as error:
        detail = f"What it found is not shown, because {logged_bug(error)}"
        return CheckResult(result.name, result.status, detail).as_partial()
    return result


def _why_skipped(check: Check, submission: Submission, is_off: bool) -> str:
    if is_off:
        return "Turned off in the project's settings."
    is_empty = not any(change.hunks or change.deletes for change in submission.changes)
    if is_empty and not check.runs_without_change(submission.intent):
        return "There is no change to check."
    return submission.intent.why_no_model if check.asks_model else ""
