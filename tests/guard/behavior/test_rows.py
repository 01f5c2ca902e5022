"""A change that is meant to alter behavior gets a behavior diff, which is held to its request."""

from unittest.mock import AsyncMock

import pytest

from techlead.agents.tasks.documents import described
from techlead.core.tasks import ROWS_FOLLOW, Task
from techlead.guard.checks.behavior.report import Report
from tests.support.cli import fenced
from tests.support.endpoint import HttpFault
from tests.support.sandboxes import BACKEND_NAMES, force_backend
from tests.support.shipping import FEE, NEVER_FREE, RAISED, REQUEST
from tests.support.verdicts import SMALL_MODEL, all_pass, unasked

FREE = r"before: 0"


@pytest.fixture(autouse=True)
def without_types(project):
    project.settings('checks.types = "off"')


@pytest.fixture
def edit(project, endpoint):
    def run(*replies, more="", judge="block"):
        project.settings(f'checks.types = "off"\n{more}', judge=judge)
        project.write("app.py", FEE)
        endpoint.script(*map(fenced, replies))
        endpoint.script_structured(all_pass)
        return project.run("edit", "app.py::fee", REQUEST, "--json")

    endpoint.labels = unasked(FREE)
    return run


def rows(result):
    return [(row["call"], row["before"], row["after"]) for row in result.json["differences"]]


def test_each_cause_gets_its_smallest_example_on_its_line(project):
    result = project.check(FEE, NEVER_FREE)

    place = {"path": "app.py", "intended": None}
    assert result.json["differences"] == [
        {"call": "fee(0, False)", "before": "350", "after": "400", "line": 6, **place},
        {"call": "fee(2000, False)", "before": "0", "after": "400", "line": 5, **place},
    ]
    assert result.code == 0
    assert "no test says that the new behavior is right" in result.json["reason"]


def test_the_terminal_shows_the_rows_and_how_much_is_the_same(project):
    project.write("app.py", RAISED)
    older = project.write("older.txt", FEE)

    shown = " ".join(project.run("check", "app.py", "--against", str(older)).out.split())

    assert "fee(0, False) 350 -> 400 The same on " in shown


def test_a_caller_does_not_repeat_the_cause(project):
    caller = "\n\ndef price(total: int) -> int:\n    return total + fee(total, False)\n"
    assert len(rows(project.check(FEE + caller, RAISED + caller))) == 1


def test_the_ways_out_of_inner_calls_are_no_causes(project):
    old = (
        "def depth(n: int) -> int:\n    if n < 1:\n        return 0\n    if n > 9:\n"
        "        return 9\n    if n == 1:\n        return 1\n    return depth(n - 2) + 2\n"
    )
    assert rows(project.check(old, old.replace("+ 2", "+ 3"))) == [
        ("depth(2)", "2", "3"),
        ("depth(3)", "3", "4"),
    ]


def test_a_row_is_on_the_line_that_inputs_without_a_difference_avoid(project):
    old = "def first(xs: list[int]) -> int:\n    return xs[0]\n"
    guard = "    size = len(xs)\n    if not size:\n        return 0\n    return"

    [row] = project.check(old, old.replace("    return", guard)).json["differences"]

    assert (row["call"], row["line"]) == ("first([])", 4)


def test_two_entries_of_a_table_are_two_causes(project):
    table = 'FEES = {\n    "de": 350,\n    "fr": 500,\n    "uk": 700,\n}\n\n\n'
    old = f"{table}def fee(country: str) -> int:\n    return FEES.get(country, 0)\n"

    found = project.check(old, old.replace("350", "400").replace("500", "50")).json["differences"]

    assert {("fee('de')", 2), ("fee('fr')", 3)} <= {(row["call"], row["line"]) for row in found}


