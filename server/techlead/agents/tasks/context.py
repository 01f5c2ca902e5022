"""What every part of the task loop works with."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from techlead.context import RunContext
from techlead.core.tasks import Objective, Task
from techlead.storage.task_store import TaskList, TaskStore
from techlead.workspace.visible import Visibility

T = TypeVar("T")


@dataclass(frozen=True)
class TaskContext(RunContext):
    objective: int = 0

    @property
    def store(self) -> TaskStore:
        return TaskStore(self.project.root)

    async def read(self) -> tuple[Objective, list[Task]]:
        """Load the objective and its tasks afresh, since any window may have changed them."""
        return await self._with_task_list(lambda task_list: (task_list.objective, task_list.tasks))

    def shareable(self, tasks: Sequence[Task]) -> list[Task]:
        """`tasks` as a model may see them: without text from files that are now withheld."""
        visibility = Visibility(self.project)
        is_withheld = cache(lambda name: visibility.why_withheld(Path(name)))
        return [
            replace(task, about="", result="", reason="")
            if any(map(is_withheld, filter(None, (task.about_file, *task.files))))
            else task
            for task in tasks
        ]

    async def change(self, edit: Callable[[TaskList], T]) -> T:
        """Run `edit` in one transaction, and then show the host the board."""
        result = await self._with_task_list(edit)
        self.host.emit(await asyncio.to_thread(self.store.board))
        return result

    async def _with_task_list(self, work: Callable[[TaskList], T]) -> T:
        def run() -> T:
            with self.store.open(self.objective) as task_list:
                return work(task_list)

        return await asyncio.to_thread(run)
