"""What a judge made of a change, whichever way it was asked."""

from dataclasses import dataclass, field

from techlead.core.rules import Rule
from techlead.llm.profile import ModelProfile

# This rule is about the answer as a whole, so a quote only says where to show the finding. If a
# bad quote could void the verdict, an off-topic answer would get through on the judge's slip.
WHOLE_ANSWER_RULE = "python-only"


class TooLargeError(Exception):
    """The code and the rules do not fit the judge's window."""


@dataclass
class Tally:
    broken: dict[Rule, tuple[int, str]] = field(default_factory=dict)
    """The line, from 0, and the reason."""
    misquoted: list[Rule] = field(default_factory=list)
    unreadable: list[Rule] = field(default_factory=list)
    inherited: list[Rule] = field(default_factory=list)
    """Broken, says the judge, on a line that the change left alone, or that waives it."""


def is_reliable(rule: Rule, profile: ModelProfile) -> bool:
    return profile.verdicts_block and (profile.team_rules_block or rule.is_as_built_in)


def blocks(rule: Rule, profile: ModelProfile) -> bool:
    return rule.severity == "error" and is_reliable(rule, profile)
