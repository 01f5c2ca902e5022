"""A code task without edit tools: the model writes plain Markdown for one file."""

from dataclasses import replace

from techlead.agents.change_set import ChangeSet, guarded
from techlead.agents.chat.changing import problems_of
from techlead.agents.chat.context import AgentContext
from techlead.agents.edit.prompt import Turn
from techlead.core.host import Progress
from techlead.core.outcome import Outcome
from techlead.llm.tokens import clipped
from techlead.prompts import render
from techlead.syntax.errors import SpliceError
from techlead.syntax.fences import fence
from techlead.syntax.merge import whole_file_change
from techlead.syntax.splice.definitions import merge_definitions
from techlead.tools.context import ToolContext
from techlead.tools.tool import ToolError

_TEMPERATURE_OF_A_RETRY = 0.6


async def write_into_file(
    wanted: ChangeSet, name: str, agent_context: AgentContext, context: ToolContext
) -> Outcome:
    try:
        document = context.read_or_empty(name.strip())
    except ToolError as error:
        return Outcome("refused", f"The model chose a file that it cannot use. {error}")
    name = context.project.name_of(document.path)
    if document.path.suffix != ".py":
        return Outcome("refused", f"The model made no edit, and `{name}` is not a Python file.")
    code = clipped(document.text, agent_context.window // 6).rstrip()
    now = f"{name} holds:\n{fence(code + chr(10))}" if code else f"{name} is new."
    turns: list[Turn] = []
    for number in range(1, context.project.settings.retries + 2):
        context.host.emit(Progress(f"Writing {name}" + (f", attempt {number}" if turns else "")))
        reply = await context.gateway.chat(
            "executor",
            agent_context.messages(render("tasks_code", now=now, file=name), turns),
            max_tokens=agent_context.answer_tokens,
            temperature=_TEMPERATURE_OF_A_RETRY if turns else None,
        )
        try:
            if reply.cut_off:
                raise SpliceError("The answer was cut off at its length limit.")
            if (text := merge_definitions(document, reply.text)) == document.text:
                raise SpliceError(f"The answer changes nothing in {name}.")
        except SpliceError as error:
            outcome, problems = Outcome("refused", str(error), reply=reply.text), str(error)
        else:
            change_set = replace(wanted, changes=(whole_file_change(document, text),))
            checked = await guarded(
                change_set, context.snapshot, context.rig, context.gateway, context.host
            )
            outcome = checked.outcome
            if (failure := checked.evidence.failure) is None:
                break
            problems = problems_of(failure, context.project)
        turns = [Turn(reply.text, render("retry", problems=problems))]
    return outcome
