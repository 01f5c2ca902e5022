"""Building a command's steps, for plain commands and the editor tools alike."""

from techlead.core.actions import ACTIONS, REFINE
from techlead.core.answer import AskRequest
from techlead.core.command import CommandStep, OpenRequest
from techlead.core.errors import InputError
from techlead.core.request import CheckRequest, EditRequest, Symbol
from techlead.core.review import ReviewRequest
from techlead.core.tasks import TaskRequest
from techlead.tools.context import ToolContext
from techlead.tools.name_lookup import NamedPlace, title_of

ACTION_NAMES = (*ACTIONS, REFINE.name, "explain", "review", "check")


def open_step(context: ToolContext, place: NamedPlace) -> CommandStep:
    """A step that opens `place`. From here on, "it" means that place."""
    context.focus = place.path, place.place
    return CommandStep(f"Open: {title_of(context, place)}", OpenRequest(place.path, place.symbol))


def action_step(
    context: ToolContext, name: str, named: NamedPlace | None, instruction: str = ""
) -> CommandStep:
    """A step that runs an action on `named`, or else on the code that the user is at."""
    root = context.project.root
    if name == "check":
        return CommandStep("Check my changes", CheckRequest(root))
    if named is not None:
        context.focus = named.path, named.place
    if context.focus is None:
        raise InputError("It is not clear which code is meant: name a function or a file.")
    path, place = context.focus
    subject = title_of(context, NamedPlace(path, place.name if isinstance(place, Symbol) else ""))
    if name == "explain":
        return CommandStep(f"Explain: {subject}", AskRequest(root, instruction, context.focus))
    if name == "review":
        return CommandStep(f"Review: {subject}", ReviewRequest(root, (context.focus,)))
    action = ACTIONS.get(name, REFINE)
    if action.needs_instruction and not instruction.strip():
        raise InputError("There is no instruction: say what to change.")
    title = f"{action.title}: {subject}" + (f" ({instruction})" if instruction else "")
    return CommandStep(title, EditRequest(path, place, action, instruction))


def task_step(
    context: ToolContext, verb: str, text: str = "", steps: int | None = None
) -> CommandStep:
    title = f"Add task: {text}" if verb == "add" else f"Tasks: {verb}"
    return CommandStep(title, TaskRequest(context.project.root, verb, text=text, steps=steps))
