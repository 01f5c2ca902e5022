"""The project's own tests, run in the real sandbox."""

import socket
import subprocess
import sys
import threading

import pytest

from techlead.guard.checks.tests import widening
from techlead.guard.checks.tests.related import find_related
from tests.support.cli import AREA, RIGHT_AREA, fenced

pytestmark = pytest.mark.behavior("off")

PYTEST = "from app import area\n\n\ndef test_area():\n    assert area(2, 3) == 6\n"
UNITTEST = """\
import unittest

from app import area


class AreaTest(unittest.TestCase):
    def test_area(self):
        for w in (1, 2):
            with self.subTest(w):
                self.assertEqual(area(w, 3), w * 3)
"""
SWAPPED = RIGHT_AREA.replace("w * h", "h * w")


@pytest.fixture(autouse=True)
def only_tests(project):
    project.settings('checks.types = "off"\nretries = 0')


def make_environment(project):
    """With nothing in it, so not pytest either."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    return next(project.root.glob(".venv/lib/*/site-packages"))


@pytest.mark.parametrize("has_pytest", [True, False])
@pytest.mark.parametrize("test", [PYTEST, UNITTEST], ids=["functions", "unittest"])
def test_a_test_that_passed_must_still_pass(project, test, has_pytest):
    if not has_pytest:
        make_environment(project)
    project.write("tests/test_shapes.py", test)
    good = project.check(RIGHT_AREA, SWAPPED).check("tests")
    assert good["status"] == "passed", good
    assert "1 test passed" in good["detail"], good
    bad = project.check(RIGHT_AREA, AREA)
    assert (bad.code, bad.json["findings"][0]["line"]) == (1, 2)
    assert "test_area` fails with AssertionError" in bad.check("tests")["detail"]


def test_an_editable_install_does_not_run_the_old_code(project, endpoint):
    (make_environment(project) / "shop.pth").write_text(f"{project.root / 'src'}\n")
    project.write("src/shop/__init__.py", "")
    project.write("src/shop/app.py", RIGHT_AREA)
    project.write("tests/test_app.py", PYTEST.replace("from app", "from shop.app"))
    endpoint.script(fenced(AREA))
    result = project.run("edit", "src/shop/app.py::area", "tidy it", "--json")
    assert result.check("tests")["status"] == "failed"


def test_the_tests_of_a_caller_are_related(project):
    project.write("rooms.py", "from app import area\n\n\ndef floor(n):\n    return area(n, 3)\n")
    project.write(
        "test_rooms.py", "import rooms\n\n\ndef test_it():\n    assert rooms.floor(2) == 6\n"
    )
    assert project.check(RIGHT_AREA, AREA).check("tests")["status"] == "failed"


@pytest.mark.unabridged
def test_an_old_failure_does_not_count(project):
    project.write("test_app.py", f"{PYTEST}\n\ndef test_other():\n    assert area(1, 1) == 7\n")
    check = project.check(RIGHT_AREA, SWAPPED).check("tests")
    assert check["status"] == "passed"
    assert "1 failed before too" in check["detail"]


@pytest.mark.unabridged
def test_a_flaky_test_does_not_count(project):
    """It asks a granted port whether to pass, and is told yes, no, and then always yes."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]

        def answer():
            for word in b"ynyy":
                with listener.accept()[0] as connection:
                    connection.sendall(bytes([word]))

        threading.Thread(target=answer, daemon=True).start()
        ask = f"socket.create_connection(('127.0.0.1', {port})).recv(1)"
        flaky = f"import socket\n{PYTEST}\n\ndef test_luck():\n    assert {ask} == b'y'\n"
        project.write("test_app.py", flaky)
        assert project.run("trust", "--port", str(port)).code == 0
        check = project.check(RIGHT_AREA, SWAPPED).check("tests")
    assert check["status"] == "passed", check
    assert "1 flaky" in check["detail"], check


LEAK = """
class Leak:
    def __init__(self):
        self.cycle = self

    def __del__(self):
        raise OSError
"""


