"""Which of several candidate changes do the same, and an input that tells them apart."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.source import PARSE_ERRORS
from techlead.guard.analysis.symbols import is_private
from techlead.guard.checks.behavior.knowledge import gather
from techlead.guard.checks.behavior.launch import NotRunError, run_probe, shared_variables
from techlead.guard.checks.behavior.plan import Plan, plan_comparison
from techlead.guard.submission import Submission

_MOST_FUNCTIONS = 6


@dataclass(frozen=True)
class Split:
    call: str
    results: tuple[str, ...]
    """What each candidate did, such as "returns 3" or "raises KeyError"."""


@dataclass(frozen=True)
class Agreement:
    groups: tuple[tuple[int, ...], ...]
    """The indexes of candidates that did the same on every input, the largest group first."""
    inputs: int
    split: Split | None


class _Report(BaseModel):
    groups: list[tuple[int, ...]]
    inputs: int = 0
    split: Split | None = None


async def find_agreement(candidates: Sequence[Submission]) -> Agreement | None:
    """For changes to the same text, which only serves as a source of inputs. None if not run."""
    orders = await asyncio.to_thread(_orders, candidates)
    if orders is None:
        return None
    versions = [each.new_files for each in candidates]
    try:
        report, _ = await run_probe(candidates[0], versions, orders, _Report)
    except NotRunError:
        return None
    if sorted(index for group in report.groups for index in group) != list(range(len(candidates))):
        return None
    if report.split and len(report.split.results) != len(candidates):
        return None
    groups = sorted(report.groups, key=lambda group: (-len(group), group))
    return Agreement(tuple(groups), report.inputs, report.split)


def _plan(candidate: Submission) -> Plan | None:
    """The candidate's plan. If it does not parse it has none, and fails at its import."""
    change = candidate.change
    with contextlib.suppress(*PARSE_ERRORS):
        return plan_comparison(candidate.analysis.of(change))
    # It may be the old text that does not parse.
    as_new_file = replace(change, before=replace(change.before, text=""))
    with contextlib.suppress(*PARSE_ERRORS):
        return plan_comparison(FileAnalysis(as_new_file))
    return None


def _orders(candidates: Sequence[Submission]) -> dict[str, Any] | None:
    plans = [plan for candidate in candidates if (plan := _plan(candidate))]
    tables = [each.new for each in plans]
    affected = dict.fromkeys(name for each in plans for name in (*each.names, *each.left_out))
    shared = [
        name for name in affected if all(name in e.functions or name in e.classes for e in tables)
    ]
    # Candidates are free to divide the work among their private helpers as they like.
    names = ([name for name in shared if not is_private(name)] or shared)[:_MOST_FUNCTIONS]
    if not names:
        return None
    texts = [candidates[0].change.before.text, *(each.change.after for each in candidates)]
    return {
        "job": "group",
        "targets": names,
        "known": gather(candidates[0], names, [*tables, plans[0].old], texts),
        "reworked": sorted({name for each in tables for name in each.classes}),
        "variables": shared_variables(tables),
    }