@pytest.mark.parametrize(
    ("old", "new", "hidden"),
    [
        ("db.add(x, 3)\n    db.audit(x)", "db.add(x, 5)", "no longer calls db.audit"),
        (
            "a = 1\n    return {'a': a, 'b': x}",
            "b = x.title()\n    return {'a': 2, 'b': b}",
            "['b']",
        ),
        (
            "db.add(x)\n    db.commit()\n    return 'ok'",
            "db.add(x)\n    return 'saved'",
            "db.commit()",
        ),
        (
            "name = x.strip()\n    return '/p/' + name",
            "name = x\n    return '/posts/' + name",
            "/ '",
        ),
    ],
)
def test_a_difference_that_another_hides_gets_its_own_row(project, old, new, hidden):
    found = rows(project.check(*(f"def save(db, x: str):\n    {body}\n" for body in (old, new))))

    assert len(found) == 2
    assert any(hidden in after or "\\" in after for _, _, after in found)


def test_a_dropped_effect_is_a_row(project):
    old = "def save(session, item):\n    session.add(item)\n    session.commit()\n"

    result = project.check(old, old.replace("    session.commit()\n", ""))

    assert "no longer calls session.commit()" in [after for _, _, after in rows(result)]


def test_a_mended_crash_is_a_row(project):
    old = "def name(text: str | None) -> str:\n    return text.strip()\n"

    result = project.check(old, old.replace("text.strip", '(text or "").strip'))

    assert rows(result) == [("name(None)", "raises AttributeError", "''")]
    assert result.check("behavior")["status"] == "passed"


@pytest.mark.parametrize(
    ("body", "after"),
    [
        ("return xs[0] + 1", "raises IndexError"),
        ("while not xs:\n        pass\n    return xs[0]", "does not finish"),
    ],
)
def test_a_new_crash_or_hang_warns_with_no_model(project, body, after):
    head = "def first(xs: list[int]) -> int:\n    "

    result = project.check(f"{head}return xs[0] if xs else 0\n", f"{head}{body}\n")

    assert ("first([])", "0", after) in rows(result)
    assert (result.code, result.check("behavior")["status"]) == (0, "warned")
    assert result.json["reason"].startswith("A new crash: first([]): 0 -> ")


def test_new_code_gets_examples_that_count_as_no_test(project):
    added = "\n\ndef sign(n: int) -> str:\n    if n < 0:\n        return '-'\n    return '+'\n"

    result = project.check(FEE, FEE + added)

    assert {(before, after) for _, before, after in rows(result)} == {("", "'-'"), ("", "'+'")}
    assert (result.json["evidence"], result.check("behavior")["status"]) == ("none", "skipped")


@pytest.mark.skipif("Landlock" not in BACKEND_NAMES, reason="needs Landlock")
def test_outside_bubblewrap_new_code_waits_for_the_earlier_checks(project, monkeypatch):
    force_backend(monkeypatch, "Landlock")
    probe = AsyncMock(return_value=(Report(), ""))
    monkeypatch.setattr("techlead.guard.checks.behavior.sampling.run_probe", probe)
    project.settings("")
    added = "\n\ndef shout(text: str) -> str:\n    return text.shout()\n"

    result = project.check(FEE, FEE + added)

    assert result.check("types")["status"] == "failed"
    probe.assert_not_called()


def test_a_difference_on_the_tests_own_objects_is_a_row(project):
    old = "def tag(key, n):\n    if type(key).__name__[::-1] == 'yeK':\n        return n + 1\n"
    test = "class Key:\n    pass\n\n\ndef test_tag():\n    assert tag(Key(), 3)\n"
    project.write("test_app.py", f"from app import tag\n\n\n{test}")

    [(call, *results)] = rows(project.check(old, old.replace("+ 1", "+ 2")))

    assert call.startswith("In test_app.py::test_tag, ")
    assert results == ["gives 4 for `tag(Key(), 3)`", "gives 5"]


def test_values_are_clipped_and_masked(project):
    old = 'password = "Yk7Hn3Bv8Qw2"\n\n\ndef login() -> str:\n    return ""\n'

    [(_, _, after)] = rows(
        project.check(old, old.replace('return ""', "return password + '\\x1b' * 900"))
    )

    assert after.startswith("'SECRET_1_HIDDEN\\x1b")
    assert len(after) < 200


