"""The `tests` check: does all that passed still pass, and what the change set out to fix?"""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from techlead.core.evidence import CheckResult, Finding, Severity
from techlead.core.tests_naming import is_test_file
from techlead.guard.allowance.files import is_named
from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.renamed_tests import renamed_tests
from techlead.guard.checks.tests.comparing import Comparison, baseline, compare
from techlead.guard.checks.tests.conclusion import NAME, how_to_test, refusal, result_of, skipped
from techlead.guard.checks.tests.expectations import altered_expectations, new_tests_on_old_code
from techlead.guard.checks.tests.faults import Faults
from techlead.guard.checks.tests.reach import lines_to_watch, statements_to_reach
from techlead.guard.checks.tests.suites import Examples, Tests, examples_for, tests_for
from techlead.guard.checks.tests.weakening import is_asked_for, weakened_tests
from techlead.guard.checks.tests.widening import Statements, widen
from techlead.guard.checks.tests.written import check_written_tests
from techlead.guard.side_by_side import side_by_side
from techlead.guard.submission import Submission
from techlead.guard.verdict import conclude
from techlead.sandbox import NoSandboxError, Sandbox, open_sandbox


async def check_tests(submission: Submission) -> CheckResult:
    root = submission.project.root
    changed = _changed_files(submission)
    statements = await asyncio.to_thread(
        lambda: {path: statements_to_reach(file) for path, file in changed.items()}
    )
    findings = list(_weakened(submission))
    tests = await tests_for(submission, changed)
    examples = await asyncio.to_thread(examples_for, changed)
    if _has_error(findings):
        return conclude(NAME, findings, "")
    if not (examples or tests):
        return skipped(
            "No example or test of this code was found.",
            findings,
            how_to_test(submission, statements),
        )
    try:
        sandbox = await open_sandbox(root, submission.context.settings.python)
    except NoSandboxError as error:
        return replace(skipped(str(error), findings, str(error)), grant=error.grant)
    if submission.subject or not sandbox.is_sealed:
        await submission.wait_for_turn()
    if submission.subject:
        return await check_written_tests(submission, sandbox)

    faults = Faults(submission, changed, tests.files if tests else ())
    comparisons, more = await _compare_all(examples, tests, statements, faults, sandbox, submission)
    findings += more
    if _has_error(findings):
        return await refusal(comparisons, tests, findings, root)
    on_old_code = await new_tests_on_old_code(tests, sandbox, submission) if tests else ""
    return await result_of(comparisons, statements, findings, sandbox, submission, on_old_code)


async def _compare_all(
    examples: Examples | None,
    tests: Tests | None,
    statements: Statements,
    faults: Faults,
    sandbox: Sandbox,
    submission: Submission,
) -> tuple[list[Comparison], list[Finding]]:
    """The examples, and unless they have refused the change, the tests."""
    watched = {path: lines_to_watch(own) for path, own in statements.items()}
    comparisons: list[Comparison] = []
    findings: list[Finding] = []
    ahead = [tests] if tests and examples and sandbox.is_sealed else []
    async with side_by_side(*(baseline(suite, sandbox, submission) for suite in ahead)):
        if examples:
            comparisons.append(await compare(examples, sandbox, submission, watched))
            findings += faults.of(comparisons)
        if not tests or _has_error(findings):
            return comparisons, findings
        comparisons.append(await compare(tests, sandbox, submission, watched))
    if not comparisons[-1].broken:
        comparisons[-1] = await widen(tests, comparisons, statements, sandbox, submission)
    findings += await altered_expectations(comparisons[-1], tests, sandbox, submission)
    return comparisons, [*findings, *faults.of(comparisons)]


def _changed_files(submission: Submission) -> dict[Path, FileAnalysis]:
    return {
        file.path: file
        for file in submission.analysis.files
        if file.path.is_relative_to(submission.project.root) and not file.change.deletes
    }


def _has_error(findings: Sequence[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def _weakened(submission: Submission) -> Iterator[Finding]:
    """A person may mean to drop a test. A model needs to have been asked."""
    is_meant = not submission.intent.by_model or submission.intent.may_go.test_strength
    # A test that moves to a file which no runner collects is as good as deleted.
    moves = (
        c.before.path for c in submission.changes if c.moved_from and is_test_file(c.moved_from)
    )
    submission = submission.with_moves_as_edits if all(map(is_test_file, moves)) else submission
    for change in submission.changes:
        name = submission.project.name_of(change.before.path)
        may_go = change.deletes and is_named(name, submission.intent.may_go.files)
        renamed = renamed_tests(change, submission.changes)
        for found in weakened_tests(change) if is_test_file(change.before.path) else ():
            if found.test in renamed:
                continue
            is_allowed = is_meant or may_go or is_asked_for(found, submission, change)
            severity: Severity = "warning" if is_allowed else "error"
            yield Finding(NAME, severity, change.before.path, found.line + 1, found.message)
