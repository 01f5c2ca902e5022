"""All that the server remembers about its one client."""

import asyncio
import logging
from collections import deque
from collections.abc import Coroutine, Mapping
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from techlead.core.command import LISTENING
from techlead.core.proposal import Proposal
from techlead.lsp.buffers import Buffers
from techlead.lsp.diagnostics import Diagnostics
from techlead.lsp.editor import OUR_BUG
from techlead.lsp.keeping import Keeper
from techlead.lsp.notebook_editor import NotebookEditor
from techlead.lsp.previews import Previews
from techlead.lsp.runs import KEPT_RUNS, Run, Runs
from techlead.lsp.settings import LiveSettings

log = logging.getLogger(__name__)
T = TypeVar("T")


class Session:
    def __init__(self, server: LanguageServer, flags: Mapping[str, Any]) -> None:
        self.buffers = Buffers()
        self.editor = NotebookEditor(server, self.buffers)
        self.diagnostics = Diagnostics(self.editor, self.buffers)
        self.previews = Previews(self.editor)
        self.runs = Runs()
        self.keeper = Keeper(self.editor)
        self.accepted: deque[tuple[Run, Proposal]] = deque(maxlen=KEPT_RUNS)
        """What `techlead.undo` can take back, the latest last."""
        self.unsaved_new_files: set[Path] = set()
        self.following: asyncio.Task[None] | None = None
        """The task that finds out what typing has done to the waiting changes."""
        self.has_unseen_typing = False
        self.settings = LiveSettings(self.editor, flags, on_change=self.send_status)
        self._tasks: set[asyncio.Task[Any]] = set()
        self._status: dict[str, object] | None = None
        self.is_stopping = False
        self.last_save_error: str | None = None
        """Why the last review on save failed. The user is not told the same again at every save."""

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start a task that ends with the session, and whose failure is not lost."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        if self.is_stopping:
            task.cancel()
        return task

    def send_status(self) -> None:
        if not self.editor.capabilities.proposals or self.settings.summary is None:
            return
        going = [
            {"run": run.id, "title": run.title, "message": run.activity}
            | {"checks": [{"name": name, "status": state} for name, state in run.checks.items()]}
            | ({"listening": True} if run.activity == LISTENING else {})
            for run in self.runs
            if run.activity is not None
        ]
        status = {**self.settings.summary, "runs": going}
        if status != self._status and not self.is_stopping:
            self._status = status
            self.editor.notify("techlead/status", status)

    def forget(self, run: Run) -> None:
        run.cancel()
        run.drop_question()
        run.stop_checking()
        run.decided.set()
        self.runs.remove(run)
        self.keeper.forget(run)
        self.diagnostics.clear(run.id)
        self.previews.remove(run.id)

    def stop(self) -> None:
        """Cancel all work, now and from now on."""
        if not self.is_stopping:
            self.is_stopping = True
            for run in self.runs:
                run.cancel()
            for task in self._tasks:
                task.cancel()

    async def close(self) -> None:
        self.stop()
        self.previews.close()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=1)
        await self.keeper.close()
        await self.settings.close()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A task failed", exc_info=error)
            self.editor.show(OUR_BUG, types.MessageType.Error)
