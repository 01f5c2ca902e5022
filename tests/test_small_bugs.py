"""The benchmark of Fix keeps half of a bug's tests from it, and scores it on all."""

import hashlib
import json

from benchmarks.small_bugs.cases import WrittenBug, bugs
from benchmarks.small_bugs.folders import bug_tests, laid_out
from benchmarks.small_bugs.report import table

DOUBLE = WrittenBug(
    id="doubling",
    function="double",
    slip="wrong token",
    code="def double(n):\n    return n * n\n",
    fix=["n * n", "n + n"],
    tests={
        "zero": "assert double(0) == 0",
        "one": "assert double(1) == 2",
        "two": "assert double(2) == 4",
        "three": "assert double(3) == 6",
        "elsewhere": "assert 1 + 1 == 2",
    },
)


def test_the_halves_are_dealt_by_a_hash_of_the_name():
    for source in ("real", "model-written"):
        tuning, held_out = (
            [bug.id for bug in bugs(split) if bug.source == source]
            for split in ("tuning", "held-out")
        )
        ordered = sorted({*tuning, *held_out}, key=lambda n: hashlib.sha256(n.encode()).digest())
        assert tuning == ordered[::2]
        assert held_out == ordered[1::2]


def test_a_fix_that_is_fitted_to_the_visible_tests_fails_a_hidden_one():
    tests = bug_tests(DOUBLE)
    with laid_out(DOUBLE) as folder:
        folder.keep_tests(tests.visible)
        shown = (folder.root / "tests" / "test_doubling.py").read_text()
        folder.write("def double(n):\n    return 2 if n == 1 else n * n\n")
        failed = folder.not_passing(tests.all)

    assert [name for name in DOUBLE.tests if f"test_{name}" in shown] == ["zero", "one"]
    assert failed == ["tests/test_doubling.py::test_three"]


def test_the_table_counts_the_latest_result_of_each_bug(tmp_path):
    keys = ("arm", "bug", "source", "offered", "right", "seconds")
    rows = [
        ("today", "a", "real", False, False, 500),
        ("today", "a", "real", True, True, 10),
        ("today", "b", "model-written", True, False, 20),
        ("today", "c", "model-written", False, False, 60),
        ("3c7b14c", "a", "real", False, False, 7),
    ]
    shared = {"model": "m", "split": "tuning"}
    lines = (json.dumps(dict(zip(keys, row, strict=True)) | shared) for row in rows)
    (results := tmp_path / "results.jsonl").write_text("\n".join(lines))

    assert table(results).splitlines()[2:] == [
        "| tuning | `m` | 3c7b14c | 0 of 1 | 0 of 1 | 0 of 0 | 0 | 0 | 7 | 7 |",
        "| tuning | `m` | today | 1 of 3 | 1 of 1 | 0 of 2 | 2 | 1 (50%) | 90 | 20 |",
    ]
