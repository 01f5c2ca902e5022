"""A result says how much of the change was run, and a check that left some out never passes."""

import pytest

from tests.support.cli import AREA, RIGHT_AREA, fenced

SIGN = "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n"
OTHER_SIGN = "def sign(n):\n    if n < 0:\n        return 0 - 1\n    return 2 - 1\n"
POSITIVE = "from app import sign\n\n\ndef test_positive():\n    assert sign(5) == 1\n"
NEGATIVE = "from app import sign\n\n\ndef test_negative():\n    assert sign(-5) == -1\n"


@pytest.fixture(autouse=True)
def without_types(project):
    project.settings('checks.types = "off"')


def test_the_last_line_says_not_tested_and_what_to_do(project, endpoint):
    project.settings('checks.types = "off"\nchecks.behavior = "off"')
    endpoint.script(fenced(RIGHT_AREA))

    result = project.run("fix", "app.py::area")

    assert result.code == 0
    assert result.out.splitlines()[-1] == (
        "Not tested: no passing test or comparison ran app.py:2. "
        "`techlead write-tests app.py::area` writes tests for it."
    )


def test_tests_that_reach_some_of_it_warn_and_do_not_meet_require(project):
    project.settings('checks.types = "off"\nchecks.behavior = "off"')
    project.write("test_app.py", POSITIVE)

    result = project.check(SIGN, OTHER_SIGN)

    assert (result.code, result.json["evidence"]) == (0, "partial")
    assert result.check("tests")["status"] == "warned"
    assert result.json["reason"].startswith("Partly tested: ")
    assert "1 of 2 changed statements, at app.py:3." in result.json["reason"]
    assert project.check(SIGN, OTHER_SIGN, "--require", "tests").code == 1


def test_tests_that_reach_all_of_it_pass(project):
    project.write("test_app.py", POSITIVE)
    project.write("test_more.py", NEGATIVE)

    result = project.check(SIGN, OTHER_SIGN, "--require", "tests")

    assert (result.code, result.json["evidence"]) == (0, "full")
    assert result.check("tests")["status"] == "passed"


def test_a_comparison_covers_what_the_tests_miss(project):
    project.write("test_app.py", POSITIVE)

    result = project.check(SIGN, OTHER_SIGN, "--same-behavior")

    assert result.json["evidence"] == "full"
    assert result.check("tests")["status"] == "warned"


@pytest.mark.parametrize("trouble", ["import not_installed_x\n", "import time\ntime.sleep(60)\n"])
@pytest.mark.behavior("off")
def test_a_related_test_file_that_cannot_run_is_no_pass(project, trouble):
    project.settings('checks.types = "off"\ntests.seconds = 4')
    project.write("test_app.py", POSITIVE)
    stuck = NEGATIVE + "".join(f"    {line}\n" for line in trouble.splitlines())
    project.write("test_more.py", stuck if "sleep" in trouble else trouble + NEGATIVE)

    result = project.check(SIGN, SIGN.replace("return 1", "return 2 - 1"), "--require", "tests")

    assert result.code == 1
    assert result.check("tests")["status"] == "warned"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(
            "\n\ndef load():\n    import not_installed_x\n    return not_installed_x.a\n",
            "\n\ndef load():\n    import not_installed_x\n    return not_installed_x.b\n",
            id="a function that cannot be compared",
        ),
        pytest.param(
            "\n\ndef door(n: int):\n    if n * n == 48271**4:\n        return 1\n    return 0\n",
            "\n\ndef door(n: int):\n    if n * n == 48271**4:\n        return 2\n    return 0\n",
            id="a line that no input reaches",
        ),
        pytest.param(
            "\n\nclass View:\n    _permissions = ['admin']\n",
            "\n\nclass View:\n    _permissions = []\n",
            id="a private class attribute that nothing here reads",
        ),
    ],
)
def test_a_comparison_of_part_warns_and_does_not_meet_require(project, old, new):
    result = project.check(SIGN + old, OTHER_SIGN + new, "--same-behavior", "--require", "behavior")

    assert result.check("behavior")["status"] == "warned"
    assert (result.code, result.json["evidence"]) == (1, "partial")
    assert "covered only part of the change" in result.json["reason"]


def test_a_docstring_has_nothing_to_run(project):
    result = project.check(AREA, AREA.replace("    return", '    """The area."""\n    return'))

    assert result.json["evidence"] == "full"
    assert "nothing to run" in result.json["reason"]


def test_an_import_is_something_to_run(project):
    project.settings('checks.types = "off"\nchecks.behavior = "off"')
    old = "from math import floor as cut\n\n\ndef whole(n):\n    return cut(n)\n"

    assert project.check(old, old.replace("floor", "ceil")).json["evidence"] == "none"


def test_one_file_that_cannot_be_compared_makes_the_whole_partial(project):
    project.write("app.py", SIGN)
    project.write("broken.py", f"import not_installed_x\n\n\n{AREA}")
    project.commit()
    project.write("app.py", OTHER_SIGN)
    project.write("broken.py", f"import not_installed_x\n\n\n{RIGHT_AREA}")

    result = project.run("check", "--same-behavior", "--json")

    assert result.check("behavior")["status"] == "warned"
    assert result.json["evidence"] == "partial"
    assert "broken.py:5" in result.json["reason"]


def test_a_refusal_and_an_error_have_no_evidence(project):
    assert project.check(AREA, "def area(w, h):\n    return depth\n").json["evidence"] == "none"
    assert project.run("fix", "missing.py", "--json").json["evidence"] == "none"


def test_a_condition_that_went_only_one_way_leaves_the_change_partly_tested(project):
    old = "def door(n: int):\n    return n > 0\n"
    project.write("test_app.py", "from app import door\n\n\ndef test_it():\n    assert door(1)\n")

    result = project.check(old, old.replace("0", "0 and n * n != 2330089441"), "--same-behavior")

    assert result.json["evidence"] == "partial"
    assert (
        "every changed statement ran, but `n * n != 2330089441` was never" in result.json["reason"]
    )
