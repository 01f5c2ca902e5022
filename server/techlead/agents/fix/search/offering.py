"""Putting the chosen edits through the guard, and saying how each was found."""

import asyncio
from dataclasses import replace

from techlead.agents.edit.examine import examine
from techlead.agents.edit.job import Job
from techlead.agents.fix.search.choosing import Choice
from techlead.agents.fix.search.edits import Edit
from techlead.context import RunContext
from techlead.core.document import Span
from techlead.core.evidence import CheckResult, Finding
from techlead.core.intent import Intent
from techlead.core.proposal import Proposal
from techlead.core.wording import counted
from techlead.guard.checks.failure import NAME
from techlead.guard.submission import CheckCache
from techlead.llm.messages import Reply
from techlead.syntax.fences import fence
from techlead.syntax.indentation import dedent
from techlead.syntax.target import find_target

_MOST_OFFERED = 3


async def offer(
    choice: Choice, tried: int, within: Span | None, intent: Intent, context: RunContext
) -> Proposal | None:
    """The first edit that the guard does not refuse, if any."""
    caches: dict[object, CheckCache] = {}
    for number, edit in enumerate(choice.edits[:_MOST_OFFERED], 1):
        span, change = edit.unit.span, edit.change
        span = within if within and span.covers(within) else span
        target = await asyncio.to_thread(find_target, edit.unit.document, span)
        job = Job(intent, context, target, None, cache=caches.setdefault(edit.unit, CheckCache()))
        grown = len(change.new_span) - len(change.old_span)
        code = dedent(Span(target.span.start, target.span.stop + grown).cut(change.after))
        attempt = await examine(job, Reply(fence(code), cut_off=False))
        proposal = job.proposal(replace(attempt, number=number))
        if proposal.verdict[0] == "ok" or proposal.evidence.interruption:
            checks = tuple(
                _with_notes(check, edit, choice, tried) if check.name == NAME else check
                for check in proposal.evidence.checks
            )
            return replace(proposal, evidence=replace(proposal.evidence, checks=checks))
    return None


def _with_notes(check: CheckResult, edit: Edit, choice: Choice, tried: int) -> CheckResult:
    how = "The edit rests on a model's line" if edit.by_model else "No model wrote this edit"
    detail = f"{check.detail} {how}: a search found it among {counted(tried, 'edit')} tried."
    results = choice.dispute.results if choice.dispute else {}
    other = next((own for own in results.values() if own != results.get(edit, own)), None)
    if choice.dispute is None or other is None or check.status not in ("passed", "warned"):
        return replace(check, detail=detail)
    said = (
        f"The tests allow another fix too: {choice.dispute.call} {results[edit]} with this one, "
        f"and {other} with the other. Add a test for the right result."
    )
    line = edit.span.start + 1
    finding = Finding(NAME, "warning", edit.unit.document.path, line, said)
    findings = (*check.findings, finding)
    return replace(check, status="warned", detail=f"{detail} {said}", findings=findings)
