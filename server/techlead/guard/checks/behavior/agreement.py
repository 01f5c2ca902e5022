"""Which of several candidate changes do the same, and an input that tells them apart."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from techlead.core.cells import is_notebook
from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.source import PARSE_ERRORS
from techlead.guard.analysis.symbols import is_private
from techlead.guard.checks.behavior.knowledge import input_hints
from techlead.guard.checks.behavior.launch import NotRunError, run_probe
from techlead.guard.checks.behavior.notebooks import plan_for_cells
from techlead.guard.checks.behavior.orders import about_the_code
from techlead.guard.checks.behavior.plan import Plan, plan_comparison
from techlead.guard.submission import Submission

_MOST_FUNCTIONS = 6


@dataclass(frozen=True)
class Split:
    """A call on which the candidates differ."""

    call: str
    results: tuple[str, ...]
    """What each candidate did, such as "returns 3" or "raises KeyError"."""


@dataclass(frozen=True)
class Agreement:
    """The candidates, grouped by what they did."""

    groups: tuple[tuple[int, ...], ...]
    """The indexes of candidates that did the same on every input, the largest group first."""
    inputs: int
    split: Split | None
    further: tuple[Split, ...] = ()
    """Calls that tell apart groups which do the same on `split`."""


class _Report(BaseModel):
    groups: list[tuple[int, ...]]
    inputs: int = 0
    splits: list[Split] = []


async def find_agreement(
    candidates: Sequence[Submission], most_splits: int = 1
) -> Agreement | None:
    """Group the candidates by what they do, or None if they cannot be run.

    They are changes to the same text, which only serves as a source of inputs.
    """
    orders = await asyncio.to_thread(_orders, candidates)
    if orders is None:
        return None
    orders["most_splits"] = most_splits
    versions = [candidate.new_files for candidate in candidates]
    try:
        report, _ = await run_probe(candidates[0], versions, orders, _Report)
    except NotRunError:
        return None
    if sorted(index for group in report.groups for index in group) != list(range(len(candidates))):
        return None
    if any(len(split.results) != len(candidates) for split in report.splits):
        return None
    groups = sorted(report.groups, key=lambda group: (-len(group), group))
    first = next(iter(report.splits), None)
    return Agreement(tuple(groups), report.inputs, first, tuple(report.splits[1:]))


def _plan(candidate: Submission) -> Plan | None:
    """The candidate's plan. If it does not parse it has none, and fails at its import."""
    change = candidate.change
    with contextlib.suppress(*PARSE_ERRORS):
        file = candidate.analysis.of(change)
        plan = plan_comparison(file)
        return plan_for_cells(plan, file) if is_notebook(file.path) else plan
    # It may be the old text that does not parse.
    as_new_file = replace(change, before=replace(change.before, text=""))
    with contextlib.suppress(*PARSE_ERRORS):
        return plan_comparison(FileAnalysis(as_new_file))
    return None


def _orders(candidates: Sequence[Submission]) -> dict[str, Any] | None:
    plans = [plan for candidate in candidates if (plan := _plan(candidate))]
    tables = [plan.new for plan in plans]
    affected = dict.fromkeys(name for plan in plans for name in (*plan.names, *plan.left_out))
    shared = [
        name
        for name in affected
        if all(name in symbols.functions or name in symbols.classes for symbols in tables)
    ]
    # Candidates are free to divide the work among their private helpers as they like.
    names = ([name for name in shared if not is_private(name)] or shared)[:_MOST_FUNCTIONS]
    if not names:
        return None
    texts = [
        candidates[0].change.before.text,
        *(candidate.change.after for candidate in candidates),
    ]
    return {
        **about_the_code(names, tables),
        "job": "group",
        "targets": names,
        "known": input_hints(candidates[0], names, [*tables, plans[0].old], texts),
        "reworked": sorted({name for symbols in tables for name in symbols.classes}),
    }
