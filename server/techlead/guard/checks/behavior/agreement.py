"""Which of several candidate changes do the same, and an input that tells them apart."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from techlead.guard.checks.behavior.knowledge import gather
from techlead.guard.checks.behavior.launch import NotRunError, run_probe, shared_variables
from techlead.guard.checks.behavior.source import is_private
from techlead.guard.checks.behavior.targets import find_targets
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


def _orders(candidates: Sequence[Submission]) -> dict[str, Any] | None:
    found = []
    for each in candidates:
        # What does not parse is left to fail at its import, in a group of its own.
        for before in (each.change.before.text, ""):
            try:
                found.append(find_targets(before, each.change.after))
                break
            except (SyntaxError, ValueError, RecursionError):
                continue
    sources = [each.new for each in found]
    affected = dict.fromkeys(name for each in found for name in (*each.names, *each.left_out))
    shared = [
        name for name in affected if all(name in e.functions or name in e.classes for e in sources)
    ]
    # Candidates are free to divide the work among their private helpers as they like.
    names = ([name for name in shared if not is_private(name)] or shared)[:_MOST_FUNCTIONS]
    if not names:
        return None
    texts = [candidates[0].change.before.text, *(each.change.after for each in candidates)]
    return {
        "job": "group",
        "targets": names,
        "known": gather(candidates[0], names, [*sources, found[0].old], texts),
        "reworked": sorted({name for each in sources for name in each.classes}),
        "variables": shared_variables(sources),
    }
