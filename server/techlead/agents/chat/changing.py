"""The loop with edit tools: what they stage is guarded as one, and what fails goes back."""

from dataclasses import replace

from techlead.agents.change_set import ChangeSet, guarded
from techlead.agents.chat.context import AgentContext
from techlead.agents.chat.loop import Loop
from techlead.core.answer import Step
from techlead.core.outcome import CheckResult, Outcome
from techlead.core.project import Project
from techlead.prompts import render
from techlead.tools.context import ToolContext

_MOST_PROBLEMS = 6


async def guard_staged(
    wanted: ChangeSet, loop: Loop, agent_context: AgentContext, context: ToolContext
) -> Outcome:
    """`wanted` has the request, and no changes yet."""
    project, tries = context.project, context.project.settings.retries + 1
    for number in range(1, tries + 1):
        staged = replace(wanted, changes=context.changes)
        result = await guarded(staged, context.snapshot, context.rig, context.gateway, context.host)
        failure = result.evidence.failure
        if failure is None or number == tries:
            break
        said = problems_of(failure, project)
        agent_context.steps.append(Step("Check the change.", "guard", result=said, status="failed"))
        await loop.run(render("lead_goal_mend"))
        if not context.changes or context.changes == staged.changes:
            break
    return replace(result.outcome, attempts=number)


def problems_of(failure: CheckResult, project: Project) -> str:
    errors = [each for each in failure.findings if each.severity == "error"][:_MOST_PROBLEMS]
    rows = [f"{project.name_of(each.path)}:{each.line}: {each.message}" for each in errors]
    return f"The {failure.name} check failed.\n" + ("\n".join(rows) or failure.detail)
