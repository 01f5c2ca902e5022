"""Running one tool directly, or the agent with the editor, a browser and the computer."""

import re
from dataclasses import replace

from pydantic import BaseModel

from techlead.agents.chat.ask import carry_out
from techlead.core.answer import Answer, Step
from techlead.core.command import CommandStep, ToolRequest
from techlead.core.errors import InputError
from techlead.core.host import Progress
from techlead.core.request import EditRequest
from techlead.core.results import AgentResult, AnswerResult, ChangeResult
from techlead.core.tasks import TaskRequest
from techlead.syntax.fences import fence
from techlead.tools import computer, editor
from techlead.tools.browser import pages
from techlead.tools.context import ToolContext
from techlead.tools.errors import ToolError
from techlead.tools.library import describe_name, library_docs
from techlead.tools.running import run_tests
from techlead.tools.tool import Tool

_DIRECT = {tool.name: tool for tool in (run_tests, library_docs, pages.open_url, *computer.TOOLS)}
_HINT_FOR_A_MODEL = re.compile(r"[:,] use (?:list_\w+|read_open_page)[^\]\n]*(?=\.)")


class _QueuedAfterChanges(Tool):
    """A tool that is queued as a later step while a change is pending.

    If it ran at once, it would see the old code.
    """

    async def call(self, context: ToolContext, arguments: BaseModel) -> str:
        is_queued = any(
            isinstance(step.request, EditRequest | TaskRequest) for step in context.steps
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
    *(_QueuedAfterChanges(**vars(tool)) for tool in (run_tests, *computer.TOOLS)),
)


async def run_tool_request(tool_request: ToolRequest, context: ToolContext) -> AgentResult:
    """Run a tool request. The steps that it queues for later are left in `context.steps`."""
    context.focus = tool_request.focus
    try:
        if tool_request.tool == library_docs.name:
            tool_request = await _with_a_real_name(tool_request, context)
        if tool_request.tool:
            result: AgentResult = await _use(_DIRECT[tool_request.tool], tool_request, context)
        else:
            result = await carry_out(tool_request, context, _ADDED_TOOLS)
    finally:
        if context.browser is not None:
            await context.browser.close()
    if (answer := result.answer) is None:
        return result
    # We add these notes ourselves, since the model may claim that all went well.
    notes = (*answer.notes, *(text for text, _ in context.run_reports if not tool_request.tool))
    result = replace(result, answer=replace(answer, notes=notes))
    if result.status == "ok" and (reason := _what_went_wrong(answer, context, result)):
        return replace(result, status="refused", reason=reason)
    return result


def _what_went_wrong(answer: Answer, context: ToolContext, result: AgentResult) -> str:
    if context.refusals:
        refused = "; ".join(dict.fromkeys(context.refusals))
        return f"Not approved, and so not done: {refused}."
    if isinstance(result, ChangeResult):
        return ""  # The checks ran afterwards, and their verdict stands.
    if context.run_reports and not context.run_reports[-1][1]:
        return context.run_reports[-1][0]
    steps = [step for step in answer.steps if step.tool]
    # One that was skipped with its arguments was a repeat.
    if left := [
        step.tool or "" for step in steps if step.status == "skipped" and not step.arguments
    ]:
        return f"The agent stopped before it had used {', '.join(left)}."
    taken = [step for step in steps if step.status != "skipped"]
    if taken and taken[-1].status == "failed":
        return f"The agent's last step, {taken[-1].tool}, failed."
    return ""


async def _use(tool: Tool, tool_request: ToolRequest, context: ToolContext) -> AnswerResult:
    if tool.kind == "browser":
        await pages.prepare_browser(context)
    shown = ", ".join(f'{name}="{value}"' for name, value in tool_request.arguments.items())
    step = Step("As told.", tool.name, shown, status="running")
    answer = Answer("", tool_request.text, "free", steps=(step,))
    context.host.emit(answer)
    context.host.emit(Progress(f"Using {tool.name}"))
    try:
        output = _HINT_FOR_A_MODEL.sub(
            "", await tool.call(context, tool.arguments(**tool_request.arguments))
        )
    except ToolError as error:
        context.host.emit(answer := replace(answer, steps=(replace(step, status="failed"),)))
        if context.refusals:
            return AnswerResult("ok", "", answer=answer)
        raise InputError(_HINT_FOR_A_MODEL.sub("", str(error))) from None
    text = fence(output, "text")
    answer = replace(answer, text=text, steps=(replace(step, status="done"),))
    return AnswerResult("ok", output.partition("\n")[0], reply=output, answer=answer)


async def _with_a_real_name(tool_request: ToolRequest, context: ToolContext) -> ToolRequest:
    """Turn a spoken name into a library's, such as "async IO timeouts" into `asyncio.timeout`.

    If no library has it, the request is left to the agent.
    """
    said = tool_request.arguments["name"]
    words = [word for word in re.split(r"[\s.-]+", said.lower()) if word not in ("the", "dot")]
    names = [] if " " in said else [said]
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
