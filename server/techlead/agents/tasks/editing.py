"""The user's own changes to the task list. Each is one transaction."""

from dataclasses import replace

from techlead.agents.tasks.ordering import with_open_in_order
from techlead.agents.tasks.staging import built_on
from techlead.core.errors import InputError
from techlead.core.tasks import Task, TaskRequest
from techlead.storage.task_store import TaskList


def rename(task_list: TaskList, task: Task, order: TaskRequest) -> None:
    task_list.update(task.id, title=order.text, by_user=True)


def move(task_list: TaskList, task: Task, order: TaskRequest) -> None:
    if task.status != "open":
        raise InputError(f"Task {task.id} is {task.status}, and only open tasks have an order.")
    if order.position is None or order.position < 1:
        raise InputError("There is no such place: give a number from 1, which is the top.")
    task_list.update(task.id, pinned=True)
    waiting = [each for each in task_list.tasks if each.status == "open"]
    [moved] = (each for each in waiting if each.id == task.id)
    waiting.remove(moved)
    waiting.insert(order.position - 1, moved)
    task_list.tasks = with_open_in_order(task_list.tasks, waiting)


def unpin(task_list: TaskList, task: Task, _order: TaskRequest) -> None:
    task_list.update(task.id, pinned=False)


def reject(task_list: TaskList, task: Task, _order: TaskRequest) -> None:
    _withdraw(task_list, task, "rejected")
    task_list.update(task.id, status="rejected", reason="You rejected it.")


def retry(task_list: TaskList, task: Task, _order: TaskRequest) -> None:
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
    others = [each for each in task_list.tasks if each.id != task.id]
    task_list.tasks = with_open_in_order(
        others, [fresh, *(t for t in others if t.status == "open")]
    )


def delete(task_list: TaskList, task: Task, _order: TaskRequest) -> None:
    if not task.accepted:
        _withdraw(task_list, task, "deleted")
    task_list.tasks = [
        replace(each, after=tuple(n for n in each.after if n != task.id))
        for each in task_list.tasks
        if each.id != task.id
    ]


def _withdraw(task_list: TaskList, task: Task, how: str) -> None:
    """What was built on it can no longer stand."""
    if task.status == "running":
        raise InputError(f"Task {task.id} is running: stop the loop, or wait for its step.")
    if task.accepted:
        raise InputError(f"Task {task.id} is in your files: undo it first.")
    for each in built_on(task.id, task_list.tasks):
        reason = f"It was built on task {task.id}, which was {how}."
        task_list.update(each.id, reason=reason, status="unverified" if each.accepted else "failed")


EDITS = {edit.__name__: edit for edit in (rename, move, unpin, reject, retry, delete)}
