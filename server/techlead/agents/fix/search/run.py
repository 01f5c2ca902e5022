"""The course of a search: rank the lines, try small edits, then the model's lines, and choose."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from techlead.agents.attempt import Attempt
from techlead.agents.edit.job import Job
from techlead.agents.edit.writer import propose
from techlead.agents.failure.prompt import places_of_tests
from techlead.agents.fix.search.choosing import Choice, choose, plausible
from techlead.agents.fix.search.edits import Edit
from techlead.agents.fix.search.lines import Site, rank_sites
from techlead.agents.fix.search.model_edits import ModelEdits
from techlead.agents.fix.search.offering import offer
from techlead.agents.fix.search.small_edits import small_edits
from techlead.agents.fix.search.trials import Passing, Trials
from techlead.agents.fix.search.units import find_units
from techlead.agents.related_code import Place, RelatedCode
from techlead.core.document import Span
from techlead.core.errors import TechLeadError
from techlead.core.host import Progress
from techlead.core.proposal import Proposal
from techlead.core.tests_naming import belongs_to_tests
from techlead.core.wording import counted
from techlead.llm.messages import Message
from techlead.llm.tokens import clipped
from techlead.sandbox import open_sandbox
from techlead.syntax.indentation import dedent
from techlead.syntax.target import MAX_SELECTION_LINES

_SECONDS_FOR_SMALL_EDITS, _SECONDS_FOR_A_ROUND = 12, 5
_TOKENS_OF_TESTS = 120
_LINES_FOR_A_SECOND_OPINION = 12
"""How many the model writes when an edit has passed, but may have done so by chance."""


async def search_or_rewrite(job: Job, suspects: Sequence[Place] = ()) -> Proposal:
    """A fix from a search of `suspects`, or else of the selection. Failing that, a rewrite."""
    trials = await _surveyed(job, suspects or [(job.target.document, job.target.span)])
    within = None if suspects else job.target.span
    sites = await asyncio.to_thread(rank_sites, trials, within) if trials else []
    if trials is None or not sites:
        return await propose(job)
    choice = await _Search(job, trials, sites, within).run()
    found = await offer(choice, trials.count, within, job.intent, job.context)
    # After so many tries, a second rewrite is seldom worth its wait.
    return found or await propose(job, gives_up=lambda attempt: not _is_a_slip(attempt))


def _is_a_slip(attempt: Attempt) -> bool:
    """Whether it was refused before any test ran, for something that the model can be told."""
    return not attempt.needs_another_approach and not any(
        check.name == "failure" and check.status == "failed" for check in attempt.evidence.checks
    )


async def _surveyed(job: Job, places: Sequence[Place]) -> Trials | None:
    """The tests, run on the code as it is. None if this failure cannot be searched."""
    context, failure, root = job.context, job.intent.failure, job.project.root
    if not failure or not failure.tests or failure.must_pass == "none":
        return None
    # A search cannot follow an instruction, and would fit itself to a test that a model wrote.
    if job.intent.instructions or failure.reproduction:
        return None
    if job.project.settings.tests.command or not all(own.path.is_file() for own in failure.tests):
        return None
    places = [place for place in places if not belongs_to_tests(place[0].path, root)]
    units = await asyncio.to_thread(find_units, places)
    units = [unit for unit in units if len(unit.span) <= MAX_SELECTION_LINES]
    sandbox = await open_sandbox(root, context.settings.python)
    # An edit may turn off the very test that keeps the code from deleting something.
    if not units or not sandbox.backend.protects_files:
        return None
    context.host.emit(Progress("Ranking the lines"))
    trials = Trials(units, failure, sandbox.closed(), context)
    await trials.survey()
    return trials if trials.failing else None


class _Search:
    def __init__(self, job: Job, trials: Trials, sites: list[Site], within: Span | None) -> None:
        self._job, self._context, self._trials, self._sites = job, job.context, trials, sites
        self._within = within
        self._passing: list[Passing] = []
        self._choice = Choice()

    async def run(self) -> Choice:
        tests = await asyncio.to_thread(_failing_tests, self._job)
        edits = await asyncio.to_thread(small_edits, self._sites)
        await self._try(edits, _SECONDS_FOR_SMALL_EDITS, tests)
        if self._choice.is_sure:
            return self._choice
        shown = self._context.gateway.masked(tests.content)
        brief = replace(tests, content=clipped(shown, _TOKENS_OF_TESTS))
        model = await asyncio.to_thread(ModelEdits, self._sites, brief, self._context)
        model.prefer(self._choice.edits)
        while model.has_more and not self._is_enough(model.count):
            try:
                await model.write_a_round()
            except TechLeadError:
                await self._try(model.ready, _SECONDS_FOR_A_ROUND, tests)
                if not self._choice.edits:
                    raise
                break
            await self._try(model.ready, _SECONDS_FOR_A_ROUND, tests)
        return self._choice

    def _is_enough(self, lines_written: int) -> bool:
        edits = self._choice.edits
        is_backed = self._choice.is_sure or any(edit.by_model for edit in edits[:1])
        return bool(edits) and (is_backed or lines_written >= _LINES_FOR_A_SECOND_OPINION)

    async def _try(self, edits: Sequence[Edit], seconds: float, tests: Message) -> None:
        emit, trials = self._context.host.emit, self._trials
        edits = [edit for edit in edits if not self._within or self._within.covers(edit.span)]
        edits = [edit for edit in edits if edit.keeps_comments]
        if edits:
            emit(Progress(f"Trying {counted(len(edits), 'edit')} against the tests"))
        if passing := await trials.passing_among(edits, seconds):
            self._passing += passing
            kept = await asyncio.to_thread(plausible, self._passing, trials, tests.content)
            emit(Progress("Comparing the edits that pass"))
            self._choice = await choose(kept, self._job.intent, self._context)


def _failing_tests(job: Job) -> Message:
    assert job.intent.failure is not None
    places = places_of_tests(job.intent.failure, RelatedCode(job.context))
    for document, _ in places:
        job.context.gateway.learn_secrets(document.text)
    text = "".join(dedent(span.cut(document.text)) for document, span in places)
    return Message("user", text, tuple(document.path for document, _ in places))
