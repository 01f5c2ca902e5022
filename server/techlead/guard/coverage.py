"""How much of a change was run, over all checks together."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from techlead.core.evidence import CheckResult, Evidence, StatementKey
from techlead.core.wording import counted
from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.statements import ChangedStatement
from techlead.guard.submission import Submission

_PLACES_NAMED = 4


def keys_of(path: Path, statements: Iterable[ChangedStatement]) -> frozenset[StatementKey]:
    return frozenset((path, statement.lines, statement.is_removed) for statement in statements)


def with_coverage(checks: Sequence[CheckResult], submission: Submission) -> Evidence:
    """The evidence of `checks`, of which none failed. It may parse files, so use a thread."""
    files = submission.analysis.files
    ran = frozenset[StatementKey]().union(*(check.ran for check in checks))
    # What a deleted file did cannot be run any more: the tests of what is left must show it.
    kept = [file for file in files if not file.change.deletes] or files
    to_run = [(file.path, statement) for file in kept for statement in statements_to_run(file)]
    missed = [(path, found.line) for path, found in to_run if not keys_of(path, [found]) <= ran]
    evidence = Evidence(tuple(checks), coverage="full")
    if not to_run:
        return replace(evidence, coverage_detail="it changes no code, so there was nothing to run.")
    if not missed:
        if gap := next((check.gap for check in checks if check.gap), ""):
            detail = f"every changed statement ran, but {gap}. Add a test for that."
            return replace(evidence, coverage="partial", coverage_detail=detail)
        if evidence.diff.rows and not any(check.tally.passed and check.ran for check in checks):
            detail = "old and new were compared, but no test says that the new behavior is right."
            return replace(evidence, coverage_detail=detail)
        return evidence
    # A new test would lack the same grant, so that comes first.
    by_urgency = sorted(checks, key=lambda check: check.grant is None)
    remedy = next((check.remedy for check in by_urgency if check.remedy), "")
    places = _places(missed, submission)
    if len(missed) == len(to_run):
        detail = f"no passing test or comparison ran {places}. {remedy}"
        return replace(evidence, coverage="none", coverage_detail=detail.strip())
    share = f"{len(missed)} of {counted(len(to_run), 'changed statement')}"
    detail = f"no passing test or comparison ran {share}, at {places}. {remedy}"
    return replace(evidence, coverage="partial", coverage_detail=detail.strip())


def statements_to_run(file: FileAnalysis) -> list[ChangedStatement]:
    """The changed code. An import counts only by itself, since running its users shows it works."""
    code = [statement for statement in file.statements if statement.kind == "code"]
    return code or [statement for statement in file.statements if statement.kind != "cosmetic"]


def _places(missed: Sequence[tuple[Path, int]], submission: Submission) -> str:
    """Such as "shop.py:3-5, shop.py:9"."""
    places = []
    in_order = enumerate(sorted(set(missed)))
    for (path, _), run in groupby(in_order, lambda item: (item[1][0], item[1][1] - item[0])):
        first, *rest = (line for _, (_, line) in run)
        lines = f"{first}-{rest[-1]}" if rest else str(first)
        places.append(f"{submission.project.name_of(path)}:{lines}")
    more = f" and {len(places) - _PLACES_NAMED} more" if len(places) > _PLACES_NAMED else ""
    return ", ".join(places[:_PLACES_NAMED]) + more
