"""What a model is shown before it changes a selection."""

import pytest

from tests.support.cli import fenced
from tests.support.ledger import LEDGER, TESTS, prompt_of
from tests.support.verdicts import SMALL_MODEL

EXIT = "def __exit__(self, *error):\n    self.entries.clear()\n"
WITH = f"""{LEDGER}
    def __enter__(self):
        return self

    {EXIT.replace("    self", "        self")}"""
WITH_TEST = """

def test_kept(ledger):
    with ledger:
        pass
    assert ledger.entries == [100]
"""


@pytest.mark.parametrize("model", [(), ("--model", SMALL_MODEL)], ids=["capable", "small"])
def test_a_failure_that_is_reached_only_through_with_is_told_and_must_go(project, endpoint, model):
    project.write("books/ledger.py", WITH)
    project.write("tests/test_books.py", TESTS + WITH_TEST)
    endpoint.script(fenced(EXIT))
    result = project.run("fix", "books/ledger.py::Ledger.__exit__", "--json", *model)
    assert result.code == 1
    assert "test_kept` still fails" in result.json["reason"]
    rewrite = prompt_of(endpoint, -1)
    assert "assert [] == [100]" in rewrite
    assert "test_gross`" not in rewrite
    assert ("with ledger:" in rewrite) == (not model)


def test_with_an_instruction_a_failing_test_is_told_but_need_not_pass(project, endpoint):
    project.write("tests/test_books.py", TESTS)
    endpoint.script(fenced("def tax(net):\n    return max(net, 0) * 2 // 100\n"))
    assert project.run("fix", "books/rates.py::tax", "It can be negative").code == 0
    assert "assert 102 == 120" in prompt_of(endpoint)


def test_a_method_of_a_long_class_comes_with_the_class_its_callers_and_tests(project, endpoint):
    fields = "".join(f"        self.field_{n} = {n}\n" for n in range(40))
    methods = "".join(
        f"\n    def get_{n}(self):\n        return self.field_{n}\n" for n in range(40)
    )
    others = "".join(f"\n\ndef unrelated_{n}():\n    return {n}\n" for n in range(1500))
    long = LEDGER.replace("        self.entries = []\n", f"{fields}        self.entries = []\n")
    project.write("books/ledger.py", long + methods + others)
    project.write(
        "books/report.py", "def line(ledger: 'Ledger'):\n    return f'{ledger.gross()} due'\n"
    )
    project.write("tests/test_books.py", TESTS)
    endpoint.script("No.")
    project.run("edit", "books/ledger.py::Ledger.gross", "Round it")
    text = prompt_of(endpoint)
    for wanted in (
        "self.entries = []",
        "def get_39",
        "} due'",
        "net * 2 // 100",
        "def test_gross",
        "def ledger():",
    ):
        assert wanted in text
    assert "return 1499" not in text


def test_the_projects_guidance_is_in_the_stable_start_of_the_prompt(project, endpoint):
    project.write("CLAUDE.md", "Use tabs.\n")
    project.write("AGENTS.md", "Money is in cents.\n")
    endpoint.script("No.")
    for name in ("tax", "share"):
        project.run("edit", f"books/rates.py::{name}", "Round it")
    first, second = (request["messages"] for request in endpoint.requests)
    assert "Money is in cents." in first[0]["content"]
    assert "Use tabs." not in first[0]["content"]
    assert first[0] == second[0]
    start = first[1]["content"].partition("len(people)")[0]
    assert second[1]["content"].startswith(start)


def test_guidance_is_not_read_through_a_link_to_a_secret(project, endpoint):
    project.write(".env", "SHOP_MOTTO=all the best\n")
    (project.root / "AGENTS.md").symlink_to(".env")
    endpoint.script("No.")
    project.run("edit", "books/rates.py::tax", "Round it")
    assert "all the best" not in prompt_of(endpoint)
