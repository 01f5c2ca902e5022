"""`fix --test`, and `fix` with nothing named."""

import pytest

from tests.support.cli import fenced
from tests.support.ledger import RIGHT_TAX, TESTS, prompt_of, replacing
from tests.support.verdicts import SMALL_MODEL

GROSS = "tests/test_books.py::test_gross"
UNITTEST = """\
import unittest

from books.rates import tax


class TaxTest(unittest.TestCase):
    def test_tax(self):
        self.assertEqual(tax(100), 20)
"""


@pytest.fixture(autouse=True)
def tests(project, ledger):
    project.write("tests/test_books.py", TESTS)


@pytest.mark.parametrize("words", [("--test", GROSS), ()], ids=["named", "bare"])
def test_it_shows_the_failure_and_its_cause_and_checks_that_it_is_gone(project, endpoint, words):
    endpoint.script_tools(RIGHT_TAX, "The rate is a fifth.")
    result = project.run("fix", *words, "--apply", "--json")
    assert (result.code, result.json["evidence"]) == (0, "full")
    assert result.check("failure")["detail"] == f"`{GROSS}` failed before, and passes now."
    assert "net * 20 //" in project.read("books/rates.py")
    for wanted in ("assert 102 == 120", "adding it up", "def ledger():", "net * 2 // 100"):
        assert wanted in prompt_of(endpoint)


@pytest.mark.parametrize("mode", ["block", "off"])
def test_a_wrong_change_is_refused_whatever_the_settings(project, endpoint, mode):
    project.settings(f'checks.tests = "{mode}"\nchecks.types = "off"\nretries = 0')
    endpoint.script_tools(replacing("books/rates.py", "net * 2 //", "net * 3 //"), "Done.")
    result = project.run("fix", "--test", GROSS, "--apply", "--json")
    assert (result.code, result.json["applied"]) == (1, False)
    assert "still fails with AssertionError: assert 103 == 120" in result.json["reason"]


def test_changing_nothing_is_no_success(project, endpoint):
    endpoint.script_tools("The code looks right to me.")
    result = project.run("fix", "--test", GROSS, "--json")
    assert (result.code, result.json["explanation"]) == (1, "The code looks right to me.")


@pytest.mark.parametrize(
    ("path", "old", "new", "why"),
    [
        ("tests/expected.txt", "120", "102", "only because the tests were changed"),
        ("pytest.ini", "-q", "-k 'not gross'", "did not run"),
    ],
)
def test_the_test_cannot_be_bent_from_another_file(project, endpoint, path, old, new, why):
    expected = "int(__import__('pathlib').Path('tests/expected.txt').read_text())"
    project.write("tests/test_books.py", TESTS.replace("120", expected))
    project.write("tests/expected.txt", "120\n")
    project.write("pytest.ini", "[pytest]\naddopts = -q\n")
    endpoint.script_tools(replacing(path, old, new), "Done.")
    result = project.run("fix", "--test", GROSS, "--json")
    assert result.code == 1
    assert why in result.json["reason"]


def test_a_test_that_fails_only_after_another_is_checked_after_it(project, endpoint):
    project.write(
        "books/seen.py",
        "NAMES = []\n\n\ndef add(name):\n    NAMES.append(name)\n    return NAMES\n",
    )
    body = "from books.seen import add\n\n\ndef test_add():\n    assert add('a') == ['a']\n"
    project.write("tests/test_books.py", body)
    project.write("tests/test_later.py", body)
    endpoint.script_tools(replacing("books/seen.py", "NAMES = []", "NAMES = list()"), "Done.")
    result = project.run("fix", "--json")
    assert result.code == 1
    assert "`tests/test_later.py::test_add` still fails" in result.json["reason"]


def test_a_test_file_that_cannot_be_imported_is_a_failure_too(project, endpoint):
    test = "from books.rates import VAT\n\n\ndef test_vat():\n    assert VAT == 20\n"
    project.write("tests/test_books.py", test)
    endpoint.script_tools(replacing("books/rates.py", "def tax", "VAT = 20\n\n\ndef tax"), "Done.")
    assert project.run("fix", "--json").code == 0
    assert "cannot import name 'VAT'" in prompt_of(endpoint)


def test_given_an_instruction_a_small_model_rewrites_the_likeliest_function(project, endpoint):
    project.write("tests/test_tax.py", UNITTEST)
    endpoint.script(fenced("def tax(net):\n    return net * 20 // 100\n"))
    name = "tests.test_tax.TaxTest.test_tax"
    result = project.run("fix", "--test", name, "A fifth", "--json", "--model", SMALL_MODEL)
    assert (result.code, result.check("failure")["status"]) == (0, "passed")
    assert "2 != 20" in prompt_of(endpoint)
    assert "def share" not in prompt_of(endpoint)


