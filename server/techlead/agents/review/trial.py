"""Trying the user's judge on a short set of snippets whose verdicts are known."""

import tomllib
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from techlead.agents.review.run import BUDGET
from techlead.core.evidence import CheckResult
from techlead.core.host import Host, Progress
from techlead.core.rules import Rule
from techlead.guard.checks.judge.existing_code import judge_existing_code
from techlead.guard.checks.judge.tally import TooLargeError
from techlead.llm.gateway import Gateway

_NAME = "verdicts"
_LEAST_PRECISION, _LEAST_RECALL = 0.85, 0.5


class Trial(BaseModel):
    rule: Rule
    breaking: list[str]
    obeying: list[str]


def load_trials() -> list[Trial]:
    text = files(__package__).joinpath("trial.toml").read_text(encoding="utf-8")
    return [Trial.model_validate(trial) for trial in tomllib.loads(text)["trial"]]


async def try_the_judge(gateway: Gateway, host: Host) -> CheckResult:
    profile = await gateway.profile("judge")
    cases = [
        (trial.rule, code, code in trial.breaking)
        for trial in load_trials()
        for code in (*trial.breaking, *trial.obeying)
    ]
    gateway.expect_many_calls(BUDGET)
    found = wrong = unreadable = 0
    for number, (rule, code, breaks) in enumerate(cases):
        host.emit(Progress(f"Trying the judge ({number} of {len(cases)})", number / len(cases)))
        lines = dict(enumerate(code.splitlines()))
        try:
            verdicts = await judge_existing_code(gateway, profile, Path("sample.py"), lines, [rule])
        except TooLargeError:
            return CheckResult(_NAME, "skipped", f"The window of {profile.name} is too small.")
        unreadable += not verdicts[rule].is_readable
        found += breaks and bool(verdicts[rule].violations)
        wrong += not breaks and bool(verdicts[rule].violations)
    bad = sum(breaks for _, _, breaks in cases)
    precision, recall = found / max(found + wrong, 1), found / bad
    detail = (
        f"On {len(cases)} model-labelled snippets, {profile.name} found {found} of {bad} "
        f"violations (recall {recall:.0%}) and objected to {wrong} of {len(cases) - bad} sound ones"
    )
    detail += f" (precision {precision:.0%})." if found + wrong else "."
    if unreadable:
        detail += f" Unreadable verdicts: {unreadable}."
    if precision >= _LEAST_PRECISION and recall >= _LEAST_RECALL and not unreadable:
        return CheckResult(_NAME, "passed", detail)
    return CheckResult(_NAME, "warned", f"{detail} Set `roles.judge.model` to a stronger model.")
