"""`techlead check`: the guard alone, with no model."""

import shlex
from pathlib import Path

import pytest

from tests.support.cli import AREA, RIGHT_AREA

LIMIT = "def limit(n: int | None) -> int:\n    if n is None:\n        return 10\n    return n\n"
FALSY = "def limit(n: int | None) -> int:\n    return n or 10\n"


def test_no_model_is_called_unless_asked(project, endpoint):
    project.settings(judge="block")
    result = project.check(AREA, RIGHT_AREA)
    assert (result.code, result.check("judge")["status"], endpoint.received) == (0, "skipped", [])
    assert "+    return w * h" in result.json["diff"]
    endpoint.script_structured({"python-only": "pass", "zen": "pass"})
    assert project.check(AREA, RIGHT_AREA, "--judge").check("judge")["status"] == "passed"


def test_a_counterexample_is_shown_and_can_be_kept(project):
    result = project.check(LIMIT, FALSY, "--same-behavior", "--keep-test")
    assert result.code == 1
    assert result.json["counterexample"]["text"] == "limit(0) returned 0, now returns 10"
    assert "assert limit(0) == 0" in project.read("test_app.py")
    assert project.read() == FALSY
    assert project.check(LIMIT, FALSY).check("tests")["status"] == "failed"


def test_a_long_failure_is_printed_in_full_once(project):
    why = f"{'the area is not the product of its sides, ' * 2}alas"
    test = "def test_it():\n    assert area(2, 3) == 6, WHY\n"
    project.write("test_app.py", f"from app import area\nWHY = {why!r}\n{test}")
    project.write("older.txt", RIGHT_AREA)
    result = project.run("check", "app.py", "--against", "older.txt")
    assert result.out.count("alas") == 1
    assert "app.py:2: error [tests] `test_app.py::test_it` fails" in result.out
    assert "Refused. The tests check failed: `test_app.py::test_it` fails" in result.out


def test_the_working_tree_is_checked_as_one_change(project):
    project.write("rooms.py", "from app import area\n\nFLOOR = area(2, 3)\n")
    project.write("gone.py", "X = 1\n")
    project.write(".gitignore", "ignored.py\n")
    project.commit()
    assert project.run("check", "--diff", "HEAD", "--json").json["status"] == "unchanged"

    project.write("app.py", AREA.replace("w, h", "w, h, unit"))
    project.write("ignored.py", "undefined\n")
    project.write("new.py", "Y = 2\n")
    (project.root / "gone.py").unlink()
    broken = project.run("check", "--diff", "HEAD", "--json")
    assert (broken.code, [finding["path"] for finding in broken.json["findings"]]) == (
        1,
        ["rooms.py"],
    )

    project.write("rooms.py", "from app import area\n\nFLOOR = area(2, 3, 1)\n")
    mended = project.run("check", "--diff", "HEAD")
    assert mended.code == 0
    assert "Checked app.py, gone.py, new.py, rooms.py" in mended.out


def test_a_person_may_remove_a_function_but_not_elide_one(project):
    both = f"{AREA}\n\ndef other():\n    return 1\n"
    assert project.check(both, AREA).check("shape")["status"] == "warned"
    assert project.check(both, AREA, "--same-behavior").code == 1
    assert project.check(both, f"{AREA}\n\n# ... rest of the code\n").code == 1


def test_converted_line_ends_are_no_change(project):
    project.commit()
    project.write("app.py", AREA.replace("\n", "\r\n"))
    assert project.run("check", "--json").json["status"] == "unchanged"


def test_a_repositorys_filters_do_not_run(project):
    project.commit()
    project.write(".gitattributes", "*.py filter=trap diff=trap\n")
    for key in ("filter.trap.clean", "diff.trap.textconv", "core.fsmonitor"):
        project.git("config", key, "touch sprung")
    project.write("app.py", RIGHT_AREA)
    assert project.run("check", "--diff", "HEAD").code == 0
    assert not (project.root / "sprung").exists()


def test_the_pre_commit_hook_works_on_a_first_commit(project):
    hook = (Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text()
    entry = shlex.split(hook.partition("entry:")[2].partition("\n")[0])
    project.git("init")
    project.write("bad.py", "print(undefined)\n")
    assert [project.run(*entry[1:], name).code for name in ("app.py", "bad.py")] == [0, 1]


@pytest.mark.parametrize(
    ("in_git", "words", "said"),
    [
        (False, ["--diff", "HEAD"], "not in a git repository"),
        (True, ["--diff", "nowhere"], "no revision `nowhere`"),
        (True, ["--diff=--output=x"], "no revision"),
        (True, ["absent.py"], "does not exist"),
        (False, ["app.py", "--against", "absent.py"], "does not exist"),
        (False, ["--against", "app.py"], "compares one file"),
        (False, ["techlead.toml", "--against", "app.py"], "not a Python file"),
    ],
)
def test_wrong_usage(project, in_git, words, said):
    if in_git:
        project.commit()
    result = project.run("check", *words)
    assert result.code == 2
    assert said in result.err
    assert "Traceback" not in result.err
