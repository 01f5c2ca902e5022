"""Telling the host of each check as it begins and ends."""

import functools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Concatenate, ParamSpec

from techlead.core.evidence import CheckResult
from techlead.core.host import CheckProgress, CheckState
from techlead.guard.check import Check
from techlead.guard.submission import Submission

Rest = ParamSpec("Rest")


def announced(
    run: Callable[Concatenate[Check, Submission, Rest], Awaitable[CheckResult]],
) -> Callable[Concatenate[Check, Submission, Rest], Coroutine[Any, Any, CheckResult]]:
    """Decorate what gives a check's result. A change's checks must share one submission."""

    @functools.wraps(run)
    async def announcing(
        check: Check, submission: Submission, /, *rest: Rest.args, **named: Rest.kwargs
    ) -> CheckResult:
        def tell(message: str, state: CheckState) -> None:
            event = CheckProgress(message, change=id(submission), name=check.name, state=state)
            submission.context.host.emit(event)

        tell(f"Checking: {check.name}", "running")
        state: CheckState = "stopped"
        try:
            result = await run(check, submission, *rest, **named)
            state = result.status
            return result
        finally:
            tell(f"Checking: {check.name} {state}", state)

    return announcing
