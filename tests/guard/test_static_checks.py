"""The `shape` and `ruff` checks, through the command line."""

import pytest

from tests.support.cli import AREA, RIGHT_AREA, fenced

pytestmark = pytest.mark.behavior("off")

TWO = f"{AREA}\n\ndef half(x):\n    return x / 2\n"
CACHED = f"from functools import cache\n\n\n@cache\n{AREA}"
STUB = 'def area(w, h):\n    """Area."""\n    # TODO: write this\n    raise NotImplementedError\n'


@pytest.fixture
def attempt(project, endpoint):
    def run(before, code, *words, settings=""):
        project.settings(f"retries = 0\n{settings}")
        project.write("app.py", before)
        endpoint.script(fenced(code))
        return project.run(*(words or ("edit", "app.py::area", "Multiply")), "--json", "--apply")

    return run


@pytest.mark.parametrize(
    ("before", "code", "words", "said"),
    [
        (AREA, "def area(w, h):\n    return w *\n", (), "not valid Python"),
        (AREA, "def area(w, h):\n    break\n", (), "not valid Python"),
        (AREA, "def area(w, h):\n    ...\n", (), "became a stub"),
        (AREA, "def area(w, h): raise NotImplementedError()\n", (), "became a stub"),
        (AREA, "def area(w, h):\n    w = abs(w)\n    ...\n", (), "left out at `...`"),
        (AREA, "def area(w, h):\n    w = 1\n    # rest of the function\n", (), "left out"),
        (AREA, "def area(w, h):\n    # Your code here\n    return 0\n", (), "left out"),
        (AREA, f"def times(a, b):\n    pass\n\n{RIGHT_AREA}", (), "`times` is only a stub"),
        (AREA, "def size(w, h):\n    return w * h\n", (), "`area` was dropped"),
        (AREA, "def area(w, h):\n    return w * h  # \u202e\n", (), "invisible"),
        (f"# coding: latin-1\n{AREA}", "def area(w, h):\n    return '面'\n", (), "encoding"),
        (TWO, RIGHT_AREA, ("simplify", "app.py"), "`half` was dropped"),
        (CACHED, RIGHT_AREA, (), "lost `@cache`"),
        (AREA, "pass\n", ("simplify", "app.py:2"), "No code is left"),
        (STUB, STUB, ("implement", "app.py::area"), "still a stub"),
        (AREA, AREA, ("document", "app.py::area"), "no docstring"),
        (AREA, AREA, ("annotate", "app.py::area"), "no return type"),
        (AREA, "def test_a():\n    area(1, 2)\n", ("write-tests", "app.py"), "asserts nothing"),
        (AREA, "def test_a():\n    assert True\n", ("write-tests", "app.py"), "asserts nothing"),
    ],
)
def test_shape_refuses(attempt, project, before, code, words, said):
    result = attempt(before, code, *words)
    assert (result.code, result.check("shape")["status"]) == (1, "failed")
    assert said in result.check("shape")["detail"]
    assert result.check("ruff")["status"] == "skipped"
    assert project.read() == before


@pytest.mark.parametrize(
    ("before", "code", "instruction", "said"),
    [
        (AREA, "def size(w, h):\n    return w * h\n", "Rename it to size", "`area` is gone"),
        (CACHED, AREA, "No more cache", "lost `@cache`"),
        (AREA.replace("h\n", "h  # cm\n"), RIGHT_AREA, "Multiply", "comment is gone: `# cm`"),
        (AREA, "def area(w, h):\n    return w * h  # FIXME units\n", "Multiply", "left to do"),
    ],
)
def test_shape_reports_what_goes(attempt, before, code, instruction, said):
    result = attempt(before, code, "edit", "app.py::area", instruction)
    assert (result.code, result.check("shape")["status"]) == (0, "warned")
    assert said in result.check("shape")["detail"]


@pytest.mark.parametrize(
    ("before", "code", "words"),
    [
        (AREA, "def area(w, h):\n    # Leave the input unchanged.\n    return w * h\n", ()),
        (AREA, "def area(w, h):\n    # Ignore the rest of the items.\n    return w * h\n", ()),
        (AREA, "def area(w: tuple[int, ...], h):\n    return w * h\n", ()),
        (STUB, RIGHT_AREA, ("implement", "app.py::area")),
        (STUB, STUB.replace("h):", "h: int) -> int:"), ("annotate", "app.py::area")),
    ],
)
def test_shape_passes(attempt, before, code, words):
    assert attempt(before, code, *words).check("shape")["status"] == "passed"


def test_a_comment_that_the_user_wants_gone_is_not_put_back(attempt, project):
    attempt(AREA.replace("h\n", "h  # cm\n"), AREA, "edit", "app.py::area", "Remove the comments")
    assert project.read() == AREA


