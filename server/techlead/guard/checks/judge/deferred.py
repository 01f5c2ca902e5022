"""Rules on which the judge can only warn are no reason to keep a diff from the user."""

from collections.abc import Sequence
from dataclasses import replace

from techlead.core.outcome import CheckResult
from techlead.core.rules import Rule
from techlead.guard.checks.judge.check import NAME, check_judge, rules_for_a_model
from techlead.guard.checks.judge.tally import blocks
from techlead.guard.submission import Submission

_NOT_YET = "What can only warn has not been judged yet."


async def rules_that_can_wait(submission: Submission) -> tuple[Rule, ...]:
    mode, rules = submission.project.settings.checks.judge, rules_for_a_model(submission)
    if mode == "off" or submission.intent.rules_to_mend:
        return ()
    profile = await submission.gateway.profile("judge")
    waiting = tuple(rule for rule in rules if mode == "warn" or not blocks(rule, profile))
    # A large model judges all rules in one call, so leaving some out would save nothing.
    return waiting if profile.is_small or len(waiting) == len(rules) else ()


async def judge_all_but(submission: Submission, waiting: Sequence[Rule]) -> CheckResult:
    if not (rules := [each for each in rules_for_a_model(submission) if each not in waiting]):
        return CheckResult(NAME, "skipped", _NOT_YET)
    result = await check_judge(submission, rules)
    return (
        result
        if result.status == "failed"
        else replace(result, detail=f"{result.detail} {_NOT_YET}")
    )


def joined(first: CheckResult, later: CheckResult) -> CheckResult:
    if not (said := first.detail.removesuffix(_NOT_YET)):
        return later
    status = later.status if first.status == "passed" else first.status
    return CheckResult(NAME, status, said + later.detail, first.findings + later.findings)
