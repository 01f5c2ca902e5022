"""Creating tasks from a result, and prioritizing the open ones."""

import contextlib
import re
import textwrap

from pydantic import BaseModel, Field

from techlead.agents.tasks.context import TaskContext
from techlead.agents.tasks.ordering import reordered, with_open_in_order
from techlead.agents.tasks.overview import listing, overview
from techlead.agents.tasks.similarity import repeats
from techlead.core.host import Notice, Progress
from techlead.llm.messages import Message, UnreadableReplyError
from techlead.llm.tokens import clipped
from techlead.prompts import render
from techlead.storage.task_store import TaskList

MAX_TITLE_CHARACTERS = 500
_MOST_NEW_TASKS = 4
_MOST_TO_ORDER = 30


class First(BaseModel):
    title: str


class NewTask(BaseModel):
    title: str
    after: list[int] = Field(json_schema_extra={"maxItems": 3})


class Creation(BaseModel):
    tasks: list[NewTask] = Field(json_schema_extra={"maxItems": _MOST_NEW_TASKS})
    objective_is_met: bool


class Order(BaseModel):
    order: list[int]


async def plan_first_task(context: TaskContext, objective: str) -> str:
    """The title of an objective's first task. Empty if the model names none."""
    context.host.emit(Progress("Planning the first task"))
    question = render("tasks_first", objective=objective)
    try:
        reply = await context.gateway.structured(
            "planner", _messages(question), First, max_tokens=120
        )
    except UnreadableReplyError:
        return ""
    return as_title(reply.title)


async def create_tasks(context: TaskContext, command_failure: str) -> bool:
    """Add the tasks that follow from the last result, and return whether the objective is met.

    That is only the model's opinion.
    """
    context.host.emit(Progress("Creating tasks"))
    objective, tasks = await context.read()
    window = (await context.gateway.profile("planner")).useful_window
    last = next(iter(context.shareable(sorted(tasks, key=lambda task: task.finished)[-1:])), None)
    last_result = f"{last.title} ({last.status}). {last.reason}\n{last.result}" if last else ""
    number = max((task.id for task in tasks), default=0) + 1
    question = render(
        "tasks_create",
        overview=overview(objective, tasks, window // 4),
        result="\n".join(
            filter(
                None, (clipped(last_result, window // 8), clipped(command_failure, window // 10))
            )
        ),
        number=str(number),
    )
    try:
        reply = await context.gateway.structured(
            "planner", _messages(question), Creation, max_tokens=400
        )
    except UnreadableReplyError:
        context.host.emit(Notice("The model's new tasks could not be read, so none were added."))
        reply = Creation(tasks=[], objective_is_met=False)
    proposed = reply.tasks[:_MOST_NEW_TASKS]
    titles = [as_title(task.title) for task in proposed]
    duplicates = await repeats(context, titles, [task.title for task in tasks])

    def add(task_list: TaskList) -> None:
        # The numbers that the model gave its new tasks may have been taken since.
        real = {task.id: task.id for task in tasks if task.status not in ("failed", "rejected")}
        for offset, (new, title, duplicate) in enumerate(
            zip(proposed, titles, duplicates, strict=True)
        ):
            if duplicate is not None:
                same = (
                    tasks[duplicate].id
                    if duplicate < len(tasks)
                    else number + duplicate - len(tasks)
                )
                real |= {number + offset: real[same]} if same in real else {}
            elif title:
                after = tuple(dict.fromkeys(real[number] for number in new.after if number in real))
                real[number + offset] = task_list.add(title, after=after).id
        task_list.note(owed="prioritize")

    await context.change(add)
    is_new = any(
        title and duplicate is None for title, duplicate in zip(titles, duplicates, strict=True)
    )
    return reply.objective_is_met and not is_new and last is not None and last.has_succeeded


async def prioritize(context: TaskContext) -> None:
    objective, tasks = await context.read()
    waiting = [task for task in tasks if task.status == "open" and not task.pinned]
    suggested: list[int] = []
    if len(waiting) > 1:
        context.host.emit(Progress("Prioritizing"))
        window = (await context.gateway.profile("prioritizer")).useful_window
        # The newest are at the end, and must get their turn to be moved up.
        half = _MOST_TO_ORDER // 2
        shown = list({task.id: task for task in (*waiting[:half], *waiting[-half:])}.values())
        question = render(
            "tasks_prioritize",
            objective=clipped(objective.text, window // 8),
            tasks=listing(shown, window // 2),
        )
        with contextlib.suppress(UnreadableReplyError):
            limit = 30 + 6 * len(shown)
            reply = await context.gateway.structured(
                "prioritizer", _messages(question), Order, max_tokens=limit
            )
            suggested = reply.order

    def order(task_list: TaskList) -> None:
        still_open = [task for task in task_list.tasks if task.status == "open"]
        task_list.tasks = with_open_in_order(task_list.tasks, reordered(still_open, suggested))
        task_list.note(owed=None)

    await context.change(order)


def as_title(text: str) -> str:
    return textwrap.shorten(re.sub(r"^\s*(?:Task )?\d+[.):]\s+", "", text), MAX_TITLE_CHARACTERS)


def _messages(question: str) -> list[Message]:
    return [Message("system", render("tasks")), Message("user", question)]
