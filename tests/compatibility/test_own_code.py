"""Rule functions, tools and ignore comments, in the forms that release 3c7b14c documents."""

import json
import venv

import pytest

from tests.support.agent import ANSWER, acting

pytestmark = pytest.mark.usefixtures("quick")

RULES = """\
import ast


def no_print(source, path):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "print":
            yield node, "Use logging."


def name_it(source, path):
    return [(1, f"This is {path}.")]
"""
TOOLS = '''\
from fnmatch import fnmatch
from pathlib import Path


def owners(path: str) -> str:
    """Say which team owns a file of the project."""
    rows = [line.split() for line in Path("CODEOWNERS").read_text().splitlines()]
    found = [" ".join(row[1:]) for row in rows if row and fnmatch(path, row[0])]
    return found[-1] if found else "Nobody owns it."


async def echo(count: int, share: float, names: list[str], loud: bool = True):
    """Give the arguments back."""
    return [count, share, names, loud]
'''
JOB = "def run(job):\n    print(job)\n    print(job)  # techlead: ignore[zen, no-print]\n"


def rule(name, checker):
    return f'[[rules]]\nid = "{name}"\ntext = "A rule."\n{checker}\n'


@pytest.fixture
def package(tmp_path_factory, configure):
    """The user's interpreter, with a package that offers a rule and a tool."""
    environment = tmp_path_factory.mktemp("environment")
    venv.create(environment, symlinks=True)
    packages = next(environment.rglob("site-packages"))
    (packages / "team.py").write_text(f'{RULES}\n\ndef sky():\n    "Look up."\n    print("Rain")\n')
    (info := packages / "team-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: team\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[techlead.rules]\nquiet = team:no_print\n[techlead.tools]\nweather = team:sky\n"
    )
    configure(f"python = '{environment}'")


@pytest.mark.parametrize(
    "checker",
    [
        'function = "tools/rules.py:no_print"',
        'function = "tools.rules:no_print"',
        'entry_point = "quiet"',
    ],
)
def test_a_rule_function_and_the_comment_that_waives_it(expect, project, package, checker):
    named = rule("named", 'function = "tools/rules.py:name_it"')
    project.settings(f'ignore = ["zen"]\n{named}{rule("no-print", checker)}')
    project.write("tools/rules.py", RULES)
    project.write("jobs/job.py", JOB)
    expect("trust", {"code": True})
    findings = [
        {"rule": "named", "line": 1, "message": "This is jobs/job.py."},
        {"rule": "no-print", "line": 2, "quote": "print(job)", "message": "Use logging."},
    ]
    expect("review jobs", {"findings": findings, "unreviewed": []}, 1)


def test_a_rule_function_is_the_guards_rules_check(expect, project):
    no_print = rule("no-print", 'function = "rules.py:no_print"')
    project.write("techlead.toml", project.read("techlead.toml") + no_print)
    project.write("rules.py", RULES)
    expect("trust", {"code": True})
    result = project.check(
        "def run(job):\n    job()\n", "def run(job):\n    job()\n    print(job)\n"
    )
    assert (result.code, result.check("rules")["status"]) == (1, "failed")


def test_tools_of_ones_own(expect, project, endpoint, package):
    project.write("techlead_tools.py", TOOLS)
    project.write("CODEOWNERS", "*.py @core\nbilling/* @money\n")
    expect("trust", {"code": True})
    owners = ("owners", {"path": "billing/tax.py"})
    echo = ("echo", {"count": 2, "share": 0.5, "names": ["a"]})
    endpoint.script_structured(acting([owners, echo, ("weather", {})]))
    endpoint.script(ANSWER)
    steps = expect("ask Who?", {"steps": [{"status": "done"}] * 3})["steps"]
    owner, echoed, weather = (step["result"].strip() for step in steps)
    assert (owner, json.loads(echoed), weather) == ("@money", [2, 0.5, ["a"], True], "Rain")
    assert "Say which team owns a file of the project." in str(endpoint.requests[0])
