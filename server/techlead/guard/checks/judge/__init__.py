"""The `judge` check: a model says, rule by rule, whether code obeys, and quotes the line."""

from techlead.guard.check import Check
from techlead.guard.checks.judge.deferred import judge_now, judge_the_rest
from techlead.guard.each_file import on_each_file

CHECK = Check(
    "judge",
    on_each_file(judge_now),
    asks_model=True,
    needs_quotes=True,
    enforces=lambda rule: not rule.is_function,
    finish=judge_the_rest,
)
