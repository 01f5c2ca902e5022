"""The review agent: the team's rules, on code that already exists."""

from techlead.agents.review.explain import explain_finding
from techlead.agents.review.run import review
from techlead.agents.review.trial import try_the_judge

__all__ = ["explain_finding", "review", "try_the_judge"]
