"""The runs that are going, and the finished ones whose change may still be wanted."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from techlead.core.answer import Answer
from techlead.core.document import Document
from techlead.core.errors import InputError
from techlead.core.host import CheckState
from techlead.core.proposal import Freshness, WaitingProposal, new_id
from techlead.core.results import ChangeResult, Result

KEPT_RUNS = 20


@dataclass
class Run:
    """One request of the user's, from its start until it is applied or forgotten."""

    title: str
    uri: str
    source: Document | None
    """The buffer when the run began, if the file was open."""
    id: str = field(default_factory=new_id)
    result: ChangeResult | None = None
    """What to apply or revise. A conflict never replaces it, since typing can be undone."""
    stored: WaitingProposal | None = None
    """Its change as it is kept on disk."""
    is_restored: bool = False
    """Whether an earlier server made its change."""
    freshness: Freshness = "current"
    """What the client was last told."""
    seen: dict[Path, Document] = field(default_factory=dict)
    """The open files, as its latest checks saw them."""
    checked_at: float = field(default_factory=time.time)
    """When those checks began."""
    is_a_question: bool = False
    answer: Answer | None = None
    """What the agent has said and done so far."""
    activity: str | None = None
    """What it is doing now; None while it waits for the user."""
    checks: dict[str, CheckState] = field(default_factory=dict)
    """How far the checks of the change that it is checking now have come."""
    jobs_started: int = 0
    is_granting: bool = False
    """Whether its latest job asks for a grant, and checks again."""
    job: asyncio.Task[Result] | None = None
    """The work that cancelling would stop."""
    question: asyncio.Task[None] | None = None
    finishing_checks: asyncio.Task[None] | None = None
    first_result: asyncio.Future[Result] = field(default_factory=asyncio.Future)
    """How its first job ended."""
    decided: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once it is applied or forgotten."""
    stop_recording: asyncio.Event = field(default_factory=asyncio.Event)
    """Set to end its recording."""

    @property
    def is_revisable(self) -> bool:
        return self.result is not None and self.result.can_be_revised

    @property
    def applied(self) -> bool:
        return self.result is not None and self.result.applied

    @property
    def offer(self) -> ChangeResult | None:
        """The change that waits for the user's decision, if there is one."""
        return (
            self.result if self.result and self.result.can_be_applied and not self.applied else None
        )

    @property
    def has_test(self) -> bool:
        """Whether it found a counterexample that can be kept as a test."""
        example = self.result and self.result.counterexample
        return bool(example and example.test)

    @property
    def is_being_applied(self) -> bool:
        # Its first job makes the change, and every later one but a grant's applies it.
        return self.activity is not None and self.jobs_started > 1 and not self.is_granting

    async def is_accepted(self) -> bool:
        """Wait for the user's decision on its change."""
        await self.decided.wait()
        return self.applied

    def cancel(self) -> None:
        # Only once: a second cancellation would interrupt the cleaning up after the first.
        job, self.job = self.job, None
        if job is not None:
            job.cancel()

    def stop_checking(self) -> None:
        finishing_checks, self.finishing_checks = self.finishing_checks, None
        if finishing_checks is not None:
            finishing_checks.cancel()

    def drop_question(self) -> None:
        question, self.question = self.question, None
        if question is not None:
            question.cancel()


class Runs:
    def __init__(self) -> None:
        self._by_id: dict[str, Run] = {}

    def __iter__(self) -> Iterator[Run]:
        return iter(list(self._by_id.values()))

    def put(self, run: Run) -> None:
        """Keep `run`, as the most recent."""
        self.remove(run)
        self._by_id[run.id] = run

    def remove(self, run: Run) -> None:
        self._by_id.pop(run.id, None)

    def find(self, run_id: str) -> Run | None:
        return self._by_id.get(run_id)

    def get(self, run_id: str) -> Run:
        if (run := self.find(run_id)) is None:
            raise InputError(
                f"The run `{run_id}` is unknown, discarded or too old: ask for the change again."
            )
        return run

    def surplus(self) -> list[Run]:
        """The oldest finished runs beyond the number kept. Each holds whole files."""
        return [run for run in self if run.activity is None][:-KEPT_RUNS]
