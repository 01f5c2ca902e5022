"""The `tests` check: does all that passed still pass, and what the change set out to fix?"""

import asyncio
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

from techlead.core.cells import is_notebook
from techlead.core.evidence import CheckResult, Finding, Severity, Tally
from techlead.core.grant import Grant
from techlead.core.tests_naming import is_test_file
from techlead.core.wording import counted
from techlead.guard.allowance.files import is_named
from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.renamed_tests import renamed_tests
from techlead.guard.analysis.statements import ChangedStatement
from techlead.guard.checks.tests.comparing import Comparison, baseline, compare
from techlead.guard.checks.tests.docstrings import split_id
from techlead.guard.checks.tests.expectations import altered_expectations, new_tests_on_old_code
from techlead.guard.checks.tests.faults import Faults
from techlead.guard.checks.tests.reach import lines_to_watch, reached_by, statements_to_reach
from techlead.guard.checks.tests.running import function_of
from techlead.guard.checks.tests.suites import COMMAND, Tests, examples_for, tests_for
from techlead.guard.checks.tests.weakening import is_asked_for, weakened_tests
from techlead.guard.checks.tests.widening import widen
from techlead.guard.checks.tests.written import check_written_tests
from techlead.guard.coverage import keys_of
from techlead.guard.grants import advice, needed_grant
from techlead.guard.side_by_side import side_by_side
from techlead.guard.submission import Submission
from techlead.guard.verdict import conclude
from techlead.sandbox import NoSandboxError, open_sandbox
from techlead.syntax.outline import definitions

NAME = "tests"
_NEEDS_A_GRANT = re.compile(r"Connection refused|unreachable|PermissionError|environ", re.I)
_GRANT = "If the tests need a port, a variable or a file, `techlead trust` can grant it."


async def check_tests(submission: Submission) -> CheckResult:
    root = submission.project.root
    changed = _changed_files(submission)
    statements = await asyncio.to_thread(
        lambda: {path: statements_to_reach(file) for path, file in changed.items()}
    )
    findings = list(_weakened(submission))
    tests = await tests_for(submission, changed)
    suites = [await asyncio.to_thread(examples_for, changed), tests]
    if _has_error(findings):
        return conclude(NAME, findings, "")
    if not any(suites):
        return _skipped(
            "No example or test of this code was found.",
            findings,
            _write_tests(submission, statements),
        )
    try:
        sandbox = await open_sandbox(root, submission.context.settings.python)
    except NoSandboxError as error:
        return replace(_skipped(str(error), findings, str(error)), grant=error.grant)
    if submission.subject or not sandbox.is_sealed:
        await submission.wait_for_turn()
    if submission.subject:
        return await check_written_tests(submission, sandbox)

    watched = {path: lines_to_watch(own) for path, own in statements.items()}
    comparisons: list[Comparison] = []
    faults = Faults(submission, changed, tests.files if tests else ())
    ahead = [tests] if tests and all(suites) and sandbox.is_sealed else []
    async with side_by_side(*(baseline(suite, sandbox, submission) for suite in ahead)):
        for suite in filter(None, suites):
            comparisons.append(await compare(suite, sandbox, submission, watched))
            if suite is tests and not comparisons[-1].broken:
                wide = await widen(tests, comparisons, statements, sandbox, submission)
                comparisons[-1] = wide or comparisons[-1]
            if tests and suite is tests:
                findings += await altered_expectations(comparisons[-1], tests, sandbox, submission)
            findings += faults.of(comparisons)
            if _has_error(findings):
                result = conclude(NAME, findings, "")
                grant, hint = await grant_to_mend([finding.message for finding in findings], root)
                detail = f"{result.detail} {hint}".rstrip()
                tally = replace(_tally(comparisons), broken=_broken_in(comparisons[-1], tests))
                return replace(result, detail=detail, tally=tally, grant=grant)

    hits = reached_by((comparison.new for comparison in comparisons), statements)
    reached, total = sum(map(sum, hits.values())), sum(map(len, hits.values()))
    for path in (path for path, own in hits.items() if reached and own and not any(own)):
        said = f"No test reached the change to {submission.project.name_of(path)}"
        findings.append(Finding(NAME, "warning", path, statements[path][0].line, said))
    summary = f"{_counts(comparisons)} {sandbox.description}"
    tally = _tally(comparisons)
    errors = [error for comparison in comparisons for error in comparison.new.errors]
    grant, hint = await grant_to_mend(errors, root)
    on_old_code = await new_tests_on_old_code(tests, sandbox, submission) if tests else ""
    notes = "".join(f" {note}" for note in (*_notes(comparisons, tally), on_old_code, hint) if note)
    ran = {path: list(compress(own, hits[path])) for path, own in statements.items()}
    missed = {path: [s for s in own if s not in ran[path]] for path, own in statements.items()}
    is_cut_short = any(comparison.new.trouble for comparison in comparisons)
    remedy = _write_tests(submission, missed)
    if hint:
        remedy = hint
    elif is_cut_short or tally.failed:
        remedy = "Get its tests to pass: the tests check says what stopped them."
    if not reached:
        why = f"{summary}, but none reached the changed lines."
        why = why if tally.passed else "No test or example passed."
        return replace(_skipped(why + notes, findings, remedy), tally=tally, grant=grant)
    summary += f", reaching {reached} of {counted(total, 'changed statement')}.{notes}"
    result = conclude(NAME, findings, summary)
    detail = f"{result.detail} {summary}" if findings else summary
    keys = frozenset(key for path, own in ran.items() for key in keys_of(path, own))
    result = replace(result, detail=detail, tally=tally, ran=keys, remedy=remedy, grant=grant)
    return result.as_partial() if reached < total or is_cut_short else result


