"""Keeping a bug in a check from costing more than the part that it struck."""

import logging

from techlead.core.errors import TechLeadError
from techlead.core.evidence import CheckResult
from techlead.guard.check import CheckFunction
from techlead.guard.submission import Submission

_log = logging.getLogger(__name__)


async def run_contained(check: CheckFunction, submission: Submission) -> CheckResult:
    """The result of `check`. If it raises what no check should, a `skipped` one with no name."""
    try:
        return await check(submission)
    except TechLeadError:
        raise
    except Exception as error:
        return CheckResult("", "skipped", f"Not checked, because {logged_bug(error)}")


def logged_bug(error: Exception) -> str:
    """Log `error`, and return a sentence's end about it. Its text, which may be code, stays out."""
    _log.error("A check failed", exc_info=error)
    return f"Tech Lead has a bug ({type(error).__name__}): please report it, with the log."
