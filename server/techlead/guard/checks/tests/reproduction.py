"""Running the test that shows a bug, from a file that exists only in the sandbox."""

from dataclasses import replace
from pathlib import Path

from techlead.core.document import Document
from techlead.core.evidence import CheckResult, Finding
from techlead.guard.checks.behavior.launch import closed_sandbox
from techlead.guard.checks.tests.reach import lines_to_watch, reached_by, statements_to_reach
from techlead.guard.checks.tests.related import RelatedFile
from techlead.guard.checks.tests.running import Report
from techlead.guard.checks.tests.suites import Tests, Watched
from techlead.guard.checks.tests.written import failed
from techlead.guard.coverage import keys_of
from techlead.guard.submission import Submission
from techlead.syntax.merge import whole_file_change
from techlead.workspace.tests_layout import choose_test_file

_SECONDS = 20


def scratch_test_file(source: Path, root: Path) -> Document:
    """Beside the tests of `source`, so that it has their fixtures."""
    path = choose_test_file(source, root).with_name("test_techlead_reproduction.py")
    return Document(path, "", exists=False)


async def run_reproduction(test: str, submission: Submission, watched: Watched) -> Report:
    """Run `test` on the new code. Granted ports stay closed. Raises NotRunError."""
    source = submission.change.before.path
    file = whole_file_change(scratch_test_file(source, submission.project.root), test)
    suite = Tests((RelatedFile(file.before.path),), (source,), (), _SECONDS)
    with_test = replace(submission, others=(*submission.others, file))
    return await suite.run(await closed_sandbox(submission), with_test, watched, _SECONDS)


async def check_reproduction(submission: Submission) -> CheckResult:
    """Whether the test that the change is to mend now passes."""
    file = submission.analysis.of(submission.change)
    statements = statements_to_reach(file)
    watched = {file.path: lines_to_watch(statements)}
    report = await run_reproduction(submission.intent.test_to_pass, submission, watched)
    results = list(report.results.values())
    if results and all(result.is_pass for result in results):
        hits = reached_by([report], {file.path: statements})[file.path]
        ran = keys_of(
            file.path, (found for found, hit in zip(statements, hits, strict=True) if hit)
        )
        return CheckResult("tests", "passed", "The test that showed the bug passes now.", ran=ran)
    failure = next((failed(r) for r in results if r.status == "failed"), "")
    said = f"The test that shows the bug {failure or f'did not run: {report.trouble}'}"
    line = submission.change.new_span.start + 1
    return CheckResult(
        "tests", "failed", f"{said}.", (Finding("tests", "error", file.path, line, said),)
    )
