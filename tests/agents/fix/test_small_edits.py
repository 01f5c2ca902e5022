"""The edits that the search makes with no model, and which of those that pass it keeps."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from techlead.agents.fix.search.choosing import plausible
from techlead.agents.fix.search.edits import Edit
from techlead.agents.fix.search.lines import rank_sites
from techlead.agents.fix.search.small_edits import small_edits
from techlead.agents.fix.search.trials import Observed, Passing
from techlead.agents.fix.search.units import find_units
from techlead.core.document import Document, Span

RIGHT = """\
class Tally:
    def mean(self, rows, limit, seen=None):
        if seen is None:
            seen = []
        total = 0
        for index in range(len(rows) + 1):
            if rows and rows[index] <= limit:
                total += max(rows[index], self.low)
                break
            seen.append("é" + self.name.strip())
        seen = sorted(seen)
        self.forget(rows)
        return divmod(total, limit), (total + limit) / 2

    def reset(self, rows):
        self.forget(rows)
"""
EVERY_ROW = frozenset(range(12))


def surveyed(text, failing=EVERY_ROW, passing=()):
    units = find_units([(Document(Path("/app.py"), text), Span(0, 3))])

    def seen(rows):
        return Observed(test="", status="", lines=[rows], limit=1)

    tests = {"failing": [seen(failing)], "passing": [*map(seen, passing)], "also_failing": []}
    return SimpleNamespace(units=units, **tests)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("<= limit", "< limit"),
        ("len(rows) + 1", "len(rows)"),
        ("max(", "min("),
        ("self.name.strip()", "self.name"),
        ("divmod(total, limit)", "divmod(limit, total)"),
        ("divmod(total,", "divmod(index,"),
        ("(total + limit) / 2", "total + limit / 2"),
        ("total +=", "total ="),
        ("total = 0", "total = 1"),
        ("        self.forget(rows)\n        return", "        return"),
        ("rows and rows[", "rows["),
        ("seen = sorted", "sorted"),
        ("                break\n", ""),
        ("        seen = sorted", "            seen = sorted"),
        ("seen=None):\n        if seen is None:\n            seen = []\n", "seen=[]):\n"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_slip_is_undone_to_the_byte(right, wrong, newline):
    trials = surveyed(RIGHT.replace(right, wrong).replace("\n", newline))
    wanted = "".join(RIGHT.partition("\n")[2].partition("\n\n")[0].split())
    ignored = str.maketrans("", "", "()")
    alike = (
        edit.without_needless_parentheses().change.after
        for edit in small_edits(rank_sites(trials, None))
        if "".join(edit.text.split()).translate(ignored) == wanted.translate(ignored)
    )
    assert RIGHT.replace("\n", newline) in alike


def test_a_line_that_only_failing_tests_run_comes_first_and_one_they_do_not_run_is_left():
    trials = surveyed(RIGHT, failing={3, 4, 5, 6, 10}, passing=[{3, 4, 5, 8, 10}])
    lines = [site.node.lineno for site in rank_sites(trials, None)]
    assert lines == [2, 8, 5, 6, 7, 12]
    assert [site.node.lineno for site in rank_sites(trials, Span(5, 7))] == [6, 7]


@pytest.mark.parametrize(
    ("old", "new", "ran", "is_kept"),
    [
        ("<= limit", "< limit", EVERY_ROW, True),
        ("<= limit", "== 417", EVERY_ROW, False),
        ("sorted(seen)", "seen", EVERY_ROW, False),
        ("<= limit", "< -limit", EVERY_ROW - {6, 7}, False),
        ("return", "yield", frozenset(), False),
    ],
    ids=["sound", "singles out", "does nothing", "cuts lines off", "never runs"],
)
def test_an_edit_that_only_gets_round_the_tests_is_dropped(old, new, ran, is_kept):
    trials = surveyed(RIGHT, passing=[EVERY_ROW])
    [unit] = trials.units
    start = unit.text.index(old)
    passing = Passing(Edit(unit, start, start + len(old), new, 3.5), 0, ran)
    assert bool(plausible([passing], trials, "assert mean([417])")) == is_kept


def test_an_edit_that_would_lose_a_comment_is_known():
    [unit] = surveyed(RIGHT.replace("total = 0", "total = 0  # so far")).units
    start = unit.text.index("total = 0")
    stop = unit.text.index("\n", start)
    assert Edit(unit, start, stop, "total = 1  # so far", 1).keeps_comments
    assert not Edit(unit, start, stop, "total = '# so far'", 1).keeps_comments


def test_a_statement_that_moves_takes_its_comment_along():
    loop = "def last(rows):\n    for row in rows:\n        print(row)\n"
    edits = small_edits(rank_sites(surveyed(f"{loop}        # Done.\n        return row\n"), None))
    assert f"{loop}    # Done.\n    return row\n" in [edit.text for edit in edits]
