"""One piece of a run's work, as the user sees it: a progress bar, the status and notices."""

import asyncio

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from techlead.core.answer import Answer
from techlead.core.host import Event, Heard, Notice, Progress, UsingModel
from techlead.core.live_checks import LiveChecks
from techlead.core.refinement import Refinement
from techlead.core.results import ChangeResult
from techlead.core.review import Reviewed
from techlead.core.tasks import Board
from techlead.lsp.answers import send_partial_answer
from techlead.lsp.editor import as_text
from techlead.lsp.proposal import proposal
from techlead.lsp.runs import Run
from techlead.lsp.session import Session


def run_id_in(token: types.ProgressToken) -> str:
    return str(token).partition("/")[0]


class Reporter:
    """Shows a run's events in the editor.

    Its bar appears with the first Progress, so work that is done at once shows none.
    """

    def __init__(self, session: Session, run: Run) -> None:
        self._session = session
        self._run = run
        self._bars = session.editor.server.work_done_progress
        # A token may be used only once, and a change can be checked again much later.
        self._token = f"{run.id}/{run.jobs_started}" if run.jobs_started else run.id
        self._latest: Progress | None = None
        self._checks = LiveChecks()
        self._creation: asyncio.Task[None] | None = None
        self._has_begun = False
        self._has_ended = False

    def emit(self, event: Event) -> None:
        editor = self._session.editor
        if isinstance(event, Board):
            if editor.capabilities.proposals:
                editor.notify(
                    "techlead/tasks",
                    event.as_object() | {"run": self._run.id, "uri": self._run.uri},
                )
            return
        if isinstance(event, Answer):
            send_partial_answer(self._session, self._run, event)
            return
        if isinstance(event, Reviewed):
            self._session.diagnostics.put_verdict(event, self._run.uri)
            return
        if isinstance(event, Refinement):
            self._show_refinement(event)
            return
        if isinstance(event, Heard):
            editor.show(f"Heard: “{event.text}”")
            return
        if isinstance(event, Notice):
            kind = types.MessageType.Warning if event.warning else types.MessageType.Info
            editor.show(event.message, kind)
            editor.log(f"{self._run.title}: {event.message}")
            return
        if not isinstance(event, UsingModel) and not self._has_ended:
            self._checks.note(event)
            self._show_progress(Progress(self._checks.line, event.fraction))

    def _show_progress(self, event: Progress) -> None:
        if event == self._latest:
            return
        self._latest = event
        self._run.activity, self._run.checks = self._checks.activity, self._checks.states
        self._session.send_status()
        if self._has_begun:
            report = types.WorkDoneProgressReport(
                cancellable=True, message=as_text(event.message), percentage=_percentage(event)
            )
            self._bars.report(self._token, report)
        elif self._session.editor.capabilities.progress and self._creation is None:
            # In a task of its own, so that a slow editor does not hold up the run.
            self._creation = self._session.spawn(self._begin(event))

    def end(self) -> None:
        self._has_ended = True
        if self._has_begun:
            self._bars.end(self._token, types.WorkDoneProgressEnd())

    def _show_refinement(self, refinement: Refinement) -> None:
        session, editor = self._session, self._session.editor
        if editor.capabilities.proposals and not self._run.is_a_question:
            so_far = proposal(
                session, self._run, ChangeResult("unchanged", "", refinement=refinement)
            )
            editor.notify("techlead/refining", {**so_far, "status": "running"})
        elif refinement.stage == "ideas" and not refinement.ideas:
            editor.log(f"{self._run.title}: expect about {refinement.expected_calls} model calls.")

    async def _begin(self, first: Progress) -> None:
        try:
            await self._bars.create_async(self._token)
        except JsonRpcException:
            return
        event = self._latest or first
        begin = types.WorkDoneProgressBegin(
            title=self._run.title,
            cancellable=True,
            message=as_text(event.message),
            percentage=_percentage(event),
        )
        self._bars.begin(self._token, begin)
        self._has_begun = True
        if self._has_ended:  # The editor holds on to the token until it has seen an end.
            self.end()


def _percentage(event: Progress) -> int | None:
    return None if event.fraction is None else min(max(round(event.fraction * 100), 0), 100)
