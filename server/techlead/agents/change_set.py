"""A change to any number of files, guarded, previewed and applied as one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from techlead.agents.edit.job import refuse_withheld
from techlead.core.actions import ACTIONS
from techlead.core.changes import FileChange
from techlead.core.errors import InputError
from techlead.core.host import Host
from techlead.core.outcome import CheckResult, Outcome
from techlead.core.project import Project, load_project
from techlead.guard.intent import settle_intent
from techlead.guard.pipeline import Evidence, run_guard, stopped_at
from techlead.guard.rig import Rig
from techlead.guard.submission import Submission
from techlead.llm.gateway import Gateway
from techlead.syntax.merge import carried_over
from techlead.workspace.snapshot import Snapshot, is_python

_JUDGED = CheckResult("judge", "skipped", "Not asked again: each task has its own verdict.")


@dataclass(frozen=True)
class Settlement:
    objective: int
    tasks: tuple[int, ...]
    accepted: bool


@dataclass(frozen=True)
class ChangeSet:
    request: str
    """In the user's words."""
    project: Project
    changes: tuple[FileChange, ...]
    required_checks: frozenset[str] = frozenset()
    same_behavior: bool = False
    instruction: str | None = None
    """The user's own words, where a model has worded the request."""
    settles: Settlement | None = None
    """The tasks that applying it accepts or takes back. Their rules were judged when they ran."""
    evidence: Evidence = field(default_factory=lambda: Evidence(()))

    @property
    def outcome(self) -> Outcome:
        status, reason = self.evidence.verdict(self.required_checks)
        return Outcome(
            status,
            reason,
            changes=self.changes,
            checks=self.evidence.checks,
            attempts=1,
            error=self.evidence.interruption if status == "error" else None,
            root=self.project.root,
            exchange=self,
        )


async def guarded(
    change_set: ChangeSet, snapshot: Snapshot, rig: Rig, gateway: Gateway, host: Host
) -> ChangeSet:
    project = change_set.project
    python = [each for each in change_set.changes if _is_python(each)]
    others = [each for each in change_set.changes if not _is_python(each)]
    if change_set.settles and not change_set.settles.accepted:
        evidence = Evidence(stopped_at([], "This only puts the earlier text back."))
    elif python:
        # The other files are not checked, but the tests should see them as they will be.
        laid = {c.before.path: replace(c.before, text=c.after, exists=True) for c in others}
        submission = Submission(
            python[0],
            settle_intent(
                ACTIONS["edit"],
                [change_set.request if change_set.instruction is None else change_set.instruction],
                request=change_set.request,
                same_behavior=change_set.same_behavior,
            ),
            project,
            gateway,
            others=tuple(python[1:]),
            buffers={**snapshot.buffers, **laid},
            rig=rig,
        )
        evidence = await run_guard(submission, host, [_JUDGED] if change_set.settles else [])
    else:
        evidence = Evidence(stopped_at([], "No Python file is changed."))
    return replace(
        change_set,
        evidence=replace(evidence, checks=(*evidence.checks, *_unchecked(others, project))),
    )


async def rebase(
    outcome: Outcome, old: ChangeSet, snapshot: Snapshot, rig: Rig, gateway: Gateway, host: Host
) -> Outcome:
    """Move the changes to the current text, and check them again if that has changed."""
    try:
        changes = tuple(carried_over(c, snapshot.read_or_empty(c.before.path)) for c in old.changes)
        new = replace(old, changes=changes, project=load_project(old.project.root))
        refuse_withheld_changes(changes, new.project)
    except InputError as error:
        checks = stopped_at([], "The code was edited after this check.")
        return replace(outcome, status="error", reason=str(error), error=error, checks=checks)
    texts = ([each.before.text for each in side.changes] for side in (old, new))
    if next(texts) != next(texts) or new.project != old.project:
        new = await guarded(new, snapshot, rig, gateway, host)
    return replace(new.outcome, attempts=outcome.attempts, reply=outcome.reply)


def refuse_withheld_changes(changes: Sequence[FileChange], project: Project) -> None:
    for change in changes:
        refuse_withheld(change.before, project)


def _is_python(change: FileChange) -> bool:
    return is_python(replace(change.before, text=change.after))


def _unchecked(changes: Sequence[FileChange], project: Project) -> list[CheckResult]:
    names = ", ".join(project.name_of(each.before.path) for each in changes)
    detail = f"Unchecked, since not Python: {names}."
    return [CheckResult("other files", "skipped", detail)] if names else []
