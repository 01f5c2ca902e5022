"""A change's definitions and their users, and that they are worked out once."""

import ast
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from techlead.core.actions import ACTIONS
from techlead.core.project import Project, ProjectSettings
from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.source import parse
from techlead.guard.intent import settle_intent
from techlead.guard.submission import Submission
from tests.support.contexts import run_context
from tests.support.diffs import change_from

CASES = tomllib.loads(Path(__file__).with_name("definitions.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(case):
    file = FileAnalysis(change_from(case["diff"]))
    assert [found.name for found in file.definitions if not found.is_cosmetic] == case["changed"]
    assert [found.name for found in file.definitions if found.is_cosmetic] == case.get(
        "cosmetic", []
    )
    assert sorted(file.targets) == case["targets"]
    assert file.affected == case["affected"]
    assert sorted(file.entry_names) == case["entry_names"]


def test_copies_of_a_submission_share_the_analysis_of_each_file(tmp_path):
    first, second = (change_from(f"-{name} = 1\n+{name} = 2", tmp_path / name) for name in "ab")
    context = run_context(Project(tmp_path, ProjectSettings()))
    submission = Submission(first, settle_intent(ACTIONS["edit"]), context, others=(second,))
    swapped = replace(submission, change=second, others=(first,))
    assert swapped.analysis.of(second) is submission.analysis.of(second)
    assert [file.path.name for file in swapped.analysis.files] == ["b", "a"]

    another = replace(submission, change=replace(first, after="c = 1\n"))
    assert [found.name for found in another.analysis.files[0].definitions] == ["a", "c"]


def test_a_changed_file_is_not_parsed_again_however_many_others_are():
    file = FileAnalysis(change_from("-x = 1\n+x = 2"))
    tree = file.new.tree
    for number in range(100):
        parse(f"y = {number}\n")
    assert parse("x = 2\n").tree is tree


def test_the_shared_tree_keeps_its_docstrings():
    file = FileAnalysis(change_from(CASES["a-docstring"]["diff"]))
    assert file.is_cosmetic
    assert ast.get_docstring(file.new.tree.body[0]) == "Doc."


def test_with_nothing_changed_the_selection_stands_for_the_change():
    file = FileAnalysis(change_from(" def f():\n     return 1"))
    assert file.targets == {"f"}
    assert {statement.kind for statement in file.statements} == {"cosmetic"}
