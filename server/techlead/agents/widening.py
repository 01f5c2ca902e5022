"""An edit of a selection, which goes on with the agent if it turns out to need other files."""

from dataclasses import replace
from functools import partial

from techlead.agents.attempt import Attempt
from techlead.agents.chat.ask import continue_with_agent
from techlead.agents.chat.changing import problems_of
from techlead.agents.edit.job import Job
from techlead.agents.edit.prompt import build_prompt
from techlead.agents.edit.writer import propose
from techlead.agents.explanation import NEEDS_OTHER_FILES, needs_other_files
from techlead.agents.fix.search.run import search_or_rewrite
from techlead.core.errors import TechLeadError
from techlead.core.evidence import Interruption
from techlead.core.host import Progress
from techlead.core.intent import Intent
from techlead.core.proposal import Turn
from techlead.core.results import ChangeResult
from techlead.llm.messages import Reply
from techlead.prompts import render
from techlead.syntax.outline import outline


async def edit_selection(job: Job, turns: tuple[Turn, ...] = ()) -> ChangeResult:
    """Propose a change to the selection. `turns` are earlier answers with their follow-ups."""
    if job.test_file or not (await job.context.gateway.profile("writer")).edits_with_tools:
        is_a_fix = job.intent.failure and not turns
        return ChangeResult.of(await (search_or_rewrite(job) if is_a_fix else propose(job, turns)))
    may_widen = job.intent.action.adds in (None, "body")
    prompt = await build_prompt(job)
    system, *rest = prompt.opening
    more = [render("writer_explain")]
    more += [render("writer_other_files", marker=NEEDS_OTHER_FILES)] if may_widen else []
    prompt = replace(
        prompt, opening=(replace(system, content="\n".join((system.content, *more))), *rest)
    )
    if not may_widen:
        return ChangeResult.of(await propose(job, turns, prompt))
    proposal = await propose(job, turns, prompt, gives_up=partial(_needs_the_agent, job))
    last = Attempt(Reply(proposal.reply, cut_off=False), proposal.changes, proposal.evidence)
    if proposal.evidence.interruption or not _needs_the_agent(job, last):
        return ChangeResult.of(proposal)

    job.context.host.emit(Progress("Going on with the agent, since other files must change"))
    has_problems = last.changes and last.evidence.failure
    told = render(
        "agent_widened",
        prompt=rest[-1].content,
        place=f"{job.project.name_of(job.target.document.path)}:{job.target.span.start + 1}",
        findings="\n".join(
            (proposal.explanation, problems_of(last, job.project) if has_problems else "")
        ).strip(),
    )
    known = replace(rest[-1], content=told)
    try:
        result = await continue_with_agent(
            proposal.changes, _for_whole_files(job), job.context, known
        )
    except TechLeadError as error:
        evidence = replace(proposal.evidence, interruption=Interruption.by(error))
        return ChangeResult.of(replace(proposal, evidence=evidence))
    explanation = result.explanation or proposal.explanation
    paths = {change.before.path for change in result.changes}
    # No check reads a stub in a file that is not changed.
    is_done = job.destination.path in paths if job.intent.action.adds else bool(paths)
    if result.proposal and is_done:
        attempts = proposal.attempts + result.attempts
        return result.holding(replace(result.proposal, attempts=attempts, explanation=explanation))
    # The agent found no way either, which must not turn a refusal into "nothing to change".
    return result.holding(replace(proposal, explanation=explanation))


def _needs_the_agent(job: Job, attempt: Attempt) -> bool:
    """Whether the writer says so, or the change has broken code in another file."""
    failure = attempt.evidence.failure
    problems = failure.problems if failure and failure.name == "types" else ()
    breaks_others = any(found.path != job.destination.path for found in problems)
    return breaks_others or needs_other_files(attempt.reply.text)


def _for_whole_files(job: Job) -> Intent:
    """The same intent, with what only the selection said: which stubs are to be implemented."""
    if job.intent.action.adds != "body":
        return job.intent
    found = outline(job.target.document.text).definitions()
    names = (name for name, definition in found if definition.span.overlaps(job.target.span))
    return replace(job.intent, stubs_to_fill=frozenset(names))
