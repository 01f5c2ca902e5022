"""One project's keyword index, kept up to date without making anyone wait for long."""

import asyncio
import logging
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from techlead.core.document import Document
from techlead.core.project import Project
from techlead.retrieval import sources, sync
from techlead.retrieval.background import cancel, in_thread, start_worker
from techlead.retrieval.database import UnusableIndexError, index_path, opened

logger = logging.getLogger(__name__)

_SECONDS_AT_FULL_PRIORITY = 1.0
_MANY_FILES = 1000
_SECONDS_BETWEEN_LONG_WALKS = 10
"""One question brings several searches, and walking a large tree costs more than all of them."""
_CLEANUP_SECONDS = 0.5


class Index:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.buffers: Mapping[Path, Document] = {}
        self.path = index_path(project.root)
        self.owner = sync.new_owner()
        self._wanted = False
        self._next_walk = -math.inf
        self._unsaved: set[str] = set()
        self._handed_over: dict[str, str] = {}
        self._files = self._files_left = 0
        self._catching_up: asyncio.Task[None] | None = None
        self._building: asyncio.Task[None] | None = None

    @property
    def note(self) -> str:
        if self._files_left:
            done = max(self._files - self._files_left, 0)
            return f"The index is still being built ({done:,} of {self._files:,} files)."
        is_behind = self._catching_up and not self._catching_up.done()
        return "The index is still being built." if is_behind else ""

    async def catch_up(
        self, project: Project, buffers: Mapping[Path, Document], seconds: float
    ) -> None:
        """Wait up to `seconds` for work that goes on afterwards. Raises UnusableIndexError."""
        if project != self.project or not self.path.exists():
            self._next_walk = -math.inf
        self.project, self.buffers, self._wanted = project, dict(buffers), True
        if self._catching_up is None or self._catching_up.done():
            self._catching_up = asyncio.create_task(self._catch_up())
            self._catching_up.add_done_callback(log_failure)
        task = self._catching_up
        await asyncio.wait([task], timeout=seconds)
        if task.done() and not task.cancelled():
            task.result()

    async def built(self) -> None:
        """Wait until every file that was seen is in the index."""
        while busy := [t for t in (self._catching_up, self._building) if t and not t.done()]:
            await asyncio.wait(busy)

    async def start_afresh(self) -> None:
        await cancel(self._catching_up, self._building)
        self._next_walk = -math.inf

    async def close(self) -> None:
        await cancel(self._catching_up, self._building)
        if self._unsaved:
            # If this fails, the next process to use the index does it.
            with suppress(UnusableIndexError, TimeoutError):
                await asyncio.wait_for(in_thread(self._drop_unsaved), _CLEANUP_SECONDS)

    async def _catch_up(self) -> None:
        while self._wanted:
            self._wanted = False
            left = await in_thread(self._update)
            if left and not self._files_left:
                self._handed_over, self._files_left = left, len(left)
                self._building = asyncio.create_task(self._build(left))
                self._building.add_done_callback(self._finish_building)

    def _update(self) -> dict[str, str]:
        """Index the buffers and the latest changes, and return the files that are left."""
        project, handed_over = self.project, self._handed_over
        with opened(self.path) as db:
            unsaved = sources.unsaved_texts(project, self.buffers)
            # A buffer that was just saved must be found on disk from now on.
            saved_one, self._unsaved = self._unsaved - unsaved.keys(), set(unsaved)
            sync.store_buffers(db, self.owner, unsaved)
            if time.monotonic() < self._next_walk and not saved_one:
                return {}
            stamps = sources.stamps_on_disk(project)
            self._files = len(stamps)
            changed = sync.drop_gone_and_list_changed(db, stamps)
            changed = {name: at for name, at in changed.items() if handed_over.get(name) != at}
            deadline, done = time.monotonic() + _SECONDS_AT_FULL_PRIORITY, 0
            steps = sync.index_files(db, project.root, changed)
            while done < len(changed) and (not done or time.monotonic() < deadline):
                done = next(steps)
            if len(stamps) > _MANY_FILES:
                self._next_walk = time.monotonic() + _SECONDS_BETWEEN_LONG_WALKS
            return dict(islice(changed.items(), done, None))

    async def _build(self, stamps: dict[str, str]) -> None:
        worker = await start_worker(
            "indexing_process", index=str(self.path), root=str(self.project.root), stamps=stamps
        )
        try:
            while (report := await worker.next_report()) and report["kind"] == "progress":
                self._files_left = max(len(stamps) - report["done"], 1)
            if not report or report["kind"] != "done":
                logger.info("Indexing stopped early: %s", report or await worker.cause_of_death())
                self._next_walk = -math.inf
        finally:
            await worker.stop()

    def _finish_building(self, task: asyncio.Task[None]) -> None:
        self._handed_over, self._files_left = {}, 0
        log_failure(task)

    def _drop_unsaved(self) -> None:
        with opened(self.path) as db:
            sync.store_buffers(db, self.owner, {})


def log_failure(task: asyncio.Task[None]) -> None:
    """Log the error of a background task. The next search starts the work again."""
    if not task.cancelled() and (error := task.exception()):
        level = logging.INFO if isinstance(error, UnusableIndexError) else logging.ERROR
        logger.log(level, "Indexing failed", exc_info=error)
