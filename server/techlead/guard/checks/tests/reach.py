"""Which changed statements the tests have to reach, and which of them they did."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.statements import ChangedStatement
from techlead.guard.checks.tests.running import Report
from techlead.guard.coverage import statements_to_run


def statements_to_reach(file: FileAnalysis) -> list[ChangedStatement]:
    """The statements to run, or if the change is only cosmetic, the edits that a test can reach."""
    return statements_to_run(file) or [edit for edit in file.statements if edit.witnesses]


def lines_to_watch(statements: Iterable[ChangedStatement]) -> list[int]:
    return sorted({line for statement in statements for line in statement.witnesses})


def reached_by(
    reports: Iterable[Report], statements: Mapping[Path, Sequence[ChangedStatement]]
) -> dict[Path, list[bool]]:
    """For each statement, whether a passing test ran it."""
    ran: dict[Path, set[int]] = {}
    for report in reports:
        passing = {test for test, result in report.results.items() if result.is_pass}
        loading = {test for test, result in report.results.items() if result.status == "imported"}
        # What ran while loading counts for the tests that it was loaded for.
        for test in (*passing, *loading, None) if passing else ():
            for path, line in report.lines.get(test, ()):
                ran.setdefault(path, set()).add(line)
    return {
        path: [statement.was_run(ran.get(path, ())) for statement in own]
        for path, own in statements.items()
    }
