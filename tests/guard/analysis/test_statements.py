"""A change's statements, and the lines that show that they ran."""

import tomllib
from pathlib import Path

import pytest

from techlead.guard.analysis.change import FileAnalysis
from tests.support.diffs import change_from

CASES = tomllib.loads(Path(__file__).with_name("statements.toml").read_text(encoding="utf-8"))
DEFAULTS = {"kind": "code", "in_function": True, "old_witnesses": None}


def as_data(statement):
    return {
        "lines": list(statement.lines),
        "kind": statement.kind,
        "in_function": statement.in_function,
        "witnesses": sorted(statement.witnesses),
        "old_witnesses": sorted(statement.old_witnesses) if statement.is_removed else None,
    }


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(case):
    statements = FileAnalysis(change_from(case["diff"])).statements
    assert list(map(as_data, statements)) == [DEFAULTS | row for row in case["statements"]]


def test_a_written_statement_is_judged_by_the_new_code_alone():
    [statement] = FileAnalysis(change_from(CASES["an-edited-statement"]["diff"])).statements
    assert statement.was_run({2}, old_lines=set())
    assert not statement.was_run({1}, old_lines={2})


def test_a_removed_statement_is_judged_by_the_old_code_if_that_was_traced():
    [statement] = FileAnalysis(change_from(CASES["commenting-out-removes"]["diff"])).statements
    assert statement.was_run({3})
    assert not statement.was_run({3}, old_lines={3})
    assert statement.was_run(set(), old_lines={2})


def test_a_statement_removed_from_the_end_points_at_a_line_that_exists():
    diff = CASES["or-by-one-before-that-goes-on"]["diff"]
    assert [statement.line for statement in FileAnalysis(change_from(diff)).statements] == [2]
