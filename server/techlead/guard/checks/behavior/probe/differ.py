"""Comparing two versions of a module: what they declare, and what they do on made-up inputs."""

from __future__ import annotations

import contextlib
from typing import Any

from .budget import Budget
from .declarations import compare_declarations
from .goals import Goal, instrument
from .guess import UnsettledError
from .search import Search
from .subject import Subject
from .suggested import Suggestions
from .survey import Survey
from .version import Version, other_text

_INPUTS = 800
_SHARE_OF_A_CALLER = 0.2


def goals_of(orders: dict[str, Any]) -> list[list[Goal]]:
    """Those of the old version, and those of the new."""
    file = orders["file"]
    return [
        instrument(texts[file], other_text(orders, index), file)[1]
        for index, texts in enumerate(orders["versions"])
    ]


def add_goals(orders: dict[str, Any], report: dict[str, Any]) -> None:
    """Every stage reports them, so that none passes for lack of another's report."""
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        report["goals"] = [[goal._asdict() for goal in side] for side in goals_of(orders)]
        orders["goals"] = [[goal["mark"] for goal in side] for side in report["goals"]]


def compare(orders: dict[str, Any], old: Version, new: Version) -> dict[str, Any]:
    report: dict[str, Any] = {"functions": [], "found": None, "doubtful": []}
    add_goals(orders, report)
    if old.loaded():
        why = f"the old code cannot be imported: {old.loaded()['failure']}"
        return {**report, "unloaded": why, "error": old.loaded().get("error", "")}
    if new.loaded().get("displaced"):
        return {"unloaded": f"the new code cannot be imported: {new.loaded()['failure']}"}
    if new.loaded():
        text = f"{orders['module']} could be imported, and now cannot: {new.loaded()['failure']}"
        test = f"def test_it_can_be_imported():\n    __import__({orders['module']!r})\n"
        test = test if new.loaded().get("line") else ""
        row = {"call": f"import {orders['module']}", "before": "works", "is_crash": True}
        row.update(after=f"raises {new.loaded()['failure']}", lines=[new.loaded().get("line", 0)])
        return (
            {"rows": [row]} if orders["surveys"] else {"found": {**row, "text": text, "test": test}}
        )
    declared = compare_declarations(orders, old, new)
    report.update(declared=declared.compared, doubtful=declared.doubtful)
    report["found"] = _search_each(orders, old, new, report) or declared.found
    if orders["surveys"]:
        rows = [*orders["rows"], *filter(None, [declared.found]), *declared.doubtful]
        report.update(rows=rows, found=None, doubtful=[])
    return report


def _search_each(
    orders: dict[str, Any], old: Version, new: Version, report: dict[str, Any]
) -> dict[str, Any] | None:
    names, changed = orders["targets"], orders["changed"]
    shares = [1 if name in changed or not changed else _SHARE_OF_A_CALLER for name in names]
    scale = max(max(sum(shares), 1) ** -0.7, 0.1)
    whole = Budget(orders["seconds"])
    report.update(is_cut_short=False, is_late=False)
    for index, name in enumerate(names):
        left = whole.left
        summary: dict[str, Any] = {"name": name, "why": "there was no time left"}
        found = None
        report["is_cut_short"] |= left <= 0
        try:
            if left > 0:
                subject = _subject(orders, name, (old, new), is_a_caller=shares[index] < 1)
                search = (Survey if orders["surveys"] else Search)(orders, subject, old, new)
                budget = Budget(left * max(shares[index] / sum(shares[index:]), 0.2))
                if subject.is_usable:
                    found = search.run(int(_INPUTS * scale * shares[index]), budget)
                summary = search.summary()
                report["is_cut_short"] |= search.is_cut_short or whole.is_spent
                report["is_late"] |= search.is_cut_short and budget.is_late and name in changed
                report["doubtful"] += filter(None, [search.doubtful])
        except UnsettledError:
            summary["why"], report["is_cut_short"] = "its types take too long to guess", True
        except Exception as error:
            # A fault in the probe costs this function alone.
            summary["why"] = f"the comparison failed with {type(error).__name__}: {error}"[:200]
            summary["has_crashed"] = True
        report["functions"].append(summary)
        if found:
            return found
    return None


def _subject(
    orders: dict[str, Any], name: str, versions: tuple[Version, Version], *, is_a_caller: bool
) -> Any:
    if name == Suggestions.name:
        return Suggestions(orders, name, versions)
    # A caller with a dozen untyped parameters could cost more than all the rest.
    budget = Budget(orders["patience"]) if is_a_caller else None
    return Subject(orders, name, versions, budget, orders["seconds"])