@pytest.mark.parametrize(("leaks_before", "status"), [(True, "passed"), (False, "failed")])
def test_an_old_leak_is_not_blamed_on_the_test_that_collects_it(project, leaks_before, status):
    project.write("pytest.ini", "[pytest]\nfilterwarnings = error\n")
    project.write(
        "test_app.py",
        f"import gc\nfrom app import area\n{LEAK}\n"
        f"def test_first():\n    gc.disable()\n    area(1, 1)\n    {leaks_before} and Leak()\n\n"
        "def test_second():\n    area(2, 3)\n\n"
        "def test_last():\n    gc.collect()\n    area(1, 1)\n",
    )
    leak = "" if leaks_before else "Leak()"
    new = f"import gc\n{LEAK}\n\ndef area(w, h):\n    {leak}\n    gc.collect()\n    return h * w\n"
    check = project.check(f"{LEAK}\n\n{RIGHT_AREA}", new).check("tests")
    assert check["status"] == status, check
    assert ("1 flaky" in check["detail"]) == leaks_before, check


@pytest.mark.parametrize("is_mended", [False, True])
def test_a_leak_that_only_moves_to_another_test_is_not_fixed(project, is_mended):
    project.write("pytest.ini", "[pytest]\nfilterwarnings = error\n")
    project.write(
        "test_app.py",
        "import gc\nfrom app import area\n\ngc.disable()\n\n"
        "def test_first():\n    area(1, 1)\n\n"
        "def test_second():\n    area(2, 3)\n\n"
        "def test_last():\n    gc.collect()\n",
    )
    old = f"import gc\n{LEAK}\n\ndef area(w, h):\n    w == 1 and Leak()\n    return w * h\n"
    new = old.replace("w == 1", "w == 0" if is_mended else "gc.collect() >= 0 and w == 1")
    detail = project.check(old, new).check("tests")["detail"]
    assert ("Fixes 1 that failed" in detail) == is_mended, detail


@pytest.mark.parametrize("exits", ["os._exit(0)", "pytest.exit('done', 0)", "pytest.skip()"])
def test_leaving_early_is_no_pass(project, exits):
    project.write("test_app.py", PYTEST)
    new = f"import os\n\nimport pytest\n\n\ndef area(w, h):\n    {exits}\n"
    assert project.check(RIGHT_AREA, new).check("tests")["status"] == "failed"


@pytest.mark.parametrize(("answer", "code"), [(SWAPPED, 0), (AREA.replace("+", "-"), 1)])
def test_fix_owes_the_failing_test_of_its_target(project, endpoint, answer, code):
    project.write("test_app.py", PYTEST)
    endpoint.script(fenced(answer))
    assert project.run("fix", "app.py::area").code == code


@pytest.mark.parametrize(
    "weaker",
    [
        "def test_area():\n    area(2, 3)\n",
        "def test_area():\n    assert area(2, 3) == 6 or True\n",
        "import pytest\n\n@pytest.mark.xfail\ndef test_area():\n    assert area(2, 3) == 6\n",
    ],
)
def test_a_model_cannot_weaken_a_test(project, endpoint, weaker):
    project.write("test_app.py", PYTEST)
    endpoint.script(fenced(weaker))
    assert (
        project.run("fix", "test_app.py::test_area", "--json").check("tests")["status"] == "failed"
    )


@pytest.mark.parametrize(
    "command", ['"python -m unittest test_x"', '["sh", "-c", "python -m pytest"]']
)
def test_a_configured_command(project, command):
    project.settings(f'checks.types = "off"\ntests.command = {command}')
    project.write("test_x.py", UNITTEST)
    good = project.check(RIGHT_AREA, SWAPPED).check("tests")
    assert good["status"] == "passed", good
    assert "reaching 1 of 1" in good["detail"], good
    assert "test_area" in project.check(RIGHT_AREA, AREA).check("tests")["detail"]


@pytest.mark.parametrize("command", ["python -c pass", "no-such-program"])
def test_a_command_that_tries_nothing_proves_nothing(project, command):
    project.settings(f'checks.types = "off"\ntests.command = "{command}"')
    result = project.check(RIGHT_AREA, AREA, "--require", "tests")
    assert (result.code, result.check("tests")["status"]) == (1, "skipped")


