"""Which test files are taken for a change, in the layouts that projects have."""

import pytest

from techlead.guard.checks.tests import widening
from techlead.guard.checks.tests.related import find_related, find_suite
from tests.support.cli import AREA, RIGHT_AREA

pytestmark = pytest.mark.behavior("off")

FEE = "def fee(n):\n    return n * 2\n"
WEAK = "from app import area\n\n\ndef test_square():\n    assert area(2, 2) == 4\n"
UNNAMED = "def test_six():\n    assert getattr(__import__('a' 'pp'), 'ar' 'ea')(2, 3) == 6\n"


def of_fee(module):
    return f"from {module} import fee\n\n\ndef test_fee():\n    assert fee(2) == 4\n"


def related(project, files, changed="shop/price.py"):
    for name, text in {"shop/__init__.py": "", changed: FEE, **files}.items():
        project.write(name, text)
    found = find_related(project.root, {project.root / changed: frozenset(["fee"])}, {})
    return [file.path.relative_to(project.root).as_posix() for file in found]


@pytest.mark.parametrize(
    ("own", "imported", "rival", "its_import"),
    [
        ("tests/test_shop.py", "shop.eu.price", "tests/{}/test_price.py", "bank.price"),
        ("tests/test_shop.py", "shop.eu.price", "tests/{}/test_price.py", "shop.us.price"),
        ("shop/eu/tests/test_price.py", "..price", "bank/test_{}.py", "bank.price"),
        ("tests/test_price.py", "shop.eu.price", "tests/test_{}.py", "shop.eu.price"),
    ],
)
def test_a_modules_own_tests_are_not_crowded_out(project, own, imported, rival, its_import):
    rivals = {rival.format(f"a{n}"): of_fee(its_import) for n in range(30)}
    assert related(project, rivals | {own: of_fee(imported)}, "shop/eu/price.py")[0] == own


def test_a_name_that_a_package_offers_again_is_followed_through_dots(project):
    files = {
        "shop/__init__.py": "from .price import fee\n",
        "shop/api/unit/test_up.py": of_fee("..."),
        "shop/api/unit/test_another_package.py": of_fee(".."),
    }
    assert related(project, files) == ["shop/api/unit/test_up.py"]


def test_a_plugins_fixture_brings_in_the_tests_that_ask_for_it(project):
    plugin = "from shop.price import fee\n\n@pytest.fixture\ndef charge():\n    return fee(2)\n"
    files = {
        "fixtures.py": plugin,
        "test_order.py": "def test_order(charge):\n    assert charge == 4\n",
        "test_other.py": "def test_other(tmp_path):\n    assert tmp_path\n",
    }
    assert related(project, files) == ["test_order.py"]


INI = "testpaths =\n  tests\n  plugins/*/tests\npython_files = *_tests.py\n"
INI += "addopts = -q --ignore tests/manual\n"
TOML = 'testpaths = ["tests", "plugins/*/tests"]\npython_files = ["*_tests.py"]\n'
TOML += 'addopts = ["--ignore=tests/manual"]\n'
SETTINGS = {
    "pytest.ini": f"[pytest]\n{INI}",
    "tox.ini": f"\ufeff[pytest]\n{INI}".replace("\n", "\r\n"),
    "setup.cfg": f"[tool:pytest]\n{INI}",
    "pytest.toml": f"[pytest]\n{TOML}",
    "pyproject.toml": f"[tool.pytest.ini_options]\n{TOML}",
}


@pytest.mark.parametrize("name", SETTINGS)
def test_pytests_settings_say_what_the_suite_is(project, name):
    taken = ["plugins/x/tests/test_x.py", "tests/fee_tests.py"]
    tests = dict.fromkeys([*taken, "tests/manual/test_m.py", "docs/test_d.py"], of_fee("shop"))
    assert related(project, tests | {name: SETTINGS[name]}) == taken
    assert list(find_suite(project.root, (), {})) == [project.root / path for path in taken]


@pytest.mark.parametrize(
    ("files", "is_taken"),
    [
        ({"pytest.ini": "", "tox.ini": "[pytest]\ntestpaths = tests"}, True),
        ({".pytest.ini": "[pytest]", "setup.cfg": "[tool:pytest]\ntestpaths = tests"}, True),
        ({"pyproject.toml": "[project]", "tox.ini": "[pytest]\ntestpaths = tests"}, False),
        ({"pytest.ini": "[pytest]\ntestpaths = tests ."}, True),
        ({"pytest.ini": "[pytest]\ntestpaths = tests more\naddopts = --ignore=more"}, True),
        ({"pytest.ini": "[pytest]\nnorecursedirs = m*"}, False),
        ({"pytest.ini": "no section"}, True),
    ],
)
def test_the_settings_that_count_are_those_that_pytest_obeys(project, files, is_taken):
    tests = dict.fromkeys(["tests/test_a.py", "more/test_b.py"], of_fee("shop"))
    assert ("more/test_b.py" in related(project, tests | files)) == is_taken


def test_an_old_failure_elsewhere_in_a_small_suite_is_not_passed_over_in_silence(project):
    project.settings('checks.types = "off"')
    project.write("test_app.py", WEAK)
    project.write("test_far.py", "def test_far():\n    open('.git/HEAD')\n")
    detail = project.check(RIGHT_AREA, AREA).check("tests")["detail"]
    assert detail.endswith("1 other test failed, also without the change.")


def test_a_small_suite_is_run_whole(project):
    project.settings('checks.types = "off"')
    project.write("test_app.py", WEAK)
    project.write("test_far.py", UNNAMED)
    assert "test_six" in project.check(RIGHT_AREA, AREA).check("tests")["detail"]


@pytest.mark.parametrize(
    "far", [UNNAMED * 151, "import time\n\ntime.sleep(60)\n" + UNNAMED], ids=["large", "slow"]
)
def test_the_files_that_were_not_run_are_counted(project, monkeypatch, far):
    monkeypatch.setattr(widening, "_SECONDS_FOR_SMALL", 2)
    project.settings('checks.types = "off"')
    project.write("test_app.py", WEAK)
    project.write("test_far.py", far)
    found = project.check(RIGHT_AREA, AREA).check("tests")
    assert found["status"] == "passed"
    assert found["detail"].endswith("Not run: 1 other test file.")


def test_a_test_that_the_time_limit_ends_is_not_said_to_have_failed_before(project):
    project.settings('checks.types = "off"\ntests.seconds = 3')
    project.write("test_app.py", f"{WEAK}\ndef test_slow():\n    __import__('time').sleep(60)\n")
    detail = project.check(RIGHT_AREA, AREA).check("tests")["detail"]
    assert "did not finish in 3 s" in detail
    assert "failed before" not in detail


@pytest.mark.behavior("warn")
def test_a_test_that_misses_the_change_does_not_vouch_for_its_behavior(project):
    project.write("test_app.py", "import app\n\ndef test_it():\n    assert app.area\n")
    assert "no test says that the new behavior is right" in str(
        project.check(RIGHT_AREA, AREA).json
    )
