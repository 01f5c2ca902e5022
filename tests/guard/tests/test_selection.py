"""Which tests run again on the new code, and which cannot notice the change."""

import subprocess
import sys

import pytest

from techlead.core.actions import ACTIONS
from techlead.core.document import Document
from techlead.core.project import load_project
from techlead.guard.checks.tests import selection
from techlead.guard.checks.tests.comparing import baseline
from techlead.guard.checks.tests.suites import tests_for as find_tests
from techlead.guard.intent import settle_intent
from techlead.guard.submission import Submission
from techlead.sandbox import open_sandbox
from techlead.syntax.merge import whole_file_change
from tests.support.contexts import run_context
from tests.support.pythons import NEWEST_PYTHON, needs_newest_python
from tests.support.sandboxes import write_files

pytestmark = pytest.mark.behavior("off")

KEPT = ("behind_a_global", "in_a_fixture", "behind_a_fixture", "in_a_teardown", "at_import")
KEPT += ("after_a_global_was_set",)
NAMES = ("plain", "in_a_thread", *KEPT)
APP = "import functools\n" + "".join(f"\n\ndef {name}():\n    return 1\n" for name in NAMES)
APP += """

def configure():
    global _value
    _value = behind_a_global()


class Lazy:
    def __init__(self, load):
        self._load, self._value = load, None

    def get(self):
        self._value = self._value or self._load()


VALUE = at_import()
"""
TESTS = """\
import inspect, subprocess, sys, threading
import pytest
import app

@pytest.fixture(scope="module")
def shared():
    app.in_a_fixture()
    yield app.Lazy(app.behind_a_fixture)
    app.in_a_teardown()

def test_fixture(shared):
    shared.get()

def test_plain():
    app.Lazy(app.plain).get()

def test_thread():
    thread = threading.Thread(target=app.in_a_thread)
    thread.start()
    thread.join()

def test_process():
    subprocess.run([sys.executable, "-S", "-c", ""])

@pytest.mark.parametrize("time", [1, 2])
def test_source(time):
    inspect.getsource(app)

def test_nothing():
    pass

def test_configure():
    app.configure()

def test_later():
    app.after_a_global_was_set()
"""
PLAIN = "def plain():\n    return 1\n"


@pytest.fixture(autouse=True)
def any_suite_is_large(monkeypatch):
    monkeypatch.setattr(selection, "_SECONDS_FOR_FEW", 0)


async def test_a_test_is_left_out_only_if_it_cannot_notice(tmp_path):
    write_files(tmp_path, {"pyproject.toml": "", "app.py": APP, "test_app.py": TESTS})
    context = run_context(load_project(tmp_path))

    def submit(new):
        change = whole_file_change(Document(tmp_path / "app.py", APP), new)
        return Submission(change, settle_intent(ACTIONS["simplify"]), context)

    everything = submit(APP.replace("return 1", "return 2"))
    tests = await find_tests(everything, {file.path: file for file in everything.analysis.files})
    old = await baseline(tests, await open_sandbox(tmp_path, None), everything)

    def run_again(before, after):
        others = selection.unaffected_tests(
            old, selection.edited_functions(submit(APP.replace(before, after)))
        )
        kept = {test.partition("::test_")[2] for test in old.results.keys() - others}
        return kept if others else "all"

    edited = {
        name: run_again(f"{name}():\n    return 1", f"{name}():\n    return 2") for name in NAMES
    }
    assert edited == dict.fromkeys(NAMES, "all") | {
        "plain": {"plain", "process", "source[1]", "source[2]"},
        "in_a_thread": {"thread", "process", "source[1]", "source[2]"},
    }
    helped = "import math\ndef _two():\n    return math.e\ndef plain():\n    return _two()\n"
    assert run_again(PLAIN, helped) == edited["plain"]
    for new in (
        "def plain(n=2):\n    return n\n",
        "def plain():\n    yield 2\n",
        'def plain():\n    "Other."\n    return 2\n',
        "@functools.cache\ndef plain():\n    return 2\n",
        "import plugin\ndef plain():\n    return 2\n",
        "def two():\n    return 2\ndef plain():\n    return two()\n",
        "import json as functools\ndef plain():\n    return 2\n",
        "VALUE = 2\ndef plain():\n    return 2\n",
    ):
        assert run_again(PLAIN, new) == "all", new
    write_files(tmp_path, {"report.py": "from app import *\n"})
    assert run_again(PLAIN, helped) == "all"


SIZES = """\
def sizes(n):
    if n < 0:
        raise ValueError(n)
    for size in range(n):
        yield size + 1
"""
CASES = """\
import unittest
from app import sizes

class Test(unittest.TestCase):
    def test_a(self):
        self.assertEqual(list(sizes(2)), [1, 2])

    def test_b(self):
        pass
"""


@pytest.mark.parametrize(
    "python",
    [sys.executable, pytest.param(NEWEST_PYTHON, marks=needs_newest_python)],
    ids=["own", "newest"],
)
def test_the_tests_that_run_again_show_what_was_reached(project, python):
    project.settings('checks.types = "off"')
    subprocess.run([python, "-m", "venv", "--without-pip", ".venv"], check=True)
    project.write("test_app.py", CASES)
    new = SIZES.replace("size + 1", "1 + size").replace("Error(n)", "Error(-n)")
    detail = project.check(SIZES, new).check("tests")["detail"]
    assert detail.startswith("1 test passed")
    assert "reaching 1 of 2 changed statements" in detail
    assert "Not run again: 1 test that never entered the changed code." in detail
    wrong = project.check(SIZES, SIZES.replace("+ 1", "+ 2")).check("tests")
    assert wrong["status"] == "failed"


def test_a_test_that_needs_one_before_it_is_not_blamed_on_the_change(project):
    project.settings('checks.types = "off"')
    project.write(
        "test_app.py",
        "import app\nready = []\n\ndef test_a():\n    ready.append(1)\n\n"
        "def test_b():\n    assert ready and app.plain() == 1\n",
    )
    result = project.check(PLAIN, PLAIN.replace("1", "2 - 1")).check("tests")
    assert (result["status"], result["detail"][:14]) == ("passed", "2 tests passed")


def test_all_run_again_if_the_new_code_leaves_something_behind(project):
    project.settings('checks.types = "off"')
    old = "DEFAULTS = {}\n\n\ndef merged(more):\n    found = dict(DEFAULTS)\n"
    old += "    found.update(more)\n    return found\n"
    project.write(
        "test_app.py",
        "import app\n\ndef test_a():\n    assert app.merged({1: 2}) == {1: 2}\n\n"
        "def test_b():\n    assert not app.DEFAULTS\n",
    )
    result = project.check(old, old.replace("dict(DEFAULTS)", "DEFAULTS")).check("tests")
    assert result["status"] == "failed"
    assert "test_b" in result["detail"]


def test_all_run_again_if_a_worker_outlives_its_test(project):
    project.settings('checks.types = "off"')
    project.write(
        "test_app.py",
        "import multiprocessing, app\npools = []\n\n"
        "def test_a():\n    pools.append(multiprocessing.get_context('fork').Pool(1))\n\n"
        "def test_b():\n    assert pools[0].apply(app.plain) == 1\n",
    )
    result = project.check(PLAIN, PLAIN.replace("1", "2")).check("tests")
    assert result["status"] == "failed"