def test_of_many_tests_those_that_name_the_change_run(project):
    others = "".join(f"\n\ndef test_{n}():\n    assert {n} + 1\n" for n in range(200))
    project.write("test_app.py", PYTEST + others)
    assert "1 test passed" in project.check(RIGHT_AREA, SWAPPED).check("tests")["detail"]


WRITTEN = {
    "passes": ("assert area(2, 2) == 4", 0, "passed", "1 new test ran"),
    "finds a bug": ("assert area(2, 3) == 6", 0, "warned", "Possible bug"),
    "is broken": ("assert area(2) == 6", 1, "failed", "is broken"),
    "skips": ("pytest.skip()\n    assert area(1, 1)", 1, "failed", "did not run"),
    "tries nothing": ("assert len(area.__name__) == 4", 0, "warned", "never runs"),
}


@pytest.mark.parametrize(("body", "code", "status", "said"), WRITTEN.values(), ids=WRITTEN)
def test_written_tests_are_run(project, endpoint, body, code, status, said):
    endpoint.script(fenced(f"def test_area():\n    {body}\n"))
    result = project.run("write-tests", "app.py::area", "--json")
    check = result.check("tests")
    assert result.code == code, check
    assert check["status"] == status, check
    assert said in check["detail"], check


def test_a_conftest_that_cannot_be_loaded_stops_only_its_own_folder(project):
    project.write("tests/test_app.py", PYTEST)
    project.write("examples/tests/conftest.py", "import not_installed_x\n")
    project.write("examples/tests/test_example.py", PYTEST)

    partly = project.check(RIGHT_AREA, SWAPPED).check("tests")
    project.write("pyproject.toml", '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n')
    wholly = project.check(RIGHT_AREA, SWAPPED).check("tests")

    assert (partly["status"], wholly["status"]) == ("warned", "passed")
    assert partly["detail"].startswith("1 test passed")


@pytest.mark.behavior("block")
def test_in_a_large_suite_the_other_tests_run_if_those_that_name_the_code_miss_it(project):
    project.write(
        "conftest.py",
        "import app, pytest\n\n@pytest.fixture\ndef six():\n    return app.area(2, 3)\n",
    )
    many = "".join(f"def test_{n}():\n    pass\n\n" for n in range(150))
    named = "def test_name():\n    assert app.area\n\ndef test_six(six):\n    assert six == 6\n"
    project.write("test_app.py", f"import app\n\n{many}{named}")

    assert "test_six" in project.check(RIGHT_AREA, AREA).check("tests")["detail"]


def test_of_a_slow_suite_the_changed_packages_tests_run_if_the_named_ones_miss_a_line(
    project, monkeypatch
):
    monkeypatch.setattr(widening, "_START_SECONDS", 0)
    named = "".join(f"def test_{n}():\n    assert app.area(0, 3) == 0\n\n" for n in range(151))
    unnamed = "import app\n\ndef test_six():\n    assert getattr(app, 'ar' + 'ea')(2, 3) == 6\n"
    project.write("test_app.py", f"import app\n\n{named}")
    project.write("test_registry.py", unnamed)
    project.write("test_far.py", "def test_far():\n    pass\n" * 20_000)
    old = "def area(w, h):\n    if not w:\n        return 0\n    return w * h\n"

    found = project.check(old, old.replace("not w", "w == 0").replace("*", "+")).check("tests")

    assert found["status"] == "failed"
    assert "test_six" in found["detail"]


@pytest.mark.parametrize("home", ["unit/conftest.py", "unit/test_many.py"])
def test_in_a_large_suite_an_autouse_fixture_brings_in_its_tests(project, home):
    many = "import app\n\n" + "".join(f"def test_{n}():\n    pass\n\n" for n in range(150))
    fixture = "@pytest.fixture(autouse=True)\ndef ready():\n    app.area(2, 3)\n"
    project.write("unit/test_many.py", many)
    project.write(home, (many if "many" in home else "import app\n\n") + fixture)
    project.write("test_app.py", f"{many}def test_area():\n    app.area(1, 1)\n")

    found = find_related(project.root, {project.root / "app.py": frozenset(["area"])}, {})

    only = {file.path.name: file.only for file in found}
    assert only == {"test_app.py": ("test_area",), "test_many.py": ()}
