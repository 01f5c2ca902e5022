"""Keeping the input on which a change broke, as a test of the old behavior."""

import asyncio
from dataclasses import replace

from techlead.agents.edit.examine import examine
from techlead.agents.edit.job import prepare_job
from techlead.context import RunContext
from techlead.core.actions import ACTIONS
from techlead.core.evidence import Counterexample
from techlead.core.proposal import Proposal
from techlead.core.request import Cursor, EditRequest
from techlead.core.results import ChangeResult
from techlead.llm.messages import Reply
from techlead.syntax.fences import fence


async def propose_as_test(
    example: Counterexample, broken: ChangeResult, context: RunContext
) -> Proposal:
    path = example.path
    change = next(change for change in broken.changes if change.before.path == path)
    line = next(
        finding.line - 1
        for finding in broken.findings
        if (finding.rule, finding.path) == ("behavior", path)
    )
    place = Cursor(line if broken.in_place else change.line_before(line))
    job = await asyncio.to_thread(
        prepare_job, EditRequest(path, place, ACTIONS["write-tests"]), context
    )
    job = replace(job, intent=replace(job.intent, why_no_model="No model wrote this."))
    attempt = await examine(job, Reply(fence(example.test), cut_off=False))
    return job.proposal(replace(attempt, number=0))
