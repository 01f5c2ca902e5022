"""Rules on which the judge can only warn are no reason to keep a diff from the user."""

from dataclasses import replace

from techlead.core.evidence import CheckResult
from techlead.core.rules import Rule
from techlead.guard.checks.judge.check import NAME, check_judge, rules_for_a_model
from techlead.guard.checks.judge.tally import blocks
from techlead.guard.submission import Submission
from techlead.guard.verdict import as_warning

_NOT_YET = "What can only warn has not been judged yet."


async def judge_now(submission: Submission) -> CheckResult:
    """Judge all rules, or where warnings may be deferred, only those that can refuse."""
    if not (waiting := await _rules_that_can_wait(submission)):
        return await check_judge(submission)
    if not (rules := [rule for rule in rules_for_a_model(submission) if rule not in waiting]):
        return CheckResult(NAME, "skipped", _NOT_YET, is_deferred=True)
    result = await check_judge(submission, rules)
    if result.status == "failed":
        return result
    return replace(result, detail=f"{result.detail} {_NOT_YET}", is_deferred=True)


async def judge_the_rest(submission: Submission, first: CheckResult) -> CheckResult:
    later = as_warning(await check_judge(submission, await _rules_that_can_wait(submission)))
    return joined(first, later)


def joined(first: CheckResult, later: CheckResult) -> CheckResult:
    if not (said := first.detail.removesuffix(_NOT_YET)):
        return later
    status = later.status if first.status == "passed" else first.status
    return CheckResult(NAME, status, said + later.detail, first.findings + later.findings)


async def _rules_that_can_wait(submission: Submission) -> tuple[Rule, ...]:
    intent, rules = submission.intent, rules_for_a_model(submission)
    is_needed_now = intent.rules_to_mend or NAME in intent.required_checks or submission.others
    if not intent.defers_warnings or is_needed_now:
        return ()
    profile = await submission.gateway.profile("judge")
    only_warns = submission.project.mode_of(NAME) == "warn"
    waiting = tuple(rule for rule in rules if only_warns or not blocks(rule, profile))
    # Where all rules are judged in one call, leaving some out would save nothing.
    return waiting if profile.judges_rule_by_rule or len(waiting) == len(rules) else ()