def test_an_unasked_difference_goes_back_to_the_writer(edit, endpoint):
    result = edit(NEVER_FREE, RAISED)

    retry = [body for body in endpoint.requests if "response_format" not in body][1]
    assert "Not asked for: fee(2000, False): 0 -> 400" in retry["messages"][-1]["content"]
    assert REQUEST in endpoint.labelled[0]["messages"][-1]["content"]
    assert [row["intended"] for row in result.json["differences"]] == [True]
    assert (result.json["attempts"], result.check("behavior")["status"]) == (2, "passed")


@pytest.mark.parametrize("retry", [NEVER_FREE, "def fee(:\n", HttpFault(401)])
def test_one_that_stays_is_a_warning_at_the_top(project, endpoint, edit, retry):
    project.settings('checks.types = "off"', judge="block")
    project.write("app.py", FEE)
    endpoint.script(fenced(NEVER_FREE), fenced(retry) if isinstance(retry, str) else retry)
    endpoint.script_structured(all_pass)

    result = project.run("edit", "app.py::fee", REQUEST, "--json")

    assert result.code == 0
    assert result.json["reason"].startswith("Not asked for: fee(2000, False): 0 -> 400.")


def test_a_small_judge_sends_nothing_back(edit, endpoint, monkeypatch):
    monkeypatch.setenv("TECHLEAD_MODEL", SMALL_MODEL)

    result = edit(NEVER_FREE, RAISED, more='ignore = ["python-only", "zen"]')

    assert (result.json["attempts"], result.check("behavior")["status"]) == (1, "warned")


def test_a_judge_that_only_warns_sends_nothing_back(edit):
    result = edit(NEVER_FREE, RAISED, judge="warn")

    assert (result.json["attempts"], result.check("behavior")["status"]) == (1, "warned")


@pytest.mark.parametrize(
    "reply", ["It looks fine.", {"labels": [{"row": 9, "reason": "", "label": "asked"}]}]
)
def test_an_unreadable_verdict_labels_nothing(edit, endpoint, reply):
    endpoint.labels = reply

    result = edit(NEVER_FREE)

    assert [row["intended"] for row in result.json["differences"]] == [None, None]
    assert result.code == 0


@pytest.mark.parametrize(
    ("flags", "purpose"),
    [
        (["--judge"], REQUEST),
        (["--judge", "--intent", "Raise it"], "Raise it"),
        (["--intent", "x"], ""),
    ],
)
def test_check_reads_the_intent_or_the_commits(project, endpoint, flags, purpose):
    project.settings('checks.types = "off"', judge="block")
    project.write("app.py", FEE)
    project.commit()
    project.write("app.py", NEVER_FREE)
    project.git("commit", "-am", REQUEST)
    endpoint.script_structured(all_pass)
    endpoint.labels = unasked(FREE)

    result = project.run("check", "--diff", "HEAD~1", "--json", *flags)

    labels = [row["intended"] for row in result.json["differences"]]
    assert (result.code, labels) == (0, [True, False] if purpose else [None, None])
    assert [
        f"request: {purpose}\n" in body["messages"][-1]["content"] for body in endpoint.labelled
    ] == [True] * bool(purpose)


def test_a_task_s_details_show_its_rows_as_text():
    detail = f"They differ.{ROWS_FOLLOW}tag('<b>'): 1 -> 2"
    task = Task(1, 1, "Raise it", "done", checks=(("behavior", "passed", detail),))

    shown = described(task, "")

    assert "```text\ntag('<b>'): 1 -> 2\n```" in shown
    assert "- behavior passed: They differ.\n" in shown


def test_the_rows_of_all_files_are_labelled_in_one_call(project, endpoint):
    project.settings('checks.types = "off"', judge="block")
    for name in ("one", "two"):
        project.write(f"{name}.py", f"def {name}(n: int) -> int:\n    return n\n")
    project.commit()
    for name in ("one", "two"):
        project.write(f"{name}.py", f"def {name}(n: int) -> int:\n    return n + 1\n")
    endpoint.script_structured(all_pass)
    endpoint.labels = unasked(r"two\(")
    rows = project.run("check", "--judge", "--intent", "One more in `one`", "--json").json[
        "differences"
    ]
    assert [(row["path"], row["intended"]) for row in rows] == [("one.py", True), ("two.py", False)]
    assert len(endpoint.labelled) == 1
