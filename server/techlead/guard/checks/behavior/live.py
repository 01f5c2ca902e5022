"""Comparing old and new where the project's tests call them: which tests, and their run."""

import contextlib
from typing import Any

from pydantic import BaseModel, ValidationError

from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.checks.behavior.depth import Depth
from techlead.guard.checks.behavior.installing import PROBE, install_probe
from techlead.guard.checks.behavior.launch import closed_sandbox, placed_orders, unstaged
from techlead.guard.checks.behavior.plan import Plan
from techlead.guard.checks.behavior.report import Report
from techlead.guard.submission import Submission
from techlead.sandbox import Stage

Stop = tuple[str, int, str]
"""A function to stop at: its file, its first line and its name."""


class _Visit(BaseModel):
    """What one test did in one function, as the recorder saw it on the old code."""

    test: str
    path: str
    visited: str
    lines: frozenset[int]
    own: Stop
    stops: list[Stop]


async def compare_live(
    submission: Submission, plan: Plan, orders: dict[str, Any], depth: Depth
) -> Report:
    """The comparison at the tests' calls. It is empty unless the tests check saw some."""
    cache, file = submission.cache, submission.analysis.of(submission.change)
    visits = _visits(submission, plan)
    if cache.replay_tests is None or not visits:
        return Report()
    tests = _choose_tests(visits, file, depth.tests)
    chosen = [visit for visit in visits if visit.test in tests]
    stops = {stop for visit in chosen for stop in visit.stops}
    stops |= {visit.own for visit in chosen if _can_be_called(visit.visited, plan)}
    spans = [(min(visit.lines), max(visit.lines)) for visit in visits]
    stages = []

    def install(stage: Stage) -> dict[str, Any]:
        stages.append(stage)
        versions = (submission.old_files, submission.new_files)
        own = {
            "tests": tests,
            "stops": sorted(stops),
            "spans": sorted(set(spans)),
            "seconds": depth.live_seconds,
            "calls": depth.calls,
            "patience": depth.patience,
        }
        targets = orders | placed_orders(submission, versions, stage) | own
        folder = install_probe(stage)
        return {"path": str(folder), "module": f"{PROBE}.live.session", "targets": targets}

    report = Report(is_cut_short=any(visit.test not in tests for visit in visits))
    for row in await cache.replay_tests(
        await closed_sandbox(submission), submission, tests, install
    ):
        with contextlib.suppress(ValidationError):
            part = Report.model_validate(unstaged(row, stages[0]))
            report = report if report.found else report.followed_by(part)
    if report.is_late:
        stages[0].forget_run()  # It may get further when the machine is less busy.
    return report


def is_reached_by_tests(submission: Submission, plan: Plan) -> bool:
    return submission.cache.replay_tests is not None and bool(_visits(submission, plan))


def functions_to_watch(plan: Plan) -> list[str]:
    """The old functions through which the change acts: those edited, or with none their users."""
    edited = [name for name in plan.changed if name in plan.old.functions]
    others = {name.rpartition(".")[2] for name in plan.changed if name not in plan.old.functions}
    others |= {f".{name}" for name in others}
    return edited + [name for name in plan.old.functions if plan.old.mentions(name) & others]


def _can_be_called(name: str, plan: Plan) -> bool:
    return name in plan.names or name.removesuffix(".__init__") in plan.names


def _visits(submission: Submission, plan: Plan) -> list[_Visit]:
    file = submission.project.name_of(submission.change.before.path)
    watched, visits = functions_to_watch(plan), []
    for row in submission.cache.recorded_calls:
        with contextlib.suppress(ValidationError):
            visit = _Visit.model_validate(row)
            if visit.path.endswith(f"/{file}") and visit.visited in watched and visit.lines:
                visits.append(visit)
    return visits


def _choose_tests(visits: list[_Visit], file: FileAnalysis, most: int) -> list[str]:
    """Tests that between them reach most, above all of the changed lines, and are not all alike."""
    lines: dict[str, set[int]] = {}
    for visit in visits:
        lines.setdefault(visit.test, set()).update(visit.lines)
    near = {line for hunk in file.change.hunks for line in range(hunk.old.start, hunk.old.stop + 2)}
    chosen: list[str] = []

    def worth(test: str) -> tuple[int, ...]:
        news = lines[test].difference(*(lines[other] for other in chosen))
        twins = sum(other.partition("[")[0] == test.partition("[")[0] for other in chosen)
        alike = sum(lines[other] == lines[test] for other in chosen)
        return (
            len(news & near),
            len(news),
            bool(lines[test] & near),
            -twins - alike,
            len(lines[test]),
        )

    while len(chosen) < min(len(lines), most):
        chosen.append(max((test for test in lines if test not in chosen), key=worth))
    return chosen
