"""Doing a command's deeds one after another, each as the run that it would be by itself."""

from collections import deque

from lsprotocol import types

from techlead.core.answer import Answer, AskRequest
from techlead.core.command import Command, CommandStep, OpenRequest, ToolRequest
from techlead.core.extras import MissingExtraError
from techlead.core.request import EditRequest
from techlead.core.review import ReviewRequest
from techlead.core.tasks import TaskRequest
from techlead.lsp.flow import start_run
from techlead.lsp.handlers.review import start_review
from techlead.lsp.handlers.tasks import start_tasks
from techlead.lsp.installing import offer_to_install
from techlead.lsp.progress import EditorHost, Reporter
from techlead.lsp.runs import Run, is_applicable
from techlead.lsp.session import Session


async def carry_out(session: Session, command: Command, uri: str) -> None:
    """What follows a change waits until the user has accepted it."""
    waiting = deque(command.steps)
    while waiting:
        step = waiting.popleft()
        if isinstance(step.request, OpenRequest):
            await _visit(session, step.request, uri)
            continue
        run = _start(session, step, uri)
        outcome = await run.ending
        waiting.extendleft(reversed(outcome.command.steps if outcome.command else ()))
        if isinstance(outcome.error, MissingExtraError):
            session.spawn(offer_to_install(session, outcome.error.extra))
        if command.aloud:
            engine = await session.settings.engine()
            await engine.speak(outcome, EditorHost(Reporter(session, run), dict))
        has_ended_well = outcome.status in ("ok", "unchanged")
        if waiting and has_ended_well and is_applicable(outcome):
            await run.settled.wait()
            has_ended_well = run.applied
        if waiting and not has_ended_well:
            session.editor.show(f"Not done: {'; '.join(each.title for each in waiting)}.")
            return


async def _visit(session: Session, visit: OpenRequest, near: str) -> None:
    editor, engine = session.editor, await session.settings.engine()
    start = types.Position(engine.line_of(visit, session.buffers.documents(near)), 0)
    uri = session.buffers.uri_of(visit.path, near)
    if not (editor.capabilities.shows_documents and await editor.open(uri, start)):
        editor.show(f"It is at {editor.name_of(visit.path)}:{start.line + 1}.")


def _start(session: Session, step: CommandStep, uri: str) -> Run:
    request, run = step.request, Run(step.title, uri, None)
    assert not isinstance(request, OpenRequest)
    if isinstance(request, TaskRequest):
        start_tasks(session, run, request)
        return run
    if isinstance(request, ReviewRequest):
        start_review(session, run, request)
        return run
    if isinstance(request, EditRequest):
        run.uri = session.buffers.uri_of(request.path, uri)
        run.source = session.buffers.documents(run.uri).get(request.path)
    elif isinstance(request, AskRequest | ToolRequest):
        run.is_a_question, run.advice = True, Answer("", step.title, "free")
    start_run(session, run, lambda engine, host: engine.perform(request, host))
    return run
