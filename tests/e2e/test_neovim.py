"""Headless Neovim, set up by the snippet in the docs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lsp.area import NEW_AREA, OLD_AREA, fenced
from tests.support.agent import ANSWER, acting
from tests.support.money import MENDED, PRICES, QUOTE, RULES, money_judge
from tests.support.task_script import EXPORT, TaskScript
from tests.support.verdicts import all_pass

pytestmark = pytest.mark.e2e

ROOT = Path(__file__).parents[2]


@pytest.fixture
def neovim(tmp_path, endpoint):
    """Takes steps in app.py, and returns each buffer's text by its name."""
    snippet = re.search(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.DOTALL)[1]
    (init := tmp_path / "init.lua").write_text(snippet)
    (project := tmp_path / "my café").mkdir()
    (project / "techlead.toml").write_text(RULES)
    endpoint.script(fenced(NEW_AREA))
    endpoint.script_structured(all_pass)

    def run(text, *steps):
        (project / "app.py").write_text(text, encoding="utf-8")
        script = Path(__file__).with_name("neovim.lua")
        finished = subprocess.run(
            [ROOT / ".tools/editors/bin/nvim", "--headless", "-n", "-u", init, "-l", script],
            cwd=project,
            env=os.environ
            | {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
            | {"STEPS": json.dumps([step.split(" ", 1) for step in steps])}
            | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout)

    return run


def test_an_instruction_in_a_comment_becomes_an_edit(neovim):
    texts = neovim(
        f"# techlead do: multiply\n{OLD_AREA}",
        *("act Do: multiply", "answer Show diff", "see # ruff passed", "answer Apply"),
        "see height):\n    return width *",
    )
    assert texts["app.py"] == NEW_AREA


def test_refine(neovim):
    texts = neovim(
        f"# techlead refine: multiply\n{OLD_AREA}",
        *("act Refine: multiply", "answer Apply", "see width * height"),
    )
    assert texts["app.py"] == NEW_AREA


def test_a_finding_is_on_its_quote_and_can_be_fixed(neovim, endpoint):
    endpoint.script(fenced(MENDED))
    endpoint.script_structured(money_judge)
    texts = neovim(
        PRICES,
        *("act Review", f"underlined {QUOTE}", "go float", "act Fix with Tech Lead"),
        *("answer Apply", "see str(cents)"),
    )
    assert texts["app.py"] == PRICES.replace(QUOTE, "cents")


def test_an_answer_opens_as_a_document(neovim, endpoint):
    endpoint.script(ANSWER)
    endpoint.script_structured(acting())
    texts = neovim(f"# techlead ask: why?\n{OLD_AREA}", "act Ask: why?", "see It adds them")
    assert [name[-3:] for name, text in texts.items() if ANSWER in text] == [".md"]


def test_tasks_are_run_read_and_accepted(neovim, endpoint):
    endpoint.script_structured(TaskScript(creations=[]))
    texts = neovim(
        "# techlead objective: CSV export\n",
        *("act Objective: CSV", "hear first task", "act Run tasks", "hear left"),
        *("act Show the tasks' results", "see +def to_csv", "go objective"),
        *("act Accept the tasks' changes", "see rows):\n    return"),
    )
    assert texts["export.py"] == EXPORT
