"""Putting one reply in the place of a selection, and checking it there."""

import ast
import asyncio
import warnings

from techlead.agents.attempt import Attempt
from techlead.agents.edit.job import Job
from techlead.core.changes import FileChange
from techlead.core.document import Span
from techlead.core.evidence import CheckResult, Finding
from techlead.core.proposal import Proposal
from techlead.guard.checks.shape.check import check_shape
from techlead.guard.containment import run_contained
from techlead.guard.pipeline import CHECKS, ended_by_failure, run_guard
from techlead.guard.submission import Submission
from techlead.guard.tidy import tidy
from techlead.llm.messages import Reply
from techlead.syntax.errors import SpliceError
from techlead.syntax.parsing import parse_python
from techlead.syntax.splice.selection import Spliced


async def examine(job: Job, reply: Reply, earlier: Proposal | None = None) -> Attempt:
    """Splice `reply` and run the guard. `earlier` is the same reply, checked on older text."""
    try:
        if reply.cut_off:
            raise SpliceError("The answer was cut off at its length limit.")
        spliced = await asyncio.to_thread(job.splice, reply.text)
    except SpliceError as error:
        target = job.target
        finding = Finding("shape", "error", target.document.path, target.span.start + 1, str(error))
        shape = CheckResult("shape", "failed", str(error), (finding,))
        return Attempt(reply, (), ended_by_failure([shape]))
    # Ruff's fixes would remove a `...` that stands for code left out, and so hide the loss.
    is_whole = (await run_contained(check_shape, submit(job, spliced))).status in (
        "passed",
        "warned",
    )
    if is_whole and job.project.mode_of("ruff") != "off":
        spliced = await tidy(spliced, job.project.root, job.cache)
    known = _still_valid(earlier, spliced.change) if earlier else []
    return Attempt(reply, (spliced.change,), await run_guard(submit(job, spliced), known))


def submit(job: Job, spliced: Spliced) -> Submission:
    subject = (job.target.document.path, job.target.span) if job.test_file else None
    return Submission(
        spliced.change, job.intent, job.context, spliced.repairs, subject=subject, cache=job.cache
    )


def as_it_is(job: Job) -> Submission:
    """The place of the change, with nothing changed."""
    document, span = job.destination, Span(0, 0) if job.test_file else job.target.span
    return Submission.unchanged(document, span, job.intent, job.context)


def fingerprint(job: Job, reply: Reply) -> str:
    """A key that is equal for replies that have the same syntax tree once they are in place."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return f"{reply.cut_off} {ast.dump(parse_python(job.splice(reply.text).change.after))}"
    except (SpliceError, SyntaxError, ValueError, RecursionError):
        return repr(reply)


def _still_valid(earlier: Proposal, change: FileChange) -> list[CheckResult]:
    """The model's verdicts from `earlier` that hold for `change`.

    It saw only the old and new code, so they hold wherever that moves.
    """
    [was] = earlier.changes
    if (was.old_code, was.new_code) != (change.old_code, change.new_code):
        return []
    return [
        check.moved(change.new_span.start - was.new_span.start)
        for check in earlier.evidence.checks
        if CHECKS[check.name].asks_model and check.status != "skipped"
    ]
