"""What the pipeline knows of a check."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from techlead.core.evidence import CheckResult
from techlead.core.intent import Intent
from techlead.core.rules import Rule
from techlead.guard.submission import Submission

CheckFunction = Callable[[Submission], Awaitable[CheckResult]]


@dataclass(frozen=True)
class Check:
    """One check of the guard: its name, its function, and when it applies."""

    name: str
    run: CheckFunction
    runs_code: bool = False
    """It runs the changed code, whose output may quote any file. Snippets in answers skip it."""
    asks_model: bool = False
    """It costs calls, and reads only the changed code: its result holds where that code moves."""
    runs_beside_others: bool = False
    """Such checks start together. Each must `wait_for_turn` before a step that is not free."""
    must_complete: bool = False
    """A change that it could not check in full is refused."""
    needs_quotes: bool = False
    """Its findings do not name the code, so those on a snippet in an answer quote their lines."""
    is_relevant: Callable[[Submission], bool] | None = None
    """For a check that few projects have a use for. Where this is false, it is not even listed."""
    runs_without_change: Callable[[Intent], bool] = lambda _: False
    """Whether handing the code back as it was can be a wrong answer in this check's eyes."""
    enforces: Callable[[Rule], bool] = lambda _: False
    """The rules of which it alone can tell that they are mended."""
    finish: Callable[[Submission, CheckResult], Awaitable[CheckResult]] | None = None
    """Completes a result that `is_deferred`."""
    warm_up: Callable[[Submission], Awaitable[None]] | None = None
    """Does what it can while the model writes. It is given the selection, as an empty change."""
