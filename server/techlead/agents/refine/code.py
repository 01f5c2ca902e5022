"""Refining a selection of code."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from techlead.agents.attempt import Attempt
from techlead.agents.edit.examine import examine, fingerprint, submit
from techlead.agents.edit.job import Job, is_a_stub
from techlead.agents.edit.prompt import EditPrompt, build_prompt
from techlead.agents.edit.writer import write
from techlead.agents.refine.candidates import Candidate
from techlead.agents.refine.stages import Plan, Refiner
from techlead.agents.small_model.raw_completion import RawCompletion, find_raw_completion
from techlead.core.errors import InputError, ModelError, suggestion
from techlead.core.proposal import Turn
from techlead.core.results import ChangeResult
from techlead.core.user_settings import MAX_IDEAS, Role
from techlead.guard.checks.behavior.agreement import Agreement, find_agreement
from techlead.llm.messages import Reply
from techlead.syntax.fences import fence
from techlead.syntax.indentation import dedent
from techlead.syntax.outline import outline, walk
from techlead.syntax.splice.selection import Spliced

_MOST_SPLITS = 3


async def refine_code(job: Job, ideas: int, fast: bool) -> ChangeResult:
    if not 1 <= ideas <= MAX_IDEAS:
        raise InputError(f"{ideas} ideas cannot be drawn: give a number from 1 to {MAX_IDEAS}.")
    prompt, raw_completion = await build_prompt(job, "ideator"), None
    if not prompt.has_guidance:
        raw_completion = find_raw_completion(job.target, prompt.prefill, prompt.window)
    plan = Plan(ideas, fast, last_try=bool(raw_completion and job.project.settings.retries))
    refiner = Refiner(_Code(job, prompt, raw_completion), plan, job.context)
    return ChangeResult.ending_as(await refiner.run())


def choose_idea(result: ChangeResult, label: str) -> ChangeResult:
    """The same run, holding another of its ideas."""
    if result.refinement is None:
        raise InputError("That run has no ideas to choose from: refine the code first.")
    ideas = {idea.label: idea.proposal for idea in result.refinement.ideas if idea.proposal}
    if label not in ideas:
        raise InputError(f"There is no idea `{label}`: {suggestion(label, ideas)}")
    refinement = replace(result.refinement, chosen=label)
    return replace(result.holding(ideas[label]), refinement=refinement)


@dataclass(frozen=True)
class _Code:
    """The `CandidateSource` for a selection of code."""

    job: Job
    prompt: EditPrompt
    raw_completion: RawCompletion | None

    @property
    def task(self) -> str:
        return f"The original:\n{fence(self.job.target.code)}\nRequest: {self.job.intent.request}"

    @property
    def sources(self) -> tuple[Path, ...]:
        return (self.job.target.document.path,)

    @property
    def has_original(self) -> bool:
        return not is_a_stub(self.job.target)

    @property
    def calls_a_check(self) -> int:
        """The judge's verdict, and the labels of a behavior diff."""
        project = self.job.project
        has_rows = self.job.intent.behavior == "free" and self.has_original
        is_labelled = has_rows and project.mode_of("behavior") != "off"
        return 0 if project.mode_of("judge") == "off" else 1 + is_labelled

    async def write(self, role: Role, turns: Sequence[Turn], temperature: float | None) -> Reply:
        if self.raw_completion and not turns and temperature != 0:
            # A proxy may pass on chats alone. Any other fault will show in the chat too.
            with contextlib.suppress(ModelError):
                return await self.raw_completion.complete(self.job.context.gateway, temperature)
        return await write(self.job, self.prompt, turns, temperature, role)

    def fingerprint(self, reply: Reply) -> str:
        return fingerprint(self.job, reply)

    async def examine(self, reply: Reply) -> Attempt:
        return await examine(self.job, reply)

    def show(self, attempt: Attempt) -> str:
        """The new code, without the docstrings that the critic has just read in the original."""
        new = outline(dedent(attempt.change.new_code if attempt.change else ""))
        known = {
            statement.head_key
            for statement in walk(self.job.target.statements)
            if statement.is_string
        }
        repeated = [
            statement.span for statement in walk(new.statements) if statement.head_key in known
        ]
        kept = (line for n, line in enumerate(new.lines) if not any(n in span for span in repeated))
        return fence("".join(f"{line.text}\n" for line in kept))

    async def agreement(self, attempts: Sequence[Attempt]) -> Agreement | None:
        job = self.job
        if job.project.mode_of("behavior") == "off":
            return None
        changes = (attempt.change for attempt in attempts if attempt.change)
        return await find_agreement(
            [submit(job, Spliced(change)) for change in changes], _MOST_SPLITS
        )

    def conclude(self, candidate: Candidate, attempts: int) -> ChangeResult:
        proposal = self.job.proposal(replace(candidate.attempt, number=attempts))
        return ChangeResult.of(replace(proposal, critique=tuple(candidate.points)))
