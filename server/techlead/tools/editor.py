"""Tools for what the user would do in the editor. Each queues a step for after the agent ends."""

from typing import Annotated

from pydantic import Field

from techlead.core.command import CommandStep
from techlead.core.errors import suggestion
from techlead.tools import command_steps
from techlead.tools.context import ToolContext
from techlead.tools.errors import ToolError
from techlead.tools.name_lookup import NamedPlace, find_file, find_place
from techlead.tools.tool import tool

_ActionName = Annotated[
    str,
    Field(
        description=", ".join(command_steps.ACTION_NAMES),
        json_schema_extra={"enum": [*command_steps.ACTION_NAMES]},
    ),
]
_Target = Annotated[str, Field(description="a function, class or file; empty for the selection")]


@tool("editor")
async def open_file(context: ToolContext, name: str) -> str:
    """Open a file of the project in the user's editor."""
    return queue_step(
        context, command_steps.open_step(context, _found(await find_file(context, name)))
    )


@tool("editor")
async def go_to_symbol(context: ToolContext, name: str) -> str:
    """Take the user's editor to a function or class."""
    return queue_step(
        context, command_steps.open_step(context, _found(await find_place(context, name)))
    )


@tool("editor")
async def run_action(
    context: ToolContext, action: _ActionName, target: _Target = "", instruction: str = ""
) -> str:
    """Change, explain or review code, with a Tech Lead action such as fix, edit or annotate."""
    if action not in command_steps.ACTION_NAMES:
        raise ToolError(
            f"There is no such action: {suggestion(action, command_steps.ACTION_NAMES)}"
        )
    is_named = target.strip() and action != "check"
    place = _found(await find_place(context, target.strip())) if is_named else None
    return queue_step(context, command_steps.action_step(context, action, place, instruction))


@tool("editor")
async def add_task(context: ToolContext, title: str) -> str:
    """Add a task to the project's task list."""
    return queue_step(context, command_steps.task_step(context, "add", title))


@tool("editor")
async def run_tasks(context: ToolContext) -> str:
    """Work through the project's open tasks."""
    return queue_step(context, command_steps.task_step(context, "run"))


def _found(place: NamedPlace | None) -> NamedPlace:
    if place is None:
        raise ToolError("The project has nothing of that name: use list_files or search_text.")
    return place


def queue_step(context: ToolContext, step: CommandStep) -> str:
    if step not in context.steps:
        context.steps.append(step)
    return f"“{step.title}” starts as soon as you finish. Do not repeat it, or wait for it."


TOOLS = (open_file, go_to_symbol, run_action, add_task, run_tasks)
