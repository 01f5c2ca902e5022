"""Trying edits against the tests: one start of the sandbox for a batch, and a fork for each."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from techlead.agents.fix.search.edits import Edit
from techlead.agents.fix.search.units import Unit
from techlead.context import RunContext
from techlead.core.failure import Failure
from techlead.guard.checks.tests.named import results_of
from techlead.guard.checks.tests.related import find_related
from techlead.guard.checks.tests.running import Report, Result, run_probe, staged_name
from techlead.guard.checks.tests.suites import import_folders
from techlead.sandbox import Sandbox, Stage
from techlead.workspace.modules import module_name

Row = TypeVar("Row", bound=BaseModel)
_SURVEY_SECONDS = 10
_SECONDS_TO_START, _SECONDS_TO_REPORT = 20, 5
_MOST_RELATED_FILES = 3
_MOST_PASSING_TESTS, _MOST_OTHER_FAILING_TESTS = 60, 8
_MOST_PASSING_EDITS = 20
_MARGIN = 2.5
"""Once an edit has passed, those that cost this much more are not tried."""


class Observed(BaseModel):
    """One test on the code as it is."""

    test: str
    status: str
    lines: list[frozenset[int]]
    """The rows that it ran of each unit."""
    limit: float
    """The seconds of computing after which it counts as hanging."""


class _Tried(BaseModel):
    edit: int
    passes: bool = False
    mended: int = 0
    ran: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Passing:
    """An edit with which the failing tests pass, and the others still do."""

    edit: Edit
    mended: int
    """How many failing tests it mends besides those that it must."""
    ran: frozenset[int]
    """The rows of its text that the tests ran."""


class Trials:
    def __init__(
        self, units: Sequence[Unit], failure: Failure, sandbox: Sandbox, context: RunContext
    ) -> None:
        self.units, self._failure, self._sandbox, self._context = units, failure, sandbox, context
        self._files = list(dict.fromkeys(test.path for test in failure.tests))
        self.failing: list[Observed] = []
        self.passing: list[Observed] = []
        self.also_failing: list[Observed] = []
        """Tests that were not named, which may well fail for the same reason."""
        self.count = 0
        """How many edits have been tried."""

    async def survey(self) -> None:
        """Sort the nearby tests. `failing` stays empty unless the failure shows in a fork."""
        root = self._context.project.root
        related = await asyncio.to_thread(self._related_files)
        self._files += [path for path in related if path not in self._files][:_MOST_RELATED_FILES]
        first = [test.name.rpartition("::")[2] or test.path.stem for test in self._failure.tests]
        rows = await self._run({"first": first}, _SURVEY_SECONDS)
        seen = [own for own in _read(rows, Observed) if len(own.lines) == len(self.units)]
        report = Report(0, False, {own.test: Result("failed") for own in seen})
        named = {id_ for test in self._failure.tests for id_ in results_of(test, report, root)}
        for own in sorted(seen, key=lambda own: own.limit):
            if own.status == "passed":
                self.passing.append(own)
            elif own.status != "skipped":
                (self.failing if own.test in named else self.also_failing).append(own)

    async def passing_among(self, edits: Sequence[Edit], seconds: float) -> list[Passing]:
        """Those of `edits` that pass. They are tried by their cost, for at most `seconds`."""
        if not edits:
            return []
        edits = sorted(edits, key=lambda edit: edit.cost)
        limits = {own.test: own.limit for own in self.passing}
        # A test that fails early may take longer once it passes.
        usual = median(limits.values()) if limits else 0
        limits |= {own.test: max(own.limit, usual) for own in (*self.failing, *self.also_failing)}
        orders = {
            "edits": [
                (self.units.index(edit.unit), edit.start, edit.stop, edit.new, edit.cost)
                for edit in edits
            ],
            "failing": [own.test for own in self.failing],
            "limits": limits,
            "margin": _MARGIN,
            "most_passing": _MOST_PASSING_EDITS,
            "trying_seconds": seconds,
        }
        tried = _read(await self._run(orders, seconds + _SECONDS_TO_START), _Tried)
        self.count += len(tried)
        return [
            Passing(edits[own.edit].without_needless_parentheses(), own.mended, own.ran)
            for own in tried
            if own.passes and 0 <= own.edit < len(edits)
        ]

    def _related_files(self) -> list[Path]:
        names: dict[Path, frozenset[str]] = {}
        for unit in self.units:
            own = {unit.name, unit.owner.name if unit.owner else ""} - {""}
            names[unit.document.path] = names.get(unit.document.path, frozenset()) | own
        root, overlay = self._context.project.root, self._context.snapshot.overlay
        return [file.path for file in find_related(root, names, overlay)]

    def _about(self, number: int, unit: Unit, stage: Stage) -> dict[str, Any]:
        def running_it(tests: list[Observed]) -> list[str]:
            return [own.test for own in tests if own.lines[number] or not unit.name]

        return {
            "path": staged_name(stage, unit.document.path),
            "start": unit.span.start,
            "text": unit.text,
            "name": unit.name,
            "owner": unit.owner.name if unit.owner else "",
            "must_pass": [
                *(own.test for own in self.failing),
                *running_it(self.passing)[:_MOST_PASSING_TESTS],
            ],
            "may_pass": running_it(self.also_failing)[:_MOST_OTHER_FAILING_TESTS],
        }

    async def _run(self, more: dict[str, Any], seconds: float) -> list[Any]:
        root = self._context.project.root

        def orders(stage: Stage) -> dict[str, Any]:
            files = [
                {"path": staged_name(stage, path), "module": module_name(path, root), "only": []}
                for path in self._files
            ]
            units = [self._about(number, unit, stage) for number, unit in enumerate(self.units)]
            return {"command": [], "files": files, "units": units, "seconds": seconds, **more}

        sources = [*self._failure.sources, *(unit.document.path for unit in self.units)]
        report = await run_probe(
            self._sandbox,
            self._context.snapshot.overlay,
            "trials",
            orders,
            watched={},
            import_from=import_folders([*sources, *self._files], root),
            seconds=seconds + _SECONDS_TO_REPORT,
        )
        return report.calls


def _read(rows: list[Any], schema: type[Row]) -> list[Row]:
    """The rows that fit. Others say that time ran out, or were written by a test."""
    found = []
    for row in rows:
        with contextlib.suppress(ValidationError):
            found.append(schema.model_validate(row))
    return found
