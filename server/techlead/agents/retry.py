"""The retry loop: try again with what failed, until it passes or the retries run out."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from techlead.agents.attempt import Attempt
from techlead.context import RunContext
from techlead.core.errors import TechLeadError
from techlead.core.evidence import Interruption
from techlead.core.host import Progress


async def retry_until_passed(
    first: Callable[[], Awaitable[Attempt]],
    try_again: Callable[[Attempt], Awaitable[Attempt | None]],
    context: RunContext,
    activity: str = "",
) -> Attempt:
    """The first attempt that no check objects to, or else the last that passed, or the last.

    `try_again` is given the attempt that failed, and returns None to give up. An error in a retry
    is kept with that attempt, so that the user can still read it. `activity` is shown as progress.
    """
    tries = context.project.settings.retries + 1
    if activity:
        context.host.emit(Progress(activity))
    attempt = await first()
    passed = None
    for number in range(2, tries + 1):
        passed = passed if attempt.evidence.failure else attempt
        if attempt.evidence.objection is None:
            break
        if activity:
            context.host.emit(Progress(f"{activity}, attempt {number} of {tries}"))
        try:
            retried = await try_again(attempt)
        except TechLeadError as error:
            evidence = replace(attempt.evidence, interruption=Interruption.by(error))
            return passed or replace(attempt, evidence=evidence)
        if retried is None:
            break
        attempt = replace(retried, number=number)
    is_worse = attempt.evidence.failure or attempt.evidence.interruption or not attempt.changes
    return replace(passed, number=attempt.number) if passed and is_worse else attempt
