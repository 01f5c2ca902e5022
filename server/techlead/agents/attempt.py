"""One answer of a model's, put in place and checked."""

import ast
import asyncio
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from techlead.agents.edit.job import Job
from techlead.agents.edit.prompt import Turn
from techlead.core.changes import FileChange
from techlead.core.document import split_lines
from techlead.core.host import Host
from techlead.core.outcome import CheckResult, Finding
from techlead.guard.checks.shape.check import check_shape
from techlead.guard.pipeline import Evidence, run_guard, stopped_at
from techlead.guard.submission import Submission
from techlead.guard.tidy import tidy
from techlead.llm.gateway import Gateway
from techlead.llm.messages import Reply
from techlead.prompts import render
from techlead.syntax.errors import SpliceError
from techlead.syntax.fences import without_reasoning
from techlead.syntax.parsing import parse_python
from techlead.syntax.splice.selection import Spliced

_MOST_PROBLEMS = 5
_LONGEST_REPEATED_MISFIT = 1500
_NOT_A_MODELS = CheckResult("judge", "skipped", "No model wrote this.")


@dataclass(frozen=True)
class Attempt:
    reply: Reply
    change: FileChange | None
    """None if the reply could not be put in place."""
    evidence: Evidence
    looked_up: str = ""
    """What really exists, where it failed on a name that does not."""

    @property
    def answer(self) -> str:
        """The reply, as the model is reminded of it."""
        text = without_reasoning(self.reply.text).strip() or "(nothing)"
        return text if self.change or not self.evidence.failure else text[:_LONGEST_REPEATED_MISFIT]

    @property
    def correction(self) -> Turn:
        problems = "\n".join(filter(None, (self.problems, self.looked_up)))
        return Turn(self.answer, render("retry", problems=problems))

    @property
    def afresh(self) -> Turn:
        """What failed, without the answer: a small model copies any that it is shown."""
        return Turn(None, render("retry_afresh", problems=self.problems))

    @property
    def needs_another_approach(self) -> bool:
        failure = self.evidence.failure
        return self.reply.cut_off or (failure is not None and failure.name in ("tests", "behavior"))

    @property
    def problems(self) -> str:
        """What failed, for the model. It never sees line numbers, so lines are quoted."""
        failure = self.evidence.failure
        errors = [each for each in failure.findings if each.severity == "error"] if failure else []
        # A failing input says more than the line that it is shown on, which may be a sound one.
        is_about_lines = failure is not None and failure.name not in ("tests", "behavior")
        lines = split_lines(self.change.after) if self.change and is_about_lines else []
        own = self.change.before.path if self.change else None
        rows = dict.fromkeys(
            f"- `{quote}`: {each.message}" if quote else f"- {each.message}"
            for each in errors
            for quote in ["".join(lines[each.line - 1 : each.line]).strip() * (each.path == own)]
        )
        return "\n".join(list(rows)[:_MOST_PROBLEMS]) or (failure.detail if failure else "")


def fingerprint(job: Job, reply: Reply) -> str:
    """Equal for answers that have the same syntax tree once they are in place."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return f"{reply.cut_off} {ast.dump(parse_python(job.splice(reply.text).change.after))}"
    except (SpliceError, SyntaxError, ValueError, RecursionError):
        return repr(reply)


async def examine(
    job: Job, reply: Reply, gateway: Gateway, host: Host, earlier: Attempt | None = None
) -> Attempt:
    """`earlier` is the same reply, checked against older text."""
    try:
        if reply.cut_off:
            raise SpliceError("The answer was cut off at its length limit.")
        spliced = await asyncio.to_thread(job.splice, reply.text)
    except SpliceError as error:
        target = job.target
        finding = Finding("shape", "error", target.document.path, target.span.start + 1, str(error))
        shape = CheckResult("shape", "failed", str(error), (finding,))
        return Attempt(reply, None, Evidence(stopped_at([shape], "Not run, because shape failed.")))
    # Ruff's fixes would remove a `...` that stands for code left out, and so hide the loss.
    is_whole = (await check_shape(submit(job, spliced, gateway))).status != "failed"
    if is_whole and job.project.settings.checks.ruff != "off":
        spliced = await tidy(spliced, job.project.root, job.notes)
    standing = _standing(earlier, spliced.change) if job.by_model else [_NOT_A_MODELS]
    later = job.request.judge_later and "judge" not in job.intent.required_checks
    evidence = await run_guard(submit(job, spliced, gateway), host, standing, judge_later=later)
    return Attempt(reply, spliced.change, evidence)


def submit(job: Job, spliced: Spliced, gateway: Gateway) -> Submission:
    target = job.target
    return Submission(
        spliced.change,
        job.intent,
        job.project,
        gateway,
        spliced.repairs,
        buffers=job.snapshot.buffers,
        subject=(target.document.path, target.span) if job.test_file else None,
        rig=job.shop.rig,
        notes=job.notes,
    )


def _standing(earlier: Attempt | None, change: FileChange) -> Sequence[CheckResult]:
    """The judge sees only the old and new code, so its verdict holds wherever they move."""
    if earlier is None or (was := earlier.change) is None:
        return ()
    if (was.old_code, was.new_code) != (change.old_code, change.new_code):
        return ()
    shift = change.new_span.start - was.new_span.start
    return [
        check.moved(shift)
        for check in earlier.evidence.checks
        if check.name == "judge" and check.status != "skipped"
    ]
