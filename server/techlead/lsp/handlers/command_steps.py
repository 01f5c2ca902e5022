"""Showing each step of a command as the run that it would be by itself."""

from functools import partial
from typing import TYPE_CHECKING

from lsprotocol import types

from techlead.core.answer import Answer, AskRequest
from techlead.core.command import CommandStep, OpenRequest, ToolRequest
from techlead.core.extras import MissingExtraError
from techlead.core.request import EditRequest
from techlead.core.results import CommandResult, LocationResult, ReviewResult, TasksResult
from techlead.core.review import ReviewRequest
from techlead.core.tasks import TaskRequest
from techlead.lsp.flow import Work, start_query, start_run
from techlead.lsp.handlers.review import report_review
from techlead.lsp.handlers.tasks import report_tasks
from techlead.lsp.host import EditorHost
from techlead.lsp.installing import offer_to_install
from techlead.lsp.runs import Run
from techlead.lsp.session import Session

if TYPE_CHECKING:
    from techlead.engine import CommandRun


async def carry_out(session: Session, understood: CommandResult, uri: str) -> None:
    command = (await session.settings.engine()).start_command(understood)
    for step in command:
        run = Run(step.title, uri, None)
        host = EditorHost(session, run)
        if isinstance(step.request, OpenRequest):
            result = await command.perform(step, host)
            await _open(session, step.request, LocationResult.ending_as(result).line, uri)
        else:
            _start(session, run, step, _performing(command, step))
            result = await run.first_result
        if isinstance(result.error, MissingExtraError):
            session.spawn(offer_to_install(session, result.error.extra))
        await command.finish_step(result, host, run.is_accepted)
    if command.not_done:
        session.editor.show(f"Not done: {'; '.join(command.not_done)}.")


def _performing(command: "CommandRun", step: CommandStep) -> Work:
    return lambda _, host: command.perform(step, host)


async def _open(session: Session, request: OpenRequest, line: int, near: str) -> None:
    editor, uri = session.editor, session.buffers.uri_of(request.path, near)
    if not (
        editor.capabilities.shows_documents and await editor.open(uri, types.Position(line, 0))
    ):
        editor.show(f"It is at {editor.name_of(request.path)}:{line + 1}.")


def _start(session: Session, run: Run, step: CommandStep, work: Work) -> None:
    match request := step.request:
        case TaskRequest():
            start_query(
                session, run, TasksResult, work, partial(report_tasks, session, run, request)
            )
            return
        case ReviewRequest():
            start_query(session, run, ReviewResult, work, partial(report_review, session, run))
            return
        case EditRequest():
            run.uri = session.buffers.uri_of(request.path, run.uri)
            run.source = session.buffers.documents(run.uri).get(request.path)
        case AskRequest() | ToolRequest():
            run.is_a_question, run.answer = True, Answer("", step.title, "free")
    start_run(session, run, work)
