"""Refine's candidates, and what its stages need from their source, be it code or prose."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from techlead.agents.attempt import Attempt
from techlead.core.evidence import Tally
from techlead.core.proposal import Turn
from techlead.core.refinement import Origin, title_of
from techlead.core.results import AgentResult
from techlead.core.user_settings import Role
from techlead.guard.checks.behavior.agreement import Agreement
from techlead.llm.messages import Reply


@dataclass(eq=False)
class Candidate:
    """One distinct reply, with its evidence and what the critic said of it."""

    label: str
    origin: Origin
    attempt: Attempt
    votes: int = 1
    points: list[tuple[str, str]] = field(default_factory=list)
    """What the critic said of it: the quote, and the point."""

    @property
    def title(self) -> str:
        return title_of(self.label)

    @property
    def tally(self) -> Tally:
        tests = (check.tally for check in self.attempt.evidence.checks if check.name == "tests")
        return next(tests, Tally())


class CandidateSource(Protocol):
    """Writes and checks the candidates for one request."""

    @property
    def task(self) -> str:
        """The request, and any original, as the critic reads them."""

    @property
    def sources(self) -> tuple[Path, ...]: ...

    @property
    def has_original(self) -> bool:
        """Whether there is something that could be kept as it is."""

    @property
    def calls_a_check(self) -> int: ...

    async def write(
        self, role: Role, turns: Sequence[Turn], temperature: float | None
    ) -> Reply: ...

    def fingerprint(self, reply: Reply) -> str:
        """A key that is equal for replies that need to be checked only once."""

    async def examine(self, reply: Reply) -> Attempt: ...

    def show(self, attempt: Attempt) -> str:
        """An attempt's text, as the critic reads it."""

    async def agreement(self, attempts: Sequence[Attempt]) -> Agreement | None:
        """Which of them do the same on the same inputs; None if that cannot be told."""

    def conclude(self, candidate: Candidate, attempts: int) -> AgentResult:
        """The result of a run that chose `candidate`."""
