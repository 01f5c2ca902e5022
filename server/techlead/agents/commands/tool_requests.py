"""An errand: one tool at once, or the agent with the editor, a browser and the computer."""

import re
from dataclasses import replace

from pydantic import BaseModel

from techlead.agents.chat.ask import carry_out
from techlead.core.answer import Answer, Step
from techlead.core.command import Command, CommandStep, ToolRequest
from techlead.core.errors import InputError
from techlead.core.host import Progress
from techlead.core.outcome import Outcome
from techlead.core.request import EditRequest
from techlead.core.tasks import TaskRequest
from techlead.syntax.fences import fence
from techlead.tools import computer, editor
from techlead.tools.browser import pages
from techlead.tools.context import ToolContext
from techlead.tools.library import describe_name, library_docs
from techlead.tools.running import run_tests
from techlead.tools.tool import Tool, ToolError

_DIRECT = {each.name: each for each in (run_tests, library_docs, pages.open_url, *computer.TOOLS)}
_FOR_A_MODEL = re.compile(r"[:,] use (?:list_\w+|read_open_page)[^\]\n]*(?=\.)")


class _InTurn(Tool):
    """After a change that has yet to be accepted, it becomes a deed: it would see the old code."""

    async def call(self, context: ToolContext, arguments: BaseModel) -> str:
        is_queued = any(
            isinstance(each.request, EditRequest | TaskRequest) for each in context.steps
        )
        if not (is_queued or (context.changes and self.kind == "computer")):
            return await super().call(context, arguments)
        given = arguments.model_dump()
        title = f"{self.name.replace('_', ' ').capitalize()}: {', '.join(given.values())}"
        return editor.queue_step(
            context,
            CommandStep(title, ToolRequest(context.project.root, title, None, self.name, given)),
        )


_ADDED_TOOLS = (
    *editor.TOOLS,
    *pages.TOOLS,
    *(_InTurn(**vars(each)) for each in (run_tests, *computer.TOOLS)),
)


async def run_tool_request(tool_request: ToolRequest, context: ToolContext) -> Outcome:
    context.focus = tool_request.focus
    try:
        if tool_request.tool == library_docs.name:
            tool_request = await _with_a_real_name(tool_request, context)
        if tool_request.tool:
            outcome = await _use(_DIRECT[tool_request.tool], tool_request, context)
        else:
            outcome = await carry_out(tool_request, context, _ADDED_TOOLS)
    finally:
        if context.browser is not None:
            await context.browser.close()
    outcome = replace(outcome, command=Command(tool_request.text, tuple(context.steps)))
    if (advice := outcome.advice) is None:
        return outcome
    # Said by us, since the model may claim that all went well.
    notes = (*advice.notes, *(text for text, _ in context.endings if not tool_request.tool))
    outcome = replace(outcome, advice=replace(advice, notes=notes))
    if outcome.status == "ok" and (reason := _what_went_wrong(advice, context, outcome)):
        return replace(outcome, status="refused", reason=reason)
    return outcome


def _what_went_wrong(advice: Answer, context: ToolContext, outcome: Outcome) -> str:
    if context.refusals:
        refused = ", nor to ".join(dict.fromkeys(context.refusals))
        return f"No leave was given to {refused}, so that was not done."
    if outcome.changes:
        return ""  # The guard has spoken since.
    if context.endings and not context.endings[-1][1]:
        return context.endings[-1][0]
    steps = [step for step in advice.steps if step.tool]
    # One that was skipped with its arguments was a repeat.
    if left := [
        step.tool or "" for step in steps if step.status == "skipped" and not step.arguments
    ]:
        return f"The agent stopped before it had used {', '.join(left)}."
    taken = [step for step in steps if step.status != "skipped"]
    if taken and taken[-1].status == "failed":
        return f"The agent's last step, {taken[-1].tool}, failed."
    return ""


async def _use(tool: Tool, tool_request: ToolRequest, context: ToolContext) -> Outcome:
    if tool.kind == "browser":
        await pages.prepare_browser(context)
    shown = ", ".join(f'{name}="{value}"' for name, value in tool_request.arguments.items())
    step = Step("As told.", tool.name, shown, status="running")
    advice = Answer("", tool_request.text, "free", steps=(step,))
    context.host.emit(advice)
    context.host.emit(Progress(f"Using {tool.name}"))
    try:
        result = _FOR_A_MODEL.sub(
            "", await tool.call(context, tool.arguments(**tool_request.arguments))
        )
    except ToolError as error:
        context.host.emit(advice := replace(advice, steps=(replace(step, status="failed"),)))
        if context.refusals:
            return Outcome("ok", "", advice=advice)
        raise InputError(_FOR_A_MODEL.sub("", str(error))) from None
    text = fence(result, "text")
    advice = replace(advice, text=text, steps=(replace(step, status="done"),))
    return Outcome("ok", result.partition("\n")[0], reply=result, advice=advice)


async def _with_a_real_name(tool_request: ToolRequest, context: ToolContext) -> ToolRequest:
    """`asyncio.timeout` for "async IO timeouts". What no library has is left to the agent."""
    said = tool_request.arguments["name"]
    words = [word for word in re.split(r"[\s.-]+", said.lower()) if word not in ("the", "dot")]
    names = [said] * (" " not in said)
    for count in (1, 2):
        module, rest = "".join(words[:count]), words[count:]
        for member in ("_".join(rest), "".join(rest), "".join(map(str.title, rest))):
            # The singular first, since a plural is often a module that says less.
            names += [f"{module}.{form}".rstrip(".") for form in (member.removesuffix("s"), member)]
    for name in dict.fromkeys(names):
        heading = (await describe_name(context, name)).partition("\n")[0]
        if heading and "`" not in heading:
            return replace(tool_request, arguments={"name": name})
    return replace(tool_request, tool="", arguments={})
