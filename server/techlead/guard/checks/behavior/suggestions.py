"""Asking a model for calls that reach what made-up inputs did not."""

from collections.abc import Sequence

from pydantic import BaseModel

from techlead.guard.checks.behavior.plan import Plan
from techlead.guard.submission import Submission

_MOST_CALLS = 8
_REPLY_TOKENS = 800
_MOST_DEFINITIONS = 20


class SuggestedCalls(BaseModel):
    calls: list[str]


async def suggest_calls(submission: Submission, plan: Plan, missed: Sequence[str]) -> list[str]:
    """Expressions to run on both versions. There are none if no fit model may be asked."""
    return []
