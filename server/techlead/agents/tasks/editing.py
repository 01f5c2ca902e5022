"""The user's own changes to the task list. Each is one transaction."""

from dataclasses import replace

from techlead.agents.tasks.ordering import with_open_in_order
from techlead.agents.tasks.staging import built_on
from techlead.core.errors import InputError
from techlead.core.tasks import Task, TaskRequest
from techlead.storage.task_store import TaskList


def rename(task_list: TaskList, task: Task, request: TaskRequest) -> None:
    task_list.update(task.id, title=request.text, by_user=True)


def move(task_list: TaskList, task: Task, request: TaskRequest) -> None:
    if task.status != "open":
        raise InputError(f"Task {task.id} is {task.status}, and only open tasks have an order.")
    if request.position is None or request.position < 1:
        raise InputError("There is no such place: give a number from 1, which is the top.")
    task_list.update(task.id, pinned=True)
    waiting = [other for other in task_list.tasks if other.status == "open"]
    [moved] = (other for other in waiting if other.id == task.id)
    waiting.remove(moved)
    waiting.insert(request.position - 1, moved)
    task_list.tasks = with_open_in_order(task_list.tasks, waiting)


def unpin(task_list: TaskList, task: Task, _request: TaskRequest) -> None:
    task_list.update(task.id, pinned=False)


def reject(task_list: TaskList, task: Task, _request: TaskRequest) -> None:
    _withdraw(task_list, task, "rejected")
    task_list.update(task.id, status="rejected", reason="You rejected it.")


def retry(task_list: TaskList, task: Task, _request: TaskRequest) -> None:
    if task.status == "open":
        raise InputError(f"Task {task.id} is open already: run the loop.")
    _withdraw(task_list, task, "retried")
    task_list.keep_changes(task.id, {})
    fresh = Task(
        task.id,
        task.objective,
        task.title,
        by_user=task.by_user,
        after=task.after,
        about=task.about,
        about_file=task.about_file,
        usage=task.usage,
    )
    others = [other for other in task_list.tasks if other.id != task.id]
    task_list.tasks = with_open_in_order(
        others, [fresh, *(other for other in others if other.status == "open")]
    )


def delete(task_list: TaskList, task: Task, _request: TaskRequest) -> None:
    if not task.accepted:
        _withdraw(task_list, task, "deleted")
    task_list.tasks = [
        replace(other, after=tuple(n for n in other.after if n != task.id))
        for other in task_list.tasks
        if other.id != task.id
    ]


def _withdraw(task_list: TaskList, task: Task, how: str) -> None:
    """Mark the tasks that were built on `task`, since they can no longer stand."""
    if task.status == "running":
        raise InputError(f"Task {task.id} is running: stop the loop, or wait for its step.")
    if task.accepted:
        raise InputError(f"Task {task.id} is in your files: undo it first.")
    for dependent in built_on(task.id, task_list.tasks):
        reason = f"It was built on task {task.id}, which was {how}."
        task_list.update(
            dependent.id, reason=reason, status="unverified" if dependent.accepted else "failed"
        )


EDITS = {edit.__name__: edit for edit in (rename, move, unpin, reject, retry, delete)}