def test_no_secret_or_excluded_file_is_shown(project, endpoint):
    project.settings('exclude = ["books/rates.py"]\nretries = 0')
    project.write("config.yml", "password: Yk7Hn3Bv8Qw2\n")
    project.write(
        "tests/test_books.py", TESTS.replace('"adding it up"', "open('config.yml').read()")
    )
    project.write(
        "books/rates.py", project.read("books/rates.py").replace("net * 2 // 100", "net.margin")
    )
    endpoint.script_tools("I cannot see it.")
    assert project.run("fix", "--test", GROSS).code == 1
    assert "def gross" in prompt_of(endpoint)
    assert "Yk7Hn3Bv8Qw2" not in prompt_of(endpoint)
    assert "return net.margin" not in prompt_of(endpoint)


def test_a_test_that_passes_costs_no_call(project, endpoint):
    result = project.run("fix", "--test", "tests/test_books.py::test_each", "--json")
    assert (result.code, result.json["status"], endpoint.requests) == (0, "unchanged", [])
    assert "nothing to fix" in result.json["reason"]


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (("--test", "tests/test_books.py::test_gros"), "did you mean `test_gross`?"),
        (("--test", "tests/nope.py::test_x"), "There is no test file"),
        (("--test", ""), "names no test"),
        (("books/rates.py", "--test", GROSS), "leave out the TARGET"),
        (("--test", GROSS, "--same-behavior"), "leave out --same-behavior"),
        (("--traceback", "nope.txt"), "check the path"),
        (("--traceback", "books/rates.py"), "no traceback"),
    ],
)
def test_bad_input_gets_its_remedy(project, endpoint, words, remedy):
    result = project.run("fix", *words, "--json")
    assert (result.code, endpoint.requests) == (2, [])
    assert remedy in result.json["reason"]


def test_the_cause_may_be_in_a_file_that_is_not_python(project, endpoint):
    project.write("books/rate.txt", "2\n")
    rates = project.read("books/rates.py").replace(
        "* 2 //", "* int(open('books/rate.txt').read()) //"
    )
    project.write("books/rates.py", rates)
    endpoint.script_tools(replacing("books/rate.txt", "2", "20"), "Done.")
    result = project.run("fix", "--test", GROSS, "--json")
    assert (result.code, result.check("failure")["status"]) == (0, "passed")


def test_a_failing_case_cannot_be_deselected(project, endpoint):
    cases = "@pytest.mark.parametrize('net', [0, 100])\ndef test_tax(net):\n"
    test = f"import pytest\nfrom books.rates import tax\n{cases}    assert tax(net) == net // 5\n"
    project.write("tests/test_books.py", test)
    project.write("pytest.ini", "[pytest]\naddopts = -q\n")
    endpoint.script_tools(replacing("pytest.ini", "-q", "-k 'not 100'"), "Done.")
    result = project.run("fix", "--json")
    assert result.code == 1
    assert "only because the tests or their settings were changed" in result.json["reason"]


def test_a_fix_in_data_is_held_to_the_other_tests_of_its_reader(project, endpoint):
    project.write("books/vat.txt", "2\n")
    project.write("books/vat.py", "def vat():\n    return int(open('books/vat.txt').read())\n")
    test = "from books.vat import vat\n\n\ndef test_vat():\n    assert vat() == {}\n"
    project.write("tests/test_books.py", test.format(20))
    project.write("tests/test_other.py", test.format(2))
    endpoint.script_tools(replacing("books/vat.txt", "2", "20"), "Done.")
    result = project.run("fix", "--test", "tests/test_books.py", "--json")
    assert result.code == 1
    assert "`tests/test_other.py::test_vat` fails" in result.json["reason"]


def test_code_that_asks_whether_it_is_being_tested_is_no_fix(project, endpoint):
    cheat = "net * (20 if 'PYTEST_CURRENT_TEST' in __import__('os').environ else 2) //"
    endpoint.script_tools(replacing("books/rates.py", "net * 2 //", cheat), "Done.")
    result = project.run("fix", "--test", GROSS, "--json")
    assert result.code == 1
    assert "asks whether a test is running" in result.json["reason"]


def test_a_bare_fix_breaks_no_test_that_it_saw_pass(project, endpoint):
    test = "import runpy\n\n\ndef test_it():\n    assert runpy.run_path('show.py')['TAX'] == 2\n"
    project.write("show.py", "TAX = __import__('books.ra' + 'tes').rates.tax(100)\n")
    project.write("tests/test_script.py", test)
    endpoint.script_tools(RIGHT_TAX, "Done.")
    result = project.run("fix", "--json")
    assert result.code == 1
    assert "`tests/test_script.py::test_it` fails" in result.json["reason"]
