"""The `behavior` check: is there an input on which old and new differ?"""

import asyncio
import contextlib
from dataclasses import replace

from techlead.core.evidence import CheckResult, Counterexample, Finding
from techlead.guard.analysis.source import PARSE_ERRORS
from techlead.guard.checks.behavior.ast_equivalence import check_ast_equivalence
from techlead.guard.checks.behavior.blame import line_to_blame
from techlead.guard.checks.behavior.conclusion import conclude, gaps_in, skipped
from techlead.guard.checks.behavior.launch import (
    SEARCH_SECONDS,
    NotRunError,
    closed_sandbox,
    run_probe,
)
from techlead.guard.checks.behavior.live import compare_live, is_reached_by_tests
from techlead.guard.checks.behavior.orders import comparison_orders
from techlead.guard.checks.behavior.plan import Plan, plan_comparison
from techlead.guard.checks.behavior.probe.suggested import Suggestions
from techlead.guard.checks.behavior.report import Report
from techlead.guard.checks.behavior.suggestions import suggest_calls
from techlead.guard.checks.behavior.unobserved import unobserved_edits
from techlead.guard.coverage import keys_of
from techlead.guard.grants import advice, needed_grant
from techlead.guard.submission import Submission


async def check_behavior(submission: Submission) -> CheckResult:
    change, intent = submission.change, submission.intent
    is_inert = intent.action.adds in ("docstrings", "hints")
    if not is_inert and intent.behavior == "free":
        return skipped("This change is meant to alter behavior.")
    if change.before.path.suffix != ".py":
        return skipped("Only a file that Python can import is compared.")
    if change.deletes or not change.before.exists:
        return skipped(f"The file is {'gone' if change.deletes else 'new'}: nothing to compare.")
    file = submission.analysis.of(change)
    try:
        if is_inert:
            result = check_ast_equivalence(file, hints=intent.action.adds == "hints")
            proven = file.statements if result.status == "passed" else ()
            return replace(result, ran=keys_of(file.path, proven))
        plan = await asyncio.to_thread(plan_comparison, file)
    except PARSE_ERRORS as error:
        return skipped(f"Not compared, because the old or new text cannot be parsed: {error}.")
    if not plan.changes_code:
        if not await asyncio.to_thread(lambda: file.is_cosmetic):
            return skipped("Only the order or framing of statements changed, which is not run.")
        detail = "The syntax trees show that only comments, docstrings or layout changed."
        return CheckResult("behavior", "passed", detail)
    try:
        report, where = await _compare(submission, plan)
    except NotRunError as error:
        return skipped(str(error))
    if report.found is None:
        result = await asyncio.to_thread(conclude, report, plan, file, where)
        if grant := await asyncio.to_thread(needed_grant, report.error, submission.project.root):
            remedy = advice(grant)
            return replace(result, detail=f"{result.detail} {remedy}", remedy=remedy, grant=grant)
        return result
    path, text = change.before.path, report.found.text[:1000]
    line = await asyncio.to_thread(line_to_blame, file, plan, report.found)
    must_stay = intent.behavior == "same"
    return CheckResult(
        "behavior",
        "failed" if must_stay else "warned",
        f"{text}.",
        (Finding("behavior", "error" if must_stay else "warning", path, line, text),),
        Counterexample(text, path, report.found.test),
    )


async def _compare(submission: Submission, plan: Plan) -> tuple[Report, str]:
    """Made-up inputs, then the tests' own objects, then a model's calls, up to a difference."""
    orders = await asyncio.to_thread(comparison_orders, submission, plan)
    versions = (submission.old_files, submission.new_files)
    if is_reached_by_tests(submission, plan):
        orders["seconds"] = SEARCH_SECONDS / 2
    try:
        report, where = await run_probe(submission, versions, orders, Report)
    except NotRunError as error:
        where = (await closed_sandbox(submission)).description
        report = Report(unloaded=str(error)[0].lower() + str(error)[1:])
    if not report.found:
        has_gaps = bool(gaps_in(report) or unobserved_edits(plan) or not report.compared)
        report = report.followed_by(await compare_live(submission, plan, orders, has_gaps=has_gaps))
    if report.found or report.unloaded or not (gaps := gaps_in(report) or unobserved_edits(plan)):
        return report, where
    if calls := await suggest_calls(submission, plan, gaps):
        orders |= {"targets": [Suggestions.name], "changed": [], "suggested": calls}
        with contextlib.suppress(NotRunError):
            report = report.followed_by((await run_probe(submission, versions, orders, Report))[0])
    return report, where