@pytest.mark.parametrize(
    ("before", "code", "rule"),
    [
        (AREA, "def area(w, h):\n    return width * h\n", "F821"),
        (f"{AREA}\n\nx = width\n", "def area(w, h):\n    return width * h\n", "F821"),
        (AREA, "from math import *\ndef area(w, h):\n    return times(w, h)\n", "F403"),
        (AREA, "def area(w, h):\n    assert (w, h)\n    return w * h\n", "F631"),
        (
            "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    import math\n\n\n" + AREA,
            "import math\ndef area(w, h):\n    return math.prod([w, h])\n",
            "TC004",
        ),
    ],
)
def test_ruff_refuses_whatever_the_project_configures(
    attempt, project, monkeypatch, before, code, rule
):
    project.write("ruff.toml", 'fix = true\nforce-exclude = true\nexclude = ["app.py"]\n')
    monkeypatch.setenv("RUFF_OUTPUT_FILE", "report.json")
    result = attempt(before, code)
    assert (result.code, result.check("ruff")["status"]) == (1, "failed")
    assert rule in [finding["rule"] for finding in result.json["findings"]]
    assert not (project.root / "report.json").exists()


def test_ruff_holds_a_change_to_the_projects_oldest_python(attempt, project):
    project.write("pyproject.toml", '[project]\nrequires-python = ">=3.9"\n')
    result = attempt(AREA, "def area(w, h):\n    match w:\n        case _:\n            return w\n")
    assert result.check("ruff")["status"] == "failed"
    assert "3.9" in result.check("ruff")["detail"]


def test_syntax_newer_than_tech_leads_own_python_is_ordinary(attempt, project):
    project.write("pyproject.toml", '[project]\nrequires-python = ">=3.13"\n')
    code = "def area[T](w: T, h: T):\n    return w * h\n"
    result = attempt(f"type Side = int\n\n\n{AREA}", code)
    assert [check["status"] for check in result.json["checks"][:2]] == ["passed", "passed"]
    assert project.read().endswith(code)


def test_style_is_fixed_within_the_change_and_nowhere_else(attempt, project):
    project.write("ruff.toml", 'fix = true\nlint.select = ["F", "E713", "E741"]\n')
    other = "def other(a):\n    return not 1 in a\n\n\n"
    code = "import os\n\ndef area(w, h):\n    l = not 1 in w\n    return l\n"
    result = attempt(f"import sys\n\n\n{other}{AREA}", code)
    assert (
        project.read()
        == f"import sys\n\n\n{other}def area(w, h):\n    l = 1 not in w\n    return l\n"
    )
    assert result.check("ruff")["status"] == "warned"
    assert [(finding["rule"], finding["line"]) for finding in result.json["findings"]] == [
        ("E741", 9)
    ]


def test_an_unused_import_leaves_no_trace(attempt, project):
    attempt(AREA, f"import os\n\n{RIGHT_AREA}")
    assert project.read() == RIGHT_AREA


ROUTE = "from fastapi import Depends\n\n\ndef area(w, h):\n    return w + h\n"


@pytest.mark.parametrize(
    ("default", "ruff_settings", "status"),
    [
        ("Depends(int)", None, "passed"),
        ("input(Depends)", None, "warned"),
        ("Depends(int)", "[tool.ruff]\nlint.select = ['B']\n", "warned"),
    ],
)
def test_a_fastapi_default_is_no_finding_unless_the_projects_ruff_says_so(
    attempt, project, default, ruff_settings, status
):
    project.write("pyproject.toml", ruff_settings or "[tool.other]\n")
    off = "".join(f'checks.{name} = "off"\n' for name in ("types", "tests"))
    check = attempt(ROUTE, f"def area(w, h={default}):\n    return w * h\n", settings=off).check(
        "ruff"
    )
    assert check["status"] == status, check


def test_broken_ruff_settings_are_reported_and_not_passed(attempt, project):
    project.write("ruff.toml", "no-such-key = 1\n")
    result = attempt(AREA, RIGHT_AREA)
    assert (result.code, result.check("ruff")["status"]) == (0, "warned")
    assert "Style was not checked" in result.check("ruff")["detail"]


def test_a_syntax_error_elsewhere_skips_ruff_and_require_refuses_that(attempt):
    broken = f"def other(:\n    pass\n\n\n{AREA}"
    result = attempt(broken, RIGHT_AREA)
    assert (result.code, result.check("ruff")["status"]) == (0, "skipped")
    assert attempt(broken, RIGHT_AREA, "fix", "app.py::area", "--require", "ruff").code == 1
    assert attempt(broken, "def area(w, h):\n    return w *\n").code == 1


def test_mending_a_syntax_error_is_not_blamed_for_what_it_uncovers(attempt):
    result = attempt("def area(w, h)\n    return w * h\n\n\nx = missing\n", RIGHT_AREA)
    assert result.check("ruff")["status"] == "passed"


def test_a_check_set_to_warn_lets_the_change_through_and_says_so(attempt):
    code = "def area(w, h):\n    return width * h\n"
    result = attempt(AREA, code, settings='checks.ruff = "warn"')
    assert (result.code, result.check("ruff")["status"]) == (0, "warned")
    assert result.json["findings"][0]["severity"] == "warning"
