"""A code task without edit tools: the model writes plain Markdown for one file."""

from dataclasses import replace

from techlead.agents.attempt import Attempt
from techlead.agents.chat.changing import problems_of
from techlead.agents.chat.context import AgentContext
from techlead.agents.proposal import examine_changes
from techlead.agents.retry import retry_until_passed
from techlead.core.evidence import CheckResult
from techlead.core.intent import Intent
from techlead.core.proposal import Turn
from techlead.core.results import ChangeResult
from techlead.guard.pipeline import ended_by_failure
from techlead.llm.tokens import clipped
from techlead.prompts import render
from techlead.syntax.errors import SpliceError
from techlead.syntax.fences import fence
from techlead.syntax.merge import whole_file_change
from techlead.syntax.splice.definitions import merge_definitions
from techlead.tools.context import ToolContext
from techlead.tools.errors import ToolError

_TEMPERATURE_OF_A_RETRY = 0.6


async def write_into_file(
    intent: Intent, name: str, agent_context: AgentContext, context: ToolContext
) -> ChangeResult:
    try:
        document = context.read_or_empty(name.strip())
    except ToolError as error:
        return ChangeResult("refused", f"The model chose a file that it cannot use. {error}")
    name = context.project.name_of(document.path)
    if document.path.suffix != ".py":
        return ChangeResult(
            "refused", f"The model made no edit, and `{name}` is not a Python file."
        )
    code = clipped(document.text, agent_context.window // 6).rstrip()
    now = f"{name} holds:\n{fence(code + chr(10))}" if code else f"{name} is new."

    async def write(failed: Attempt | None = None) -> Attempt:
        problems = problems_of(failed, context.project) if failed else ""
        turns = [Turn(failed.reply.text, render("retry", problems=problems))] if failed else []
        reply = await context.gateway.chat(
            "executor",
            agent_context.messages(render("tasks_code", now=now, file=name), turns),
            max_tokens=agent_context.answer_tokens,
            temperature=_TEMPERATURE_OF_A_RETRY if failed else None,
        )
        try:
            if reply.cut_off:
                raise SpliceError("The answer was cut off at its length limit.")
            if (text := merge_definitions(document, reply.text)) == document.text:
                raise SpliceError(f"The answer changes nothing in {name}.")
        except SpliceError as error:
            return Attempt(
                reply, (), ended_by_failure([CheckResult("shape", "failed", str(error))])
            )
        attempt = await examine_changes([whole_file_change(document, text)], intent, context.run)
        return replace(attempt, reply=reply)

    attempt = await retry_until_passed(write, write, context.run, f"Writing {name}")
    return ChangeResult.of(attempt.proposal(intent, context.project))
