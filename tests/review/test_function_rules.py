"""Rules that are Python functions: in a review, and in the guard."""

import subprocess
import sys

import pytest

from techlead.core.trust import Trust, grant_trust
from techlead.guard.checks.rules import functions
from tests.support.cli import fenced
from tests.support.reviews import places, unreviewed

NO_PRINT = """\
import ast


def no_print(source, path):
    print("A rule may chatter.")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "print":
            yield node, "Use logging."
"""
SETTINGS = """\
ignore = ["zen"]
checks = {{types = "off", tests = "off", behavior = "off", judge = "off"}}

[[rules]]
id = "no-print"
text = "Nothing is printed."
paths = ["app.py"]
{checker}
"""
PRINTS = 'def run(job):\n    name = "é"; print(name)\n    job.start()\n'


@pytest.fixture
def ruled(project, endpoint):
    project.write("techlead.toml", SETTINGS.format(checker='function = "team/rules.py:no_print"'))
    project.write("team/rules.py", NO_PRINT)
    project.write("app.py", PRINTS)
    grant_trust(project.root, Trust(code=True))
    return project


@pytest.mark.parametrize("name", ["team/rules.py:no_print", "team.rules:no_print"])
def test_a_review_needs_no_model_for_it(ruled, endpoint, name):
    ruled.write("techlead.toml", SETTINGS.format(checker=f'function = "{name}"'))

    [finding] = ruled.run("review", "--json").json["findings"]

    assert (finding["line"], finding["column"], finding["quote"]) == (2, 17, "print(name)")
    assert finding["message"] == "Use logging." and not endpoint.received


def test_without_trust_it_is_reported_as_not_checked(project, endpoint):
    project.write("techlead.toml", SETTINGS.format(checker='function = "rules.py:no_print"'))
    project.write("rules.py", NO_PRINT)
    project.write("old.py", "x = 1\n")
    project.write("app.py", PRINTS)

    review = project.run("review", "--json", "app.py")
    check = project.run("check", "app.py", "--against", "old.py", "--json").check("rules")

    assert (review.code, places(review)) == (1, [])
    assert "techlead trust" in unreviewed(review)["app.py"]
    assert check["status"] == "skipped" and "techlead trust" in check["detail"]


def test_an_entry_point_of_the_users_own_interpreter_needs_no_trust(
    project, tmp_path_factory, scratch_home
):
    environment = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    [packages] = environment.glob("[lL]ib/**/site-packages")
    (packages / "team_rules.py").write_text(NO_PRINT)
    (info := packages / "team_rules-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: team-rules\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[techlead.rules]\nquiet = team_rules:no_print\n")
    (scratch_home / "config").mkdir()
    (scratch_home / "config" / "config.toml").write_text(f"python = '{environment}'")
    project.write("techlead.toml", SETTINGS.format(checker='entry_point = "quiet"'))
    project.write("team_rules.py", "raise SystemExit('The project must not stand in for it.')")
    project.write("app.py", PRINTS)

    assert places(project.run("review", "--json", "app.py")) == [("app.py", 2)]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("raise KeyError('oops')", "raised KeyError: 'oops'"),
        ("while True: pass", "ran for more than"),
        ("import os; os._exit(3)", "status 3"),
        ("return ['words']", "a violation is a pair"),
        ("return [(99, 'Far.')]", "line 99"),
        ("return (", "could not be loaded (SyntaxError"),
    ],
)
def test_a_faulty_rule_does_not_sink_the_others(ruled, monkeypatch, body, said):
    if "while" in body:
        monkeypatch.setattr(functions, "SECONDS_TO_START", 4)
    faulty = '\n[[rules]]\nid = "faulty"\ntext = "Any."\nfunction = "faulty.py:rule"\n'
    ruled.write("techlead.toml", ruled.read("techlead.toml") + faulty)
    ruled.write("faulty.py", f"def rule(source, path):\n    {body}\n")

    result = ruled.run("review", "--json", "app.py")

    assert places(result) == [("app.py", 2)] and said in unreviewed(result)["app.py"]


def test_it_guards_a_generated_change_for_new_violations_only(ruled, endpoint):
    endpoint.script(fenced(f"{PRINTS}    print(job)\n"), fenced(f"{PRINTS}    job.wait()\n"))

    result = ruled.run("edit", "app.py::run", "Wait for it", "--json")

    assert (result.json["attempts"], result.check("rules")["status"]) == (2, "passed")
    assert "Nothing is printed." in endpoint.requests[0]["messages"][0]["content"]
    assert "`print(job)`: Use logging." in endpoint.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("ending", "code", "found"),
    [("", 1, ["no-print"]), ("  # techlead: ignore[no-print]", 0, ["shape"])],
)
def test_it_guards_a_persons_change_with_no_model(ruled, endpoint, ending, code, found):
    ruled.write("old.py", PRINTS)
    ruled.write("app.py", f"{PRINTS}    print(job){ending}\n")

    result = ruled.run("check", "app.py", "--against", "old.py", "--json")

    rules = [finding["rule"] for finding in result.json["findings"] if finding["line"] == 4]
    assert (result.code, rules, endpoint.received) == (code, found, [])
