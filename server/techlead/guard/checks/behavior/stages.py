"""The stages of a comparison: made-up inputs, the tests' own objects, then a model's calls.

The first two are tried quickly, and again in depth unless that was enough to vouch for the change.
"""

import asyncio
import contextlib
from dataclasses import replace
from typing import Any

from techlead.guard.checks.behavior.conclusion import conclude, gaps_in
from techlead.guard.checks.behavior.depth import DEEP, QUICK, Depth
from techlead.guard.checks.behavior.knowledge import with_recorded_calls
from techlead.guard.checks.behavior.launch import NotRunError, run_probe, wait_until_free_to_run
from techlead.guard.checks.behavior.live import compare_live, is_reached_by_tests
from techlead.guard.checks.behavior.orders import comparison_orders
from techlead.guard.checks.behavior.plan import Plan
from techlead.guard.checks.behavior.probe.suggested import Suggestions
from techlead.guard.checks.behavior.report import Report
from techlead.guard.checks.behavior.suggestions import suggest_calls
from techlead.guard.checks.behavior.unobserved import unobserved_edits
from techlead.guard.side_by_side import side_by_side
from techlead.guard.submission import Submission


async def run_stages(submission: Submission, plan: Plan) -> tuple[Report, str]:
    """The report, and how the code was confined.

    Where behavior must stay, it ends at a difference. Otherwise it ends once all was reached.
    """
    orders = await asyncio.to_thread(comparison_orders, submission, plan)
    where = (await wait_until_free_to_run(submission)).description
    search = await asyncio.to_thread(_Search, submission, plan, orders)
    report = await search.run(QUICK)
    await submission.wait_for_turn()
    if submission.cache.recorded_calls is not search.recorded_calls and not report.found:
        search = await asyncio.to_thread(_Search, submission, plan, orders)
        report = await search.run(QUICK)
    file = submission.analysis.of(submission.change)
    if not report.found and report.is_cut_short:
        so_far = await asyncio.to_thread(conclude, report, plan, file, where)
        report = report if so_far.status == "passed" else await search.run(DEEP)
    gaps = search.gaps_in(report)
    if report.found or report.unloaded or not gaps:
        return report, where
    if calls := await suggest_calls(submission, plan, gaps):
        own = {"targets": [Suggestions.name], "changed": [], "suggested": calls}
        with contextlib.suppress(NotRunError):
            report = report.followed_by(await search.generate(DEEP, own | _so_far(report)))
    return report, where


class _Search:
    """The first two stages. One that ran to its end is not run again."""

    def __init__(self, submission: Submission, plan: Plan, orders: dict[str, Any]) -> None:
        self._submission, self._plan = submission, plan
        self.recorded_calls = submission.cache.recorded_calls
        self._orders = orders | {"known": with_recorded_calls(orders["known"], submission)}
        self._unobserved = unobserved_edits(plan)
        self._is_reached_by_tests = is_reached_by_tests(submission, plan)
        self._generated = self._live = Report(is_cut_short=True)

    def gaps_in(self, report: Report) -> list[str]:
        return gaps_in(report) or ([] if report.rows else self._unobserved)

    async def run(self, depth: Depth) -> Report:
        if self._orders["surveys"]:
            return await self._survey(depth)
        async with side_by_side(self._with_live_objects(depth)) as [live]:
            # Of two differences, one on made-up inputs is the smaller, and can be kept as a test.
            report = await self._with_made_up_inputs(depth)
            return report if report.found else report.followed_by(await live)

    async def generate(self, depth: Depth, more: dict[str, Any]) -> Report:
        submission = self._submission
        has_help = self._is_reached_by_tests or self._orders["surveys"]
        budget = {"seconds": depth.seconds * (1 if has_help else 2), "patience": depth.patience}
        versions = (submission.old_files, submission.new_files)
        return (await run_probe(submission, versions, self._orders | budget | more, Report))[0]

    async def _survey(self, depth: Depth) -> Report:
        """The second stage must know the rows of the first, so they take turns."""
        report = await self._with_made_up_inputs(depth)
        if report.rows and not self.gaps_in(report):
            return report
        if report.rows:
            depth = replace(depth, live_seconds=depth.live_seconds / 2)
        orders = self._orders | _so_far(report)
        return report.followed_by(await compare_live(self._submission, self._plan, orders, depth))

    async def _with_made_up_inputs(self, depth: Depth) -> Report:
        if self._generated.is_cut_short:
            try:
                self._generated = await self.generate(depth, {})
            except NotRunError as error:
                self._generated = Report(unloaded=str(error)[0].lower() + str(error)[1:])
        return self._generated

    async def _with_live_objects(self, depth: Depth) -> Report:
        if self._live.is_cut_short:
            self._live = await compare_live(self._submission, self._plan, self._orders, depth)
        return self._live


def _so_far(report: Report) -> dict[str, object]:
    """The orders that keep a later stage from showing the same causes again."""
    return {"rows": [row.model_dump() for row in report.rows]}
