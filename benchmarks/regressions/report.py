"""The table of what the behavior check said."""

from collections import Counter
from statistics import median

from benchmarks.regressions.cases import SPLITS, cases
from benchmarks.regressions.running import Result, met_a_time_limit, outcome, refused_by

_ROWS = {
    "regressions (failed is caught)": ("regression",),
    "harmless changes (failed is refused)": ("refactoring", "rewrite"),
    "of those, real refactorings": ("refactoring",),
}
_OUTCOMES = ("failed", "warned", "passed", "skipped", "crashed")


def report(results: dict[str, Result]) -> str:
    """A Markdown table for each split that has results."""
    tables = [_table(split, results) for split in SPLITS]
    return "\n\n".join(filter(None, tables)) or "There are no results yet."


def _table(split: str, results: dict[str, Result]) -> str:
    ids = [case.id for case in cases(split)]
    found = [results[key] for key in ids if key in results]
    if not found:
        return ""
    rows = [[split, "cases", *_OUTCOMES, "left out"], ["---"] * (len(_OUTCOMES) + 3)]
    for heading, kinds in _ROWS.items():
        counts = Counter(outcome(result) for result in found if result["kind"] in kinds)
        total = sum(counts[name] for name in _OUTCOMES)
        shares = [_share(counts[name], total) for name in _OUTCOMES]
        rows.append([heading, str(total), *shares, str(counts["left out"])])
    notes = [f"{len(found)} of {len(ids)} cases were run."]
    seconds = median(result["seconds"] for result in found)
    limited = _share(sum(map(met_a_time_limit, found)), len(found))
    notes.append(f"The median check took {seconds:.1f} s, and {limited} met a time limit.")
    if refusals := Counter(filter(None, map(refused_by, found))):
        listed = ", ".join(f"{name} {count}" for name, count in refusals.most_common())
        notes.append(f"Left out, because another check refused them: {listed}.")
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", " ".join(notes)])


def _share(count: int, total: int) -> str:
    return f"{count} ({count / total:.0%})" if count else "0"


def report_fixes(split: str, results: dict[str, Result]) -> str:
    """How often the maintainers' fixes in `split` got a row that shows a difference."""
    ids = [case.id for case in cases(split) if not case.is_harmless]
    found = [results[key] for key in ids if key in results]
    kept = [result for result in found if outcome(result) != "left out"]
    shown = [len(result["differences"]) for result in kept if _has_a_row(result)]
    lines = [
        f"{len(found)} of {len(ids)} {split} fixes were run.",
        f"Left out, because another check refused them: {len(found) - len(kept)}.",
        f"Of the other {len(kept)}, {_share(len(shown), len(kept))} got a row with a difference.",
    ]
    if shown:
        lines.append(f"Those got a median of {median(shown):g} rows, and at most {max(shown)}.")
    if others := Counter(outcome(result) for result in kept if not _has_a_row(result)):
        listed = ", ".join(f"{name} {count}" for name, count in others.most_common())
        lines.append(f"With no such row: {listed}.")
    if kept:
        lines.append(f"The median check took {median(r['seconds'] for r in kept):.0f} s.")
    return "\n".join(lines)


def _has_a_row(result: Result) -> bool:
    """A row of new code has no old result, and shows no difference."""
    return any(row["before"] for row in result["differences"])
