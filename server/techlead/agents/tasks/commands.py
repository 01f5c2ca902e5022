"""From what the user asks of the task list to the part that does it."""

import asyncio
import shlex
from dataclasses import replace

from techlead.agents.edit.job import project_of
from techlead.agents.tasks.accept import Apply, accepting, undoing
from techlead.agents.tasks.context import TaskContext
from techlead.agents.tasks.documents import described, exported, listed
from techlead.agents.tasks.editing import EDITS
from techlead.agents.tasks.mapping import drawn, map_of
from techlead.agents.tasks.planning import MAX_TITLE_CHARACTERS, plan_first_task
from techlead.agents.tasks.runner import run_loop
from techlead.agents.workshop import Workshop
from techlead.core.errors import BudgetError, InputError, ModelError, suggestion
from techlead.core.host import Host, Notice
from techlead.core.outcome import Outcome
from techlead.core.project import load_project
from techlead.core.tasks import VERBS, Board, Task, TaskRequest
from techlead.llm.gateway import Gateway
from techlead.storage.task_store import TaskList, TaskStore
from techlead.syntax.fences import fence
from techlead.syntax.target import find_target
from techlead.workspace.snapshot import Snapshot, resolve

MAX_OBJECTIVE_CHARACTERS = 4000


async def run_task_command(
    order: TaskRequest, shop: Workshop, gateway: Gateway, host: Host, apply: Apply
) -> Outcome:
    """The outcome has the `board`. What there is to read is its `reply`."""
    if order.verb not in VERBS:
        raise InputError(f"Tasks have no command `{order.verb}`: {suggestion(order.verb, VERBS)}")
    project = load_project(resolve(order.folder))
    store = TaskStore(project.root)
    board = await asyncio.to_thread(store.board)
    context = TaskContext(project, 0, shop, gateway, host)
    if order.verb == "list":
        outcome = Outcome("ok", "", reply=listed(board))
    elif order.verb == "new" or (
        order.verb == "add" and not board.objectives and not order.objective
    ):
        outcome = await _new(context, order)
    else:
        objective, task = _subject(order, board)
        outcome = await _act(replace(context, objective=objective), order, task, apply)
    points = outcome.board.points if outcome.board else ()
    board = board if order.verb == "list" else await asyncio.to_thread(store.board)
    return replace(outcome, board=replace(board, points=points), root=project.root)


async def _new(context: TaskContext, order: TaskRequest) -> Outcome:
    text = _checked(order.text, "objective", MAX_OBJECTIVE_CHARACTERS)
    try:
        shlex.split(order.until)
    except ValueError as error:
        raise InputError(f"The command cannot be read ({error}): check its quotes.") from error
    given = order.text if order.verb == "add" else order.first
    first = _title(given) if given else ""
    try:
        first = first or await plan_first_task(context, text)
    except (ModelError, BudgetError) as error:
        context.host.emit(Notice(f"The objective is its own first task. {error}", warning=True))
    objective = await asyncio.to_thread(
        context.store.create,
        text,
        order.until.strip(),
        first or " ".join(text.split())[:MAX_TITLE_CHARACTERS],
        by_user=bool(given),
        **_about(order, context),
    )
    return Outcome("ok", f"Objective {objective.id} has its first task.")


async def _act(
    context: TaskContext, order: TaskRequest, task: Task | None, apply: Apply
) -> Outcome:
    objective, tasks = await context.read()
    match order.verb:
        case "run":
            if order.steps is not None and order.steps < 1:
                raise InputError(f"{order.steps} steps cannot be run: give a number from 1.")
            is_automatic = order.auto_apply or context.shop.settings.auto_apply
            return await run_loop(context, order.steps, apply if is_automatic else None)
        case "pause":
            if not context.store.is_running(context.objective):
                return Outcome("unchanged", f"Objective {objective.id} is not running.")
            await context.change(lambda task_list: task_list.note(is_pausing=True))
            return Outcome("ok", "It will pause after its step.")
        case "add":
            title, about = _title(order.text), _about(order, context)
            added = await context.change(
                lambda task_list: task_list.add(title, by_user=True, **about)
            )
            return Outcome("ok", f"Added task {added.id} to objective {objective.id}.")
        case "accept":
            return await accepting(context, order.task)
        case "undo":
            return await undoing(context, order.task)
        case "export":
            return Outcome("ok", "", reply=exported(objective, tasks, await _diffs(context, tasks)))
        case "map":
            points, placed_by = await map_of(context, tasks)
            return Outcome("ok", placed_by, reply=drawn(points), board=Board((), (), points))
        case "delete" if task is None and order.objective is not None:
            await asyncio.to_thread(context.store.delete, objective.id)
            return Outcome("ok", f"Deleted objective {objective.id}.")
    if task is None:
        raise InputError(f"`{order.verb}` needs a task: give its number.")
    if order.verb == "show":
        changes = (await asyncio.to_thread(context.store.changes, [task]))[task.id]
        reply = described(task, (await _diffs(context, [task]))[task.id])
        return Outcome("ok", "", changes=tuple(changes), reply=reply, in_place=True)
    order = replace(order, text=_title(order.text)) if order.verb == "rename" else order

    def edit(task_list: TaskList) -> None:
        if (now := task_list.get(task.id)) is None:
            raise InputError(f"Task {task.id} was deleted meanwhile: list the tasks again.")
        is_orphaned = now.status == "running" and not context.store.is_running(context.objective)
        task_list.update(now.id, status="open" if is_orphaned else now.status)
        EDITS[order.verb](task_list, replace(now, status="open") if is_orphaned else now, order)

    await context.change(edit)
    return Outcome("ok", "")


def _subject(order: TaskRequest, board: Board) -> tuple[int, Task | None]:
    if order.task is not None:
        if (task := next((each for each in board.tasks if each.id == order.task), None)) is None:
            raise InputError(f"There is no task {order.task}: choose one that is listed.")
        return task.objective, task
    if not board.objectives:
        raise InputError("This project has no objective: state one, as with `techlead tasks new`.")
    if order.objective not in (None, *(each.id for each in board.objectives)):
        raise InputError(f"There is no objective {order.objective}: choose one that is listed.")
    return order.objective or board.objectives[-1].id, None


async def _diffs(context: TaskContext, tasks: list[Task]) -> dict[int, str]:
    changes = await asyncio.to_thread(context.store.changes, tasks)
    return {
        task_id: "".join(each.diff(context.project.name_of(each.before.path)) for each in found)
        for task_id, found in changes.items()
    }


def _about(order: TaskRequest, context: TaskContext) -> dict[str, str]:
    """The fields of a task that say what code it was made from."""
    if order.about is None:
        return {}
    document = Snapshot(context.host.buffers()).read(order.about[0])
    project_of(document)  # Refuses a file that no model may see.
    target, name = find_target(document, order.about[1]), context.project.name_of(document.path)
    context.gateway.learn_secrets(document.text)
    code = context.gateway.masked(fence(target.code))
    return {"about": f"It is about {name}:{target.span.start + 1}:\n{code}", "about_file": name}


def _title(text: str) -> str:
    return " ".join(_checked(text, "title", MAX_TITLE_CHARACTERS).split())


def _checked(text: str, noun: str, limit: int) -> str:
    if not text.strip():
        raise InputError(f"The {noun} is empty: say what is to be done.")
    if len(text) > limit:
        raise InputError(f"The {noun} is over the limit of {limit:,} characters: shorten it.")
    return text.strip()