async def grant_to_mend(errors: Sequence[str], root: Path) -> tuple[Grant | None, str]:
    """The grant that would mend `errors`, if it can be told, and what to say of it."""
    text = "\n".join(errors)
    if grant := await asyncio.to_thread(needed_grant, text, root):
        return grant, advice(grant)
    return None, _GRANT if _NEEDS_A_GRANT.search(text) else ""


def _write_tests(submission: Submission, missed: Mapping[Path, Sequence[ChangedStatement]]) -> str:
    """The command that writes tests for the first of the `missed` statements."""
    for file in submission.analysis.files:
        for statement in () if is_test_file(file.path) else missed.get(file.path, ()):
            around = definitions(file.new.outline.statements, local=False)
            names = [name for name, found in around if statement.line - 1 in found.span]
            if is_notebook(file.path):
                return "Run the cell yourself, or give its function an example in a docstring."
            target = "::".join((submission.project.name_of(file.path), *names[-1:]))
            return f"`techlead write-tests {shlex.quote(target)}` writes tests for it."
    return ""


def _changed_files(submission: Submission) -> dict[Path, FileAnalysis]:
    return {
        file.path: file
        for file in submission.analysis.files
        if file.path.is_relative_to(submission.project.root) and not file.change.deletes
    }


def _has_error(findings: Sequence[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def _skipped(reason: str, findings: Sequence[Finding], remedy: str) -> CheckResult:
    said = f" {conclude(NAME, findings, '').detail}" if findings else ""
    return CheckResult(NAME, "skipped", reason + said, tuple(findings), remedy=remedy)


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


def _tally(comparisons: list[Comparison]) -> Tally:
    results = [result for comparison in comparisons for result in comparison.new.results.values()]
    return Tally(
        passed=sum(result.is_pass for result in results),
        failed=sum(len(comparison.failing) + len(comparison.broken) for comparison in comparisons),
        mended=sum(len(comparison.mended) for comparison in comparisons),
    )


def _broken_in(comparison: Comparison, tests: Tests | None) -> tuple[tuple[Path, str], ...]:
    found = (
        (file.path, function_of(test))
        for test in comparison.broken
        for file in (tests.files if tests else ())
        if file.path.stem in re.split(r"[/\\.:]", test)
    )
    return tuple(dict.fromkeys(found))


def _counts(comparisons: list[Comparison]) -> str:
    passed = [
        test
        for comparison in comparisons
        for test, result in comparison.new.results.items()
        if result.is_pass
    ]
    examples = sum(split_id(test) is not None for test in passed)
    tests = len(passed) - examples - (COMMAND in passed)
    counts = {"example": examples, "test": tests}
    parts = [counted(number, noun) for noun, number in counts.items() if number]
    return f"{' and '.join(parts) or COMMAND.capitalize()} passed"


def _notes(comparisons: list[Comparison], tally: Tally) -> Iterator[str]:
    if tally.mended:
        yield f"Fixes {tally.mended} that failed."
    old = {
        test: result for comparison in comparisons for test, result in comparison.failing.items()
    }
    if old:
        test, result = next(iter(old.items()))
        example = f": {test} raised {result.message}" if test.startswith("import ") else ""
        yield f"{len(old)} failed before too{example}."
    if others := sum(len(comparison.left_out) for comparison in comparisons):
        yield f"Not run again: {counted(others, 'test')} that never entered the changed code."
    if flaky := sum(len(comparison.flaky) for comparison in comparisons):
        yield f"{flaky} flaky, and not counted."
    for trouble in dict.fromkeys(
        comparison.new.trouble for comparison in comparisons if comparison.new.trouble
    ):
        yield f"Not all ran: {' '.join(trouble.split()).rstrip('.')}."
    if not all(comparison.new.saw_every_file for comparison in comparisons):
        yield "Some of the project's files were too many, too large or unreadable, and left out."
