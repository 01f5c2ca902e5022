"""The result of the `tests` check, from its comparisons: what ran, and what that reached."""

import asyncio
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

from techlead.core.cells import is_notebook
from techlead.core.evidence import CheckResult, Finding, Tally
from techlead.core.grant import Grant
from techlead.core.tests_naming import is_test_file
from techlead.core.wording import counted
from techlead.guard.checks.tests.comparing import Comparison
from techlead.guard.checks.tests.docstrings import split_id
from techlead.guard.checks.tests.reach import reached_by
from techlead.guard.checks.tests.running import function_of
from techlead.guard.checks.tests.suites import COMMAND, Tests
from techlead.guard.checks.tests.widening import Statements
from techlead.guard.coverage import keys_of
from techlead.guard.grants import advice, needed_grant
from techlead.guard.submission import Submission
from techlead.guard.verdict import conclude
from techlead.sandbox import Sandbox
from techlead.syntax.outline import definitions

NAME = "tests"
_NEEDS_A_GRANT = re.compile(r"Connection refused|unreachable|PermissionError|environ", re.I)
_GRANT = "If the tests need a port, a variable or a file, `techlead trust` can grant it."


async def refusal(
    comparisons: list[Comparison], tests: Tests | None, findings: Sequence[Finding], root: Path
) -> CheckResult:
    result = conclude(NAME, findings, "")
    grant, hint = await grant_to_mend([finding.message for finding in findings], root)
    tally = replace(_tally(comparisons), broken=_broken_in(comparisons[-1], tests))
    return replace(result, detail=f"{result.detail} {hint}".rstrip(), tally=tally, grant=grant)


async def result_of(
    comparisons: list[Comparison],
    statements: Statements,
    warnings: Sequence[Finding],
    sandbox: Sandbox,
    submission: Submission,
    last_note: str,
) -> CheckResult:
    """For a change that broke nothing."""
    hits = reached_by((comparison.new for comparison in comparisons), statements)
    reached, total = sum(map(sum, hits.values())), sum(map(len, hits.values()))
    findings = list(warnings)
    for path in (path for path, own in hits.items() if reached and own and not any(own)):
        said = f"No test reached the change to {submission.project.name_of(path)}"
        findings.append(Finding(NAME, "warning", path, statements[path][0].line, said))
    summary = f"{_counts(comparisons)} {sandbox.description}"
    tally = _tally(comparisons)
    errors = [error for comparison in comparisons for error in comparison.new.errors]
    grant, hint = await grant_to_mend(errors, submission.project.root)
    notes = "".join(f" {note}" for note in (*_notes(comparisons, tally), last_note, hint) if note)
    ran = {path: list(compress(own, hits[path])) for path, own in statements.items()}
    missed = {path: [s for s in own if s not in ran[path]] for path, own in statements.items()}
    is_cut_short = any(comparison.new.trouble for comparison in comparisons)
    remedy = how_to_test(submission, missed)
    if hint:
        remedy = hint
    elif is_cut_short or tally.failed:
        remedy = "Get its tests to pass: the tests check says what stopped them."
    if not reached:
        why = f"{summary}, but none reached the changed lines."
        why = why if tally.passed else "No test or example passed."
        return replace(skipped(why + notes, findings, remedy), tally=tally, grant=grant)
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


def how_to_test(submission: Submission, missed: Statements) -> str:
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


def skipped(reason: str, findings: Sequence[Finding], remedy: str) -> CheckResult:
    said = f" {conclude(NAME, findings, '').detail}" if findings else ""
    return CheckResult(NAME, "skipped", reason + said, tuple(findings), remedy=remedy)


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
        test: result
        for comparison in comparisons
        for test, result in comparison.failing.items()
        if not (comparison.new.timed_out and result.message in comparison.new.trouble)
    }
    if old:
        test, result = next(iter(old.items()))
        example = f": {test} raised {result.message}" if test.startswith("import ") else ""
        yield f"{len(old)} failed before too{example}."
    if any(comparison.is_narrowed for comparison in comparisons):
        yield "Of many related tests, only those that name the code or its callers were run."
    if failing := sum(comparison.others_failing for comparison in comparisons):
        yield f"{counted(failing, 'other test')} failed, also without the change."
    if files := sum(comparison.files_not_run for comparison in comparisons):
        yield f"Not run: {counted(files, 'other test file')}."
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
