"""Accepting staged tasks, and taking accepted ones back. A front end does the applying."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from techlead.agents.change_set import ChangeSet, Settlement, guarded
from techlead.agents.tasks.context import TaskContext
from techlead.agents.tasks.staging import built_on, combined, in_turn
from techlead.core.errors import InputError
from techlead.core.outcome import Outcome
from techlead.core.tasks import Task
from techlead.storage.task_store import TaskStore
from techlead.workspace.snapshot import Snapshot, read_from_disk

Apply = Callable[[Outcome], Awaitable[None]]
"""A front end's way to put a change in the user's files. It raises InputError if it cannot."""


async def accepting(
    context: TaskContext, task_id: int | None, *, with_bases: bool = False
) -> Outcome:
    """One task's change or all that are staged, checked again against the files as they are now."""
    _, tasks = await context.read()
    staged = chosen = in_turn([task for task in tasks if task.is_staged])
    if task_id is not None:
        bases = [base for base in staged if any(t.id == task_id for t in built_on(base.id, tasks))]
        if bases and not with_bases:
            names = ", ".join(str(base.id) for base in bases)
            raise InputError(
                f"Task {task_id} is built on staged work: accept {names} first, or accept all."
            )
        chosen = [*bases, *(task for task in staged if task.id == task_id)]
    if not chosen or task_id not in (None, chosen[-1].id):
        subject = "No task has a" if task_id is None else f"Task {task_id} has no"
        raise InputError(
            f"{subject} staged change: only one that is done or unverified can be accepted."
        )
    return await _proposal(context, chosen, accepted=True)


async def undoing(context: TaskContext, task_id: int | None) -> Outcome:
    """One accepted task's change or all of them, in reverse. They are staged again afterwards."""
    _, tasks = await context.read()
    chosen = [task for task in in_turn(tasks) if task.accepted and task_id in (None, task.id)]
    if not chosen:
        raise InputError("That has not been accepted, so there is nothing to undo.")
    if task_id is not None and (
        later := [str(t.id) for t in built_on(task_id, tasks) if t.accepted]
    ):
        raise InputError(
            f"Accepted work is built on task {task_id}: undo {', '.join(later)} first."
        )
    return await _proposal(context, chosen[::-1], accepted=False)


def settle(applied: Outcome) -> None:
    """Note that a change which accepts or undoes tasks is now in the user's files."""
    if isinstance(change_set := applied.exchange, ChangeSet) and (what := change_set.settles):
        with TaskStore(change_set.project.root).open(what.objective) as task_list:
            for task_id in what.tasks:
                task_list.update(task_id, accepted=what.accepted)


def notice_undo(root: Path, paths: list[Path]) -> None:
    """After `techlead undo`: a task whose files are as they were before it is staged again."""
    store = TaskStore(root)
    touched = [
        t for t in store.board().tasks if t.accepted and any(root / n in paths for n in t.files)
    ]
    if not touched:
        return
    changes, tasks = store.changes(touched), store.board().tasks
    for task in in_turn(touched):
        pairs = [
            (c.before, read_from_disk(c.before.path))
            for c in changes[task.id]
            if c.before.path in paths
        ]
        if all((was.exists, was.text) == (now.exists, now.text) for was, now in pairs):
            with store.open(task.objective) as task_list:
                for each in (task, *(t for t in built_on(task.id, tasks) if t in touched)):
                    task_list.update(each.id, accepted=False)


async def _proposal(context: TaskContext, tasks: list[Task], *, accepted: bool) -> Outcome:
    snapshot = Snapshot(context.host.buffers())
    changes = await asyncio.to_thread(
        combined, context.project, tasks, snapshot, backwards=not accepted
    )
    objective, _ = await context.read()
    change_set = ChangeSet(
        "; ".join(task.title for task in tasks),
        context.project,
        tuple(changes),
        instruction=" ".join((objective.text, *(task.title for task in tasks if task.by_user))),
        settles=Settlement(context.objective, tuple(task.id for task in tasks), accepted),
    )
    if not changes:
        await asyncio.to_thread(settle, change_set.outcome)
        return Outcome("unchanged", "Your files are that way already.")
    return (
        await guarded(change_set, snapshot, context.shop.rig, context.gateway, context.host)
    ).outcome
