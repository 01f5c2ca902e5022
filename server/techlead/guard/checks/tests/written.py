"""The `tests` check for a change that adds tests: each must run, and try the code it is for."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import replace

from techlead.core.evidence import CheckResult, Finding, Severity
from techlead.core.wording import counted
from techlead.guard.checks.tests.related import RelatedFile
from techlead.guard.checks.tests.running import VERDICTS, Line, Report, Result
from techlead.guard.checks.tests.suites import Tests
from techlead.guard.coverage import keys_of
from techlead.guard.grants import advice, needed_grant
from techlead.guard.submission import Submission
from techlead.guard.verdict import conclude
from techlead.sandbox import Sandbox
from techlead.syntax.assertions import is_test


async def check_written_tests(submission: Submission, sandbox: Sandbox) -> CheckResult:
    assert submission.subject is not None
    change, (source, span) = submission.change, submission.subject
    path, seconds = change.before.path, submission.project.settings.tests.seconds
    tests = {
        name: definition
        for name, definition in submission.analysis.of(change).new.outline.definitions()
        if is_test(definition) and change.new_span.overlaps(definition.span)
    }
    # The file's other tests may be many, and adding to it changes none of them.
    only = tuple(dict.fromkeys(name.partition(".")[0] for name in tests))
    suite = Tests((RelatedFile(path, only),), (source,), (), seconds)
    lines = range(span.start + 1, span.stop + 1)
    async with submission.cache.test_lock:
        report = await suite.run(sandbox, submission, {source: lines}, seconds)
    subject = {(source, line) for line in lines}
    findings = [
        Finding("tests", severity, path, test.head.start + 1, message)
        for name, test in tests.items()
        for severity, message in _faults(name, report, subject)
    ]
    count = counted(len(tests), "new test")
    result = conclude("tests", findings, f"{count} ran {sandbox.description}, and passed.")
    in_doubt = [t.span for t in tests.values() if any(f.line - 1 in t.span for f in findings)]
    ran = (
        statement
        for statement in submission.analysis.of(change).statements
        if len(in_doubt) < len(tests) and not any(statement.line - 1 in span for span in in_doubt)
    )
    result = replace(result, ran=keys_of(path, ran), remedy="See what the tests check warns of.")
    grant = await asyncio.to_thread(needed_grant, "\n".join(report.errors), sandbox.root)
    if grant is None:
        return result
    remedy = advice(grant)
    return replace(result, detail=f"{result.detail} {remedy}", remedy=remedy, grant=grant)


def _faults(name: str, report: Report, subject: set[Line]) -> Iterator[tuple[Severity, str]]:
    pattern = re.compile(rf"(?:::|\.){'(?:::|[.])'.join(name.split('.'))}(?:\[.*)?$", re.DOTALL)
    results = {test: result for test, result in report.results.items() if pattern.search(test)}
    if all(result.status == "skipped" for result in results.values()):
        cause = "it is skipped" if results else report.trouble or "the test runner did not find it"
        yield "error", f"`{name}` did not run, because {cause}"
    elif failure := next(
        (result for result in results.values() if result.status == "failed"), None
    ):
        has_tried = any(report.lines.get(test, set()) & subject for test in results)
        if has_tried and _blames_the_code(failure, subject):
            yield "warning", f"Possible bug, or a wrong expectation: `{name}` {failed(failure)}"
        else:
            yield "error", f"`{name}` is broken: it {failed(failure)}"
    elif not any(report.lines.get(test, set()) & subject for test in results):
        yield "warning", f"`{name}` passes, but never runs the selected code"


def _blames_the_code(failure: Result, subject: set[Line]) -> bool:
    return failure.kind in VERDICTS or bool(subject.intersection(failure.raised_at))


def failed(result: Result) -> str:
    """What became of a test, to follow its name."""
    return f"fails with {result.message}" if result.kind else result.message or "fails"
