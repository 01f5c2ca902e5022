"""What a check is given."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from techlead.context import RunContext
from techlead.core.changes import FileChange, with_moves_as_edits
from techlead.core.document import Document, Span
from techlead.core.evidence import Finding, Severity
from techlead.core.intent import Intent
from techlead.core.project import Project
from techlead.guard.analysis.change import ChangeAnalysis, FileAnalysis
from techlead.guard.side_by_side import side_by_side
from techlead.llm.gateway import Gateway
from techlead.sandbox import Sandbox, Stage
from techlead.syntax.indentation import dedent
from techlead.syntax.outline import Outline, Statement, outline

ReplayTests = Callable[
    [Sandbox, "Submission", Sequence[str], Callable[[Stage], dict[str, Any]]], Awaitable[list[Any]]
]
"""Takes the tests' ids, and what installs a module to watch them. Gives what that reported."""


@dataclass
class CheckCache:
    """What checks learn about the old code. Every attempt on the same text shares them."""

    recorded_calls: list[Any] = field(default_factory=list)
    """The calls that the project's tests made to the changed functions, as a probe wrote them."""
    has_recorded: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once there has been a run that records them. A wider one may still follow."""
    replay_tests: ReplayTests | None = None
    """Runs some of those tests again on the old code. The tests check leaves it here."""
    memo: dict[object, Any] = field(default_factory=dict)
    """Results that hold for every attempt, each under a key that starts with its check's name."""
    test_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while the project's tests run, since two runs could meet in a granted database."""


@dataclass(frozen=True)
class Submission:
    """A change to be checked, with its intent and the context of the run."""

    change: FileChange
    intent: Intent
    context: RunContext
    repairs: tuple[str, ...] = ()
    """What was done to the model's answer on its way here."""
    others: tuple[FileChange, ...] = ()
    """The changes to other files that go with this one."""
    old_data: Mapping[Path, str | None] = field(default_factory=dict)
    """Files that are not Python, as they were before the change. The snapshot has them after."""
    subject: tuple[Path, Span] | None = None
    """The code that the change is tests for."""
    cache: CheckCache = field(default_factory=CheckCache)
    turn: asyncio.Event | None = field(default=None, compare=False)
    """For a check that was started early, set once the checks before it have passed."""
    _analyses: dict[FileChange, FileAnalysis] = field(
        default_factory=dict, repr=False, compare=False
    )
    """A field, so that copies made by `replace` analyze no file again."""

    @classmethod
    def unchanged(
        cls, document: Document, span: Span, intent: Intent, context: RunContext
    ) -> "Submission":
        """The place of a change, with nothing changed yet."""
        return cls(FileChange(document, document.text, span, span), intent, context)

    @property
    def project(self) -> Project:
        return self.context.project

    @property
    def gateway(self) -> Gateway:
        return self.context.gateway

    @property
    def changes(self) -> tuple[FileChange, ...]:
        return (self.change, *self.others)

    @cached_property
    def with_moves_as_edits(self) -> "Submission":
        """For a check that reads text, to which a moved file's old lines are not new."""
        if not any(change.moved_from for change in self.changes):
            return self
        first, *others = with_moves_as_edits(self.changes)
        return replace(self, change=first, others=tuple(others))

    @cached_property
    def analysis(self) -> ChangeAnalysis:
        """What changed and who uses it. Its parts are worked out when they are first read."""
        known = self._analyses
        return ChangeAnalysis(
            tuple(known.setdefault(change, FileAnalysis(change)) for change in self.changes)
        )

    @cached_property
    def old_files(self) -> dict[Path, str | None]:
        """What to lay over the disk to get the project before the change. None is no file."""
        old = {
            change.before.path: change.before.text if change.before.exists else None
            for change in self.changes
        }
        return {**self.context.snapshot.overlay, **self.old_data, **old}

    @cached_property
    def new_files(self) -> dict[Path, str | None]:
        changed = {
            change.before.path: None if change.deletes else change.after for change in self.changes
        }
        return self.context.snapshot.overlay | changed

    @cached_property
    def old(self) -> Outline:
        """The code that is replaced, moved to the left margin."""
        return outline(dedent(self.change.old_code))

    @cached_property
    def new(self) -> Outline:
        return outline(dedent(self.change.new_code))

    @property
    def is_local(self) -> bool:
        """Whether the change is inside a function, where no other code can see its names."""
        span = self.change.old_span
        return any(
            definition.span.start < span.start < definition.span.stop and definition.is_function
            for _, definition in self.analysis.of(self.change).old.outline.definitions()
        )

    async def wait_for_turn(self) -> None:
        """Call this before asking a model, or running code that can reach beyond its sandbox."""
        if self.turn:
            await self.turn.wait()

    async def wait_for_recordings(self) -> None:
        """Wait until the tests' calls have been recorded, or it is plain that none will be."""
        async with side_by_side(self.wait_for_turn(), self.cache.has_recorded.wait()) as either:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)

    def finding(self, severity: Severity, line: int, message: str) -> Finding:
        """A `shape` finding on a line of the new text, counted from 0."""
        return Finding("shape", severity, self.change.before.path, line + 1, message)

    def finding_at(self, severity: Severity, statement: Statement, message: str) -> Finding:
        """A `shape` finding on a statement of `new`."""
        return self.finding(severity, self.change.new_span.start + statement.head.start, message)
