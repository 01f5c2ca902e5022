"""The arithmetic of the checks' speed table, and the code that its benchmark changes."""

from pathlib import Path

import pytest

from benchmarks.regressions.cases import cases
from benchmarks.regressions.larger import with_imports_renamed
from benchmarks.regressions.report import report
from benchmarks.regressions.timing import add_harmless_statement
from benchmarks.regressions.timing_report import report_timings

CASES = cases("held-out")[:4]


def checked(seconds: float, status: str = "failed", detail: str = "") -> dict:
    return {"seconds": seconds, "checks": {"behavior": {"status": status, "detail": detail}}}


def test_the_table_has_ratios_of_medians_and_medians_of_ratios_to_the_suite() -> None:
    names = ("old_first", "first", "same", "old_another", "another", "larger")
    seconds = [(12, 2, 1, 16, 2, 5), (30, 4, 2, 24, 4), (9, 20, 3, 8, 9), (99, 99, 99, 99, 99)]
    lines = [
        {"project": project, "kind": "regression", "megabytes": megabytes}
        | {"timed": dict(zip(names, map(checked, times), strict=False))}
        for project, megabytes, times in zip("aabb", (900, 100, 200, 0), seconds, strict=True)
    ]
    lines[2]["timed"]["first"] = checked(20, "passed", "The search ran out of time.")
    lines[3]["timed"]["same"]["checks"] = {}
    results = {case.id: line for case, line in zip(CASES, lines, strict=True)}
    results |= {"a": {"seconds": 2, "ran": True}, "b": {"seconds": 40, "ran": True}}

    table, notes = report_timings("held-out", results).split("\n\n")

    assert [row.split(" | ", 1)[1].rstrip(" |") for row in table.splitlines()[2:]] == [
        "3 | 4.00 s | 3c7b14c: 12.00 s | 3.0 times faster | 3 times faster | yes"
        " | 1.00, beside 6.00",
        "3 | 2.00 s | 3c7b14c: 16.00 s | 8.0 times faster | 8 times faster | yes"
        " | 0.50, beside 8.00",
        "3 | 4.00 s | 3c7b14c: 16.00 s | 4.0 times faster | 8 times faster | **no**"
        " | 1.00, beside 8.00",
        "3 | 1 (33%) | 3c7b14c: 0 (0%) |  | under 5% | **no**",
        "3 | 2 | 3c7b14c: 3 |  | no worse | **no**",
        "1 | 5.00 s | at the usual size: 2.00 s | 2.50 | at most 2 | **no** | 2.50, beside 1.00",
    ]
    assert "median of 150 MB" in notes
    assert "gave no result: 1." in notes
    assert "did not all end alike: 1." in notes


def test_the_report_of_a_run_has_the_median_time_and_the_time_limits() -> None:
    found = [checked(1), checked(2), checked(4), checked(60, detail="It did not finish in 60 s.")]
    results = {c.id: one | {"kind": c.kind} for c, one in zip(CASES, found, strict=True)}
    assert "The median check took 3.0 s, and 1 (25%) met a time limit." in report(results)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import attr", "import attr_1 as attr"),
        ("import attr.filters as f", "import attr_1.filters as f"),
        ("import attr.filters", "import attr_1.filters, attr_1 as attr"),
        ("from attr._make import attr", "from attr_1._make import attr"),
        ("from tests.types import X", "from tests.one.types import X"),
        ("import attrs", "import attrs"),
    ],
)
def test_a_copy_imports_the_copied_package(before: str, after: str) -> None:
    assert with_imports_renamed(before, {"attr": "attr_1", "tests": "tests.one"}) == after


@pytest.mark.parametrize(
    "code",
    [
        b'def f():\r\n\t"""Two\r\n\tlines."""\r\n\tassert True\r\n\treturn 1\r\n',
        b"def f():\n    assert True\n    @wraps\n    def g(): ...\n",
    ],
)
def test_the_harmless_statement_opens_the_body(code: bytes, tmp_path: Path) -> None:
    lines = code.splitlines(keepends=True)
    (path := tmp_path / "a.py").write_bytes(b"".join(x for x in lines if b"assert" not in x))
    add_harmless_statement(path, "f")
    assert path.read_bytes() == code
