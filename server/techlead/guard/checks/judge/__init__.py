"""The `judge` check: a model says, rule by rule, whether code obeys, and quotes the line."""

from techlead.guard.checks.judge.check import check_judge

__all__ = ["check_judge"]
