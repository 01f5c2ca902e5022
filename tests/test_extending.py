"""The examples of docs/extending.md, each added to a copy of the package as a file and a line."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import techlead
from tests.support.agent import ANSWER, acting
from tests.support.cli import AREA, RIGHT_AREA, fenced
from tests.support.reference import DOCS

PAGE = (DOCS / "extending.md").read_text(encoding="utf-8")
CHECK, TOOL, ACTION = re.findall(r"(?s)```(?:python|text)\n(.*?)```", PAGE)
WITH_BREAKPOINT = "def area(w, h):\n    breakpoint()\n    return w + h\n"


@pytest.fixture
def extended(tmp_path_factory):
    """Adds a file and a line to a copy of the package, and returns a way to run that copy."""
    package = tmp_path_factory.mktemp("copy") / "techlead"
    shutil.copytree(Path(techlead.__file__).parent, package)

    def run(*words):
        environment = {**os.environ, "PYTHONPATH": str(package.parent), "COLUMNS": "100"}
        command = [sys.executable, "-m", "techlead", *words]
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    def extend(name, text, *, listed_in, line, before):
        (package / name).write_text(text, encoding="utf-8")
        listing = (package / listed_in).read_text(encoding="utf-8")
        assert listing.count(before) == 1
        (package / listed_in).write_text(
            listing.replace(before, f"{line}\n{before}"), encoding="utf-8"
        )
        return run

    return extend


@pytest.fixture
def with_check(extended):
    return extended(
        "guard/checks/breakpoints.py",
        CHECK,
        listed_in="core/checks.py",
        line='"breakpoints",',
        before='    "types",',
    )


def test_a_new_check_prints_what_the_page_shows_and_has_a_setting(project, with_check):
    project.write("old.py", AREA)
    project.write("app.py", WITH_BREAKPOINT)
    shown = re.search(r"(?s)```console\n\$ techlead ([^\n]*)\n(.*?)```", PAGE)

    assert with_check(*shown[1].split()).split() == shown[2].split()

    project.settings('checks.breakpoints = "warn"')
    result = json.loads(with_check(*shown[1].split(), "--json", "--require", "breakpoints"))
    assert result["status"] == "ok"
    assert {check["name"]: check["status"] for check in result["checks"]}["breakpoints"] == "warned"


def test_a_model_is_told_what_a_new_check_found(project, endpoint, with_check):
    endpoint.script(fenced(WITH_BREAKPOINT), fenced(RIGHT_AREA))

    result = json.loads(with_check("fix", "app.py::area", "--apply", "--json"))

    assert result["attempts"] == 2
    assert "Remove `breakpoint()`" in endpoint.requests[1]["messages"][-1]["content"]
    assert project.read() == RIGHT_AREA


def test_the_agent_uses_a_new_tool(project, endpoint, extended):
    run = extended(
        "tools/counting.py",
        TOOL,
        listed_in="tools/catalog.py",
        line='"counting:count_lines",',
        before='    "history:git_diff",',
    )
    endpoint.script(ANSWER)
    endpoint.script_structured(acting([("count_lines", {"path": "app.py"})]))

    [step] = json.loads(run("ask", "How long is app.py?", "--json"))["steps"]

    assert step["result"] == "It has 2 lines."


def test_a_new_action_is_a_command_and_is_held_to_its_fields(project, endpoint, extended):
    run = extended(
        "prompts/actions/modernize.md",
        "Use newer syntax.",
        listed_in="core/actions.py",
        line=ACTION,
        before='        Action("document"',
    )
    endpoint.script(fenced(RIGHT_AREA))

    result = json.loads(run("modernize", "app.py::area", "--json"))

    assert "Use newer syntax." in endpoint.requests[0]["messages"][-1]["content"]
    assert result["reason"].startswith("The behavior check failed")
