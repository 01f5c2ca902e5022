"""Asking a model for calls that reach what made-up inputs did not. Only running them is evidence."""

import ast
import contextlib
from collections.abc import Sequence

from pydantic import BaseModel

from techlead.core.errors import ModelError
from techlead.guard.analysis.source import PARSE_ERRORS
from techlead.guard.analysis.symbols import Symbols
from techlead.guard.checks.behavior.plan import Plan
from techlead.guard.submission import Submission
from techlead.llm.messages import Message, UnreadableReplyError
from techlead.llm.tokens import count_tokens
from techlead.prompts import parts
from techlead.syntax.fences import fence
from techlead.syntax.parsing import parse_python

_MOST_CALLS = 8
_REPLY_TOKENS = 800
_MOST_DEFINITIONS = 20


class SuggestedCalls(BaseModel):
    calls: list[str]


async def suggest_calls(submission: Submission, plan: Plan, missed: Sequence[str]) -> list[str]:
    """Expressions to run on both versions. There are none if no fit model may be asked."""
    return []
