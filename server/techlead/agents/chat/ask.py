"""A question to the agent, a command to it, and an edit by it."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import replace

from techlead.agents.change_set import ChangeSet, refuse_withheld_changes
from techlead.agents.chat.answering import Answerer
from techlead.agents.chat.changing import guard_staged
from techlead.agents.chat.context import open_agent_context
from techlead.agents.chat.loop import Loop
from techlead.agents.edit import writer as edit
from techlead.agents.edit.job import Job, check_instruction, project_of
from techlead.agents.memory import shareable_turns
from techlead.agents.refine.stages import Plan, Refiner
from techlead.agents.workshop import Workshop
from techlead.core.answer import Answer, AskRequest, Step
from techlead.core.command import ToolRequest
from techlead.core.errors import InputError
from techlead.core.host import Host, Notice, Progress
from techlead.core.outcome import Outcome
from techlead.core.project import load_project
from techlead.llm.gateway import Gateway
from techlead.prompts import render
from techlead.storage.conversations import Conversations
from techlead.syntax.directives import directed_place
from techlead.syntax.merge import carried_over
from techlead.syntax.target import Target, find_target
from techlead.tools.catalog import available_tools
from techlead.tools.context import ToolContext
from techlead.tools.tool import Tool, ToolError
from techlead.workspace.snapshot import Snapshot, resolve

MAX_QUESTION_CHARACTERS = 20_000
_CALLS_FOR_AN_ANSWER = 3
_MORE_CALLS_FOR_TOOLS = 20


async def ask(
    request: AskRequest, snapshot: Snapshot, shop: Workshop, gateway: Gateway, host: Host
) -> Outcome:
    question = request.question.strip() or (render("lead_explain") if request.about else "")
    if not question:
        raise InputError("The question is empty: ask something, or name code to explain.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise InputError(
            f"The question is over {MAX_QUESTION_CHARACTERS:,} characters: shorten it."
        )
    about = None
    if request.about:
        document = snapshot.read(request.about[0])
        project = project_of(document)
        place = await asyncio.to_thread(directed_place, document, request.about[1], question)
        about = await asyncio.to_thread(find_target, document, place)
    else:
        project = load_project(resolve(request.folder))
    memory = Conversations(project.root)
    conversation = await asyncio.to_thread(memory.choose, request.conversation, new=request.new)
    advice = Answer(conversation, question, "free" if request.free else "guarded")
    context = shop.context(project, snapshot, gateway, host)
    answerer = await _prepare(advice, about, context)

    if not request.free:
        keep = _CALLS_FOR_AN_ANSWER + 2 * (shop.settings.ideas + 1) * request.refine
        # A small model reaches for an edit tool when it was only asked a question.
        loop = await _loop(answerer, keep, edits=not (await gateway.profile("writer")).is_small)
        await loop.run(render("lead_goal_answer"))
        if context.changes:
            return await _changed(ChangeSet(question, project, ()), loop, answerer)
    if request.refine:
        plan = Plan(shop.settings.ideas, project.settings.retries)
        outcome = await Refiner(answerer, plan, gateway, host).run()
    else:
        outcome = await answerer.answer()
    if outcome.status == "ok" and outcome.advice is not None:
        try:
            await asyncio.to_thread(memory.add, _as_remembered(outcome.advice, about, context))
        except InputError as error:
            host.emit(Notice(f"This answer will not be remembered. {error}", warning=True))
    return outcome


async def edit_with_agent(job: Job, gateway: Gateway, host: Host) -> Outcome:
    """If the loop only looks things up, the selection is then rewritten with what it found."""
    context = job.shop.context(job.project, job.snapshot, gateway, host)
    conversation = await asyncio.to_thread(Conversations(job.project.root).choose, None)
    answerer = await _prepare(Answer(conversation, job.intent.request, "edit"), job.target, context)
    loop = await _loop(answerer, _CALLS_FOR_AN_ANSWER, edits=True)
    await loop.run(render("lead_goal_edit"))
    if context.changes:
        wanted = ChangeSet(
            job.intent.request,
            job.project,
            (),
            job.intent.required_checks,
            job.intent.behavior == "same",
        )
        return await _changed(wanted, loop, answerer)
    outcome = await edit.propose(
        replace(job, knowledge=answerer.agent_context.findings), gateway, host
    )
    return replace(outcome, advice=answerer.so_far())


async def carry_out(
    tool_request: ToolRequest, context: ToolContext, more_tools: Sequence[Tool]
) -> Outcome:
    """A command. What the agent says afterwards is not checked, and not remembered."""
    about = None
    if tool_request.focus is not None and tool_request.focus[1] is not None:
        # The cursor may be anywhere, and the command about something else.
        with contextlib.suppress(InputError, ToolError):
            about = find_target(context.read(tool_request.focus[0]), tool_request.focus[1])
    answerer = await _prepare(Answer("", tool_request.text, "free"), about, context)
    is_small = (await context.gateway.profile("writer")).is_small
    loop = await _loop(answerer, _CALLS_FOR_AN_ANSWER, edits=not is_small, more=more_tools)
    await loop.run(render("lead_goal_do"))
    if context.changes:
        return await _changed(ChangeSet(tool_request.text, context.project, ()), loop, answerer)
    used = {
        step.tool for step in answerer.agent_context.steps if step.tool and step.status != "skipped"
    }
    is_all_for_later = used <= {each.name for each in more_tools if each.kind == "editor"}
    if context.steps and is_all_for_later:
        text = f"Next: {'; '.join(step.title for step in context.steps)}."
        return Outcome("ok", "", advice=answerer.so_far(text))
    if not used:
        answerer.agent_context.notes.append(
            "No tool was used, so nothing was done but this answer."
        )
    return await answerer.answer()


async def revise_change_set(
    earlier: ChangeSet,
    instruction: str,
    snapshot: Snapshot,
    shop: Workshop,
    gateway: Gateway,
    host: Host,
) -> Outcome:
    """The loop again, with the earlier change staged."""
    check_instruction(instruction)
    project = load_project(earlier.project.root)
    refuse_withheld_changes(earlier.changes, project)
    wanted = replace(earlier, request=f"{earlier.request} Then: {instruction}", project=project)
    context = shop.context(project, snapshot, gateway, host)
    for change in earlier.changes:
        moved = carried_over(change, snapshot.read_or_empty(change.before.path))
        context.stage(moved.before.path, moved.after)
        gateway.learn_secrets(moved.before.text + moved.after)
    conversation = await asyncio.to_thread(Conversations(earlier.project.root).choose, None)
    answerer = await _prepare(Answer(conversation, wanted.request, "edit"), None, context)
    diff = "".join(each.diff(earlier.project.name_of(each.before.path)) for each in context.changes)
    answerer.agent_context.steps.append(
        Step("The change so far.", "staged", result=diff, status="done")
    )
    loop = await _loop(answerer, _CALLS_FOR_AN_ANSWER, edits=True)
    await loop.run(render("lead_goal_edit"))
    if not context.changes:
        return Outcome("unchanged", "Nothing is left of the change.", advice=answerer.so_far())
    return await _changed(wanted, loop, answerer)


async def _prepare(advice: Answer, about: Target | None, context: ToolContext) -> Answerer:
    context.host.emit(advice)
    context.host.emit(Progress("Searching the project"))
    turns = await asyncio.to_thread(shareable_turns, context.project, advice.conversation)
    profile = await context.gateway.profile("writer")
    agent_context = await open_agent_context(advice.question, about, turns, context, profile)
    return Answerer(
        advice,
        agent_context,
        context,
        about.document.path.parent if about else context.project.root,
    )


async def _loop(
    answerer: Answerer, calls_to_keep: int, *, edits: bool, more: Sequence[Tool] = ()
) -> Loop:
    context = answerer.context
    context.gateway.allow_more_calls(_MORE_CALLS_FOR_TOOLS)
    return Loop(
        answerer.agent_context,
        await available_tools(context, edits=edits, more=more),
        context,
        is_small=(await context.gateway.profile("writer")).is_small,
        calls_to_keep=calls_to_keep,
        on_change=lambda: context.host.emit(answerer.so_far()),
    )


async def _changed(wanted: ChangeSet, loop: Loop, answerer: Answerer) -> Outcome:
    """Remembered only once it is applied."""
    outcome = await guard_staged(wanted, loop, answerer.agent_context, answerer.context)
    names = ", ".join(f"`{wanted.project.name_of(each.before.path)}`" for each in outcome.changes)
    return replace(
        outcome, advice=replace(answerer.so_far(f"Proposed a change to {names}."), mode="edit")
    )


def _as_remembered(advice: Answer, about: Target | None, context: ToolContext) -> Answer:
    """Later, "this code" will mean nothing, and nobody will know which words were secrets."""
    masked = context.gateway.masked
    advice = replace(advice, question=masked(advice.question), text=masked(advice.text))
    if about is None:
        return advice
    place = f"{context.project.name_of(about.document.path)}:{about.span.start + 1}"
    return replace(advice, question=f"{advice.question} (about {' '.join((*about.names, place))})")
