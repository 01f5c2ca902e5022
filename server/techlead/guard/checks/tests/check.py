"""The `tests` check: does all that passed still pass, and what the change set out to fix?"""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from techlead.core.outcome import CheckResult, Finding, Severity, Tally
from techlead.guard.checks.tests.changed import Changed, find_changed
from techlead.guard.checks.tests.comparing import Comparison, compare
from techlead.guard.checks.tests.docstrings import split_id
from techlead.guard.checks.tests.faults import Faults
from techlead.guard.checks.tests.suites import COMMAND, examples_for, tests_for
from techlead.guard.checks.tests.weakening import is_asked_for, weakened_tests
from techlead.guard.checks.tests.written import check_written_tests
from techlead.guard.submission import Submission
from techlead.guard.verdict import conclude
from techlead.sandbox import NoSandboxError, open_sandbox
from techlead.workspace.tests_layout import is_test_file

NAME = "tests"
_NEEDS_A_GRANT = re.compile(r"Connection refused|unreachable|PermissionError|environ", re.I)
_GRANT = "If the tests need a port, a variable or a file, `techlead trust` can grant it."


async def check_tests(submission: Submission) -> CheckResult:
    root = submission.project.root
    changed = await asyncio.to_thread(_changed, submission)
    findings = list(_weakened(submission))
    tests = await tests_for(submission, changed)
    suites = [await asyncio.to_thread(examples_for, submission, changed), tests]
    if _has_error(findings):
        return conclude(NAME, findings, "")
    if not any(suites):
        return _skipped("No example or test of this code was found.", findings)
    try:
        sandbox = await open_sandbox(root, submission.rig.python)
    except NoSandboxError as error:
        return _skipped(str(error), findings)
    if submission.subject:
        return await check_written_tests(submission, sandbox)

    watched = {path: sorted(set[int]().union(*each.statements)) for path, each in changed.items()}
    comparisons: list[Comparison] = []
    faults = Faults(submission, changed, tests.files if tests else ())
    for suite in filter(None, suites):
        comparisons.append(await compare(suite, sandbox, submission, watched))
        findings += faults.of(comparisons)
        if _has_error(findings):
            result = conclude(NAME, findings, "")
            hint = f" {_GRANT}" if _NEEDS_A_GRANT.search(result.detail) else ""
            return replace(result, detail=result.detail + hint, tally=_tally(comparisons))

    hits = _reached(comparisons, changed)
    reached, total = sum(map(sum, hits.values())), sum(map(len, hits.values()))
    for path in (path for path, own in hits.items() if reached and own and not any(own)):
        said = f"No test reached the change to {submission.project.name_of(path)}"
        findings.append(Finding(NAME, "warning", path, min(changed[path].statements[0]), said))
    summary = f"{_counts(comparisons)} {sandbox.description}"
    remarks = "".join(f" {remark}" for remark in _remarks(comparisons))
    if not reached:
        why = f"{summary}, but none reached the changed lines."
        why = why if _tally(comparisons).passed else "No test or example passed."
        return replace(_skipped(why + remarks, findings), tally=_tally(comparisons))
    summary += f", reaching {reached} of {total} changed statement{'s' * (total != 1)}.{remarks}"
    result = conclude(NAME, findings, summary)
    detail = f"{result.detail} {summary}" if findings else summary
    return replace(result, detail=detail, tally=_tally(comparisons))


def _changed(submission: Submission) -> dict[Path, Changed]:
    # With nothing changed, Fix and Implement still owe the examples of the whole selection.
    return {
        change.before.path: find_changed(change, None if change.hunks else change.new_span)
        for change in submission.changes
        if change.before.path.is_relative_to(submission.project.root) and not change.deletes
    }


def _has_error(findings: Sequence[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def _skipped(reason: str, findings: Sequence[Finding]) -> CheckResult:
    said = f" {conclude(NAME, findings, '').detail}" if findings else ""
    return CheckResult(NAME, "skipped", reason + said, tuple(findings))


def _weakened(submission: Submission) -> Iterator[Finding]:
    """A person may mean to drop a test. A model needs to have been asked."""
    is_meant = not submission.intent.by_model or submission.intent.may_go.test_strength
    for change in submission.changes:
        for found in weakened_tests(change) if is_test_file(change.before.path) else ():
            is_allowed = is_meant or is_asked_for(found, submission, change)
            severity: Severity = "warning" if is_allowed else "error"
            yield Finding(NAME, severity, change.before.path, found.line + 1, found.message)


def _reached(
    comparisons: list[Comparison], changed: Mapping[Path, Changed]
) -> dict[Path, list[bool]]:
    """For each changed statement, whether a passing test ran it."""
    lines = set()
    for report in (each.new for each in comparisons):
        passing = {test for test, result in report.results.items() if result.is_pass}
        loading = {test for test, result in report.results.items() if result.status == "imported"}
        # What ran while loading counts for the tests that it was loaded for.
        for test in (*passing, *loading, None) if passing else ():
            lines |= report.lines.get(test, set())
    return {
        path: [any((path, line) in lines for line in statement) for statement in each.statements]
        for path, each in changed.items()
    }


def _tally(comparisons: list[Comparison]) -> Tally:
    results = [result for each in comparisons for result in each.new.results.values()]
    return Tally(
        passed=sum(each.is_pass for each in results),
        failed=sum(len(each.failing) + len(each.broken) for each in comparisons),
        mended=sum(len(each.mended) for each in comparisons),
    )


def _counts(comparisons: list[Comparison]) -> str:
    passed = [t for each in comparisons for t, result in each.new.results.items() if result.is_pass]
    examples = sum(split_id(test) is not None for test in passed)
    tests = len(passed) - examples - (COMMAND in passed)
    parts = [f"{n} {noun}{'s' * (n != 1)}" for n, noun in ((examples, "example"), (tests, "test"))]
    return f"{' and '.join(p for p in parts if p[0] != '0') or COMMAND.capitalize()} passed"


def _remarks(comparisons: list[Comparison]) -> Iterator[str]:
    if mended := _tally(comparisons).mended:
        yield f"{mended} did not pass before."
    old = {test: result for each in comparisons for test, result in each.failing.items()}
    if old:
        test, result = next(iter(old.items()))
        example = f": {test} raised {result.message}" if test.startswith("import ") else ""
        yield f"{len(old)} failed before too{example}."
    if flaky := sum(len(each.flaky) for each in comparisons):
        yield f"{flaky} flaky, and not counted."
    for trouble in dict.fromkeys(each.new.trouble for each in comparisons if each.new.trouble):
        yield f"Not all ran: {' '.join(trouble.split()).rstrip('.')}."
    if not all(each.new.saw_every_file for each in comparisons):
        yield "Some of the project's files were too many, too large or unreadable, and left out."
    troubles = (*(each.new.trouble for each in comparisons), *(r.message for r in old.values()))
    if any(map(_NEEDS_A_GRANT.search, troubles)):
        yield _GRANT
