"""Rules that code checks, and the comments that waive a rule on a line."""

from techlead.guard.check import Check
from techlead.guard.checks.rules.check import check_rules, function_rules

CHECK = Check(
    "rules",
    check_rules,
    needs_quotes=True,
    is_relevant=lambda submission: bool(function_rules(submission)),
    enforces=lambda rule: rule.is_function,
)
