"""The course of a fix, from the request to the proposal."""

import asyncio
from dataclasses import replace

from techlead.agents.chat.ask import continue_with_agent
from techlead.agents.edit.job import Job
from techlead.agents.edit.writer import propose
from techlead.agents.failure.frames import frames_in
from techlead.agents.failure.node_ids import named_tests
from techlead.agents.failure.prompt import describe_failure, places_of_tests, show_suspects
from techlead.agents.failure.ranking import Suspect, rank_suspects
from techlead.agents.failure.reproducing import NothingFailsError, Reproducer, open_runner
from techlead.agents.fix.case import Case
from techlead.agents.fix.from_traceback import case_of_traceback
from techlead.agents.fix.search.run import search_or_rewrite
from techlead.agents.inputs import check_instruction
from techlead.agents.proposal import propose_changes
from techlead.agents.related_code import RelatedCode
from techlead.context import RunContext
from techlead.core.actions import ACTIONS
from techlead.core.errors import InputError
from techlead.core.host import Progress
from techlead.core.intent import Intent
from techlead.core.request import FixRequest
from techlead.core.results import ChangeResult
from techlead.guard.intent import settle_intent
from techlead.llm.profile import ModelProfile
from techlead.prompts import render
from techlead.syntax.target import find_target

_FUNCTIONS_SEARCHED = 6
_LINES_THAT_ALL_FIT = 100
"""With no more than these under suspicion, a capable model is shown them all, unranked."""


async def fix_failure(request: FixRequest, context: RunContext) -> ChangeResult:
    """A change after which the failure is gone. Whatever else it ends in is no success."""
    if request.instruction.strip():
        check_instruction(request.instruction)
    code = RelatedCode(context)
    try:
        case = await _case_of(request, code, context)
    except NothingFailsError as passing:
        return ChangeResult("unchanged", str(passing), root=context.project.root)
    profile = await context.gateway.profile("writer")
    suspects = await _rank(case, code, context, profile)
    intent = replace(
        settle_intent(
            ACTIONS["fix"],
            [request.instruction],
            request=f"{case.request(context.project.root)} {request.instruction}".strip(),
            required_checks=request.required_checks | {"failure"},
        ),
        failure=case.failure,
        tests_to_mend="none",
    )
    if profile.edits_with_tools:
        result = await _with_the_agent(case, suspects, intent, code, context, profile)
    else:
        result = await _in_one_function(case, suspects, intent, context)
    if result.status != "unchanged":
        return result
    return replace(result, status="refused", reason="The model changed nothing, so it still fails.")


async def _case_of(request: FixRequest, code: RelatedCode, context: RunContext) -> Case:
    tests = await asyncio.to_thread(named_tests, request, context)
    if request.traceback is not None:
        return await case_of_traceback(request.traceback, code, context)
    reproducer = Reproducer(await open_runner(context), context)
    return Case(*await (reproducer.given(tests) if tests else reproducer.whatever_fails()))


async def _rank(
    case: Case, code: RelatedCode, context: RunContext, profile: ModelProfile
) -> list[Suspect]:
    failure, spectrum, project = case.failure, case.spectrum, context.project
    is_wide = len(frozenset().union(*spectrum.failing)) > _LINES_THAT_ALL_FIT
    if spectrum.failing and (is_wide or not profile.edits_with_tools):
        files = [test.path for test in failure.tests if test.path != project.root]
        if case.new_test:
            files = [case.new_test.before.path] if case.new_test.before.exists else []
        reproducer = Reproducer(await open_runner(context), context)
        spectrum = await reproducer.with_passing_tests(spectrum, files)
    context.host.emit(Progress("Looking for the cause"))
    output = case.traceback or "\n".join(test.output for test in reversed(failure.tests))

    def rank() -> list[Suspect]:
        frames = frames_in(output, project, context.snapshot)
        tests = places_of_tests(failure, code)
        return rank_suspects(spectrum, frames, tests, output, code, project.root)

    return await asyncio.to_thread(rank)


async def _with_the_agent(
    case: Case,
    suspects: list[Suspect],
    intent: Intent,
    code: RelatedCode,
    context: RunContext,
    profile: ModelProfile,
) -> ChangeResult:
    tests = [] if case.new_test else await asyncio.to_thread(places_of_tests, case.failure, code)
    said = case.described(profile) or describe_failure(case.failure, context.project.root, profile)
    said = f"{said}\n{render('fix_failure')}"
    known = await asyncio.to_thread(
        show_suspects, said, suspects, tests, code, context, profile.context_tokens
    )
    return await continue_with_agent(
        [case.new_test] if case.new_test else [], intent, context, known
    )


async def _in_one_function(
    case: Case, suspects: list[Suspect], intent: Intent, context: RunContext
) -> ChangeResult:
    """A small model cannot use tools, so the likeliest functions are searched for a fix."""
    suspect = next((own for own in suspects if own.name), next(iter(suspects), None))
    if suspect is None:
        raise InputError(
            "The failing test runs no code of the project that this model could be shown: "
            "name the code, as in `fix app.py::total`."
        )
    context.host.emit(Progress(f"Fixing {suspect.name or suspect.document.path.name}"))
    target = await asyncio.to_thread(find_target, suspect.document, suspect.span)
    told = settle_intent(ACTIONS["fix"], intent.instructions).requests
    job = Job(replace(intent, requests=told), context, target, None)
    functions = [own for own in suspects if own.name][:_FUNCTIONS_SEARCHED]
    if case.new_test:  # A search would fit itself to what the model guessed.
        proposal = await propose(job)
    else:
        proposal = await search_or_rewrite(job, [(own.document, own.span) for own in functions])
    if case.new_test and proposal.verdict[0] == "ok":
        whole = await propose_changes([*proposal.changes, case.new_test], intent, context)
        proposal = replace(whole, attempts=proposal.attempts, reply=proposal.reply)
    return ChangeResult.of(proposal)
