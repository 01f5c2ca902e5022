"""A bug in a check costs only the part that it struck, and is never a pass."""

import pytest

from tests.support.cli import AREA, RIGHT_AREA, fenced

TEST = "from app import area\n\n\ndef test_area():\n    assert area(2, 2) == 4\n"


@pytest.fixture(autouse=True)
def without_types(project):
    project.settings('checks.types = "off"\nretries = 0')


@pytest.fixture
def plant_bug(monkeypatch):
    """Make a function of the guard raise, always or when its arguments mention `only`."""

    def plant(module, name, only=""):
        module = __import__(f"techlead.guard.{module}", fromlist=[name])
        real = getattr(module, name)

        def broken(*arguments):
            if only in repr(arguments):
                raise ZeroDivisionError("the planted bug")
            return real(*arguments)

        monkeypatch.setattr(module, name, broken)

    return plant


def test_the_other_checks_still_run(project, plant_bug, caplog):
    plant_bug("checks.ruff", "before_and_after")
    project.write("test_app.py", TEST)

    result = project.check(AREA, RIGHT_AREA)

    assert (result.code, result.check("ruff")["status"]) == (0, "skipped")
    assert "Tech Lead has a bug (ZeroDivisionError)" in result.check("ruff")["detail"]
    assert result.check("tests")["status"] == "passed"
    assert "the planted bug" in caplog.text
    assert project.check(AREA, RIGHT_AREA, "--require", "ruff").code == 1


@pytest.fixture
def two_files(project):
    project.write("other.py", AREA)
    project.commit()
    project.write("app.py", RIGHT_AREA)
    project.write("other.py", RIGHT_AREA)


@pytest.mark.behavior("off")
def test_the_other_files_are_still_checked(project, plant_bug, two_files):
    plant_bug("checks.ruff", "before_and_after", only="path=" + repr(project.root / "app.py"))

    ruff = project.run("check", "--json").check("ruff")
    assert ruff["status"] == "warned"
    assert ruff["detail"].startswith("app.py: Not checked")
    assert project.run("check", "--require", "ruff").code == 1

    project.write("other.py", AREA.replace("+ h", "+ nope"))
    assert project.run("check", "--json").check("ruff")["status"] == "failed"


def test_a_bug_in_shape_refuses_a_models_change(project, plant_bug, endpoint):
    plant_bug("checks.shape.check", "find_losses")
    endpoint.script(fenced(RIGHT_AREA))

    result = project.run("fix", "app.py::area", "--apply", "--json")

    assert (result.json["status"], result.check("shape")["status"]) == ("refused", "failed")
    assert project.read() == AREA


def test_a_bug_in_shape_on_one_file_refuses_all(project, plant_bug, two_files):
    plant_bug("checks.shape.check", "syntax_error", only="# Here.")
    project.write("other.py", f"{RIGHT_AREA}# Here.\n")

    result = project.run("check", "--json")

    assert (result.code, result.check("shape")["status"]) == (1, "failed")


def test_a_bug_in_adding_up_what_ran_gives_not_tested(project, plant_bug):
    plant_bug("pipeline", "with_coverage")
    project.write("test_app.py", TEST)

    result = project.check(AREA, RIGHT_AREA)

    assert (result.json["evidence"], result.check("tests")["status"]) == ("none", "passed")


@pytest.mark.behavior("off")
def test_output_that_could_not_be_masked_is_dropped(project, plant_bug, endpoint):
    plant_bug("pipeline", "learn_from_output")
    project.write("test_app.py", TEST.replace("(2, 2) == 4", "(2, 3) == 5, 'private'"))
    endpoint.script(fenced(RIGHT_AREA))

    result = project.run("fix", "app.py::area", "--json")

    assert result.check("tests")["status"] == "failed"
    assert "private" not in result.out
