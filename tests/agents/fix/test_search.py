"""Fix with a small model, as a search."""

from pathlib import Path

import pytest

from techlead.agents.fix.search.line_prompts import LinePrompt
from techlead.agents.fix.search.lines import Site
from techlead.agents.fix.search.units import find_units
from techlead.core.document import Document, Span
from tests.support.verdicts import SMALL_MODEL

COUNTING = """\
import functools


class Clock:
    def __init__(self):
        self.__step = 1

    @functools.cache
    def ticks(self, left: int):
        count = 0
        while left > 1:
            left -= self.__step
            count += 1
        return count
"""


def test_a_slip_is_mended_past_hanging_edits_and_a_rival_is_shown(project, endpoint, monkeypatch):
    monkeypatch.setattr("techlead.agents.fix.search.trials._MARGIN", 1)  # For speed.
    project.write("clock.py", COUNTING)
    project.write(
        "test_clock.py",
        "from clock import Clock\n\n\ndef test_ticks():\n    assert Clock().ticks(3) == 3\n",
    )
    off = 'checks.types = "off"\nchecks.tests = "off"\nignore = ["python-only", "zen"]'
    project.settings(off, judge="block")
    endpoint.script("pass")
    result = project.run(
        "fix", "--test", "test_clock.py", "--apply", "--json", "--model", SMALL_MODEL
    )
    assert result.code == 0
    assert project.read("clock.py") == COUNTING.replace("left > 1", "left >= 1")
    assert "No model wrote this edit" in result.check("failure")["detail"]
    assert "The tests allow another fix too: " in result.check("failure")["detail"]
    assert result.json["differences"]
    assert endpoint.labelled == []
    assert "        <MISSING LINE>\n            left -= " in "".join(map(prompt, endpoint.requests))


def prompt(request):
    return request["messages"][0]["content"]


@pytest.mark.parametrize(
    "reply",
    [
        "if not name:\n    return ''",
        "Here is the line:\n```python\nif not name:  # None.\n    return ''\n```\nIt guards.",
        "```python\ndef first(name):\n    if not name:\n        return ''\n    return name[0]\n```",
    ],
    ids=["bare", "explained", "retyped"],
)
def test_a_guard_is_read_from_a_chat_reply(reply):
    document = Document(Path("/app.py"), "def first(name):\n    return name[0]\n")
    [unit] = find_units([(document, Span(0, 2))])
    asked = LinePrompt(Site(unit, unit.node.body[0], 0), is_free=True)
    assert asked.lines_in(reply)[:2] == ["if not name:", "return ''"]


def test_the_model_writes_one_line_without_seeing_the_faulty_one(project, endpoint):
    project.write("words.py", "def initials(name):\n    return None  # Upper case.\n")
    project.write(
        "test_words.py",
        "def test_initials():\n    from words import initials\n\n"
        "    assert initials('Ada King') == 'AK'\n",
    )
    endpoint.pages["/v1/models"] = {"data": [{"id": SMALL_MODEL, "owned_by": "llamacpp"}]}
    line = ' "".join(word[0] for word in name.split())'
    endpoint.script_continuations(" name\n", f"{line}  # Done.\nprint(1)\n", " name\n")
    result = project.run("fix", "words.py::initials", "--apply", "--json", "--model", SMALL_MODEL)
    assert result.code == 0
    assert project.read("words.py") == f"def initials(name):\n    return{line}  # Upper case.\n"
    assert "rests on a model's line" in result.check("failure")["detail"]
    prompts = {body["prompt"].removesuffix("    return") for body in endpoint.continued}
    assert len(prompts) == 1
    assert prompts.pop().endswith("== 'AK'\n\ndef initials(name):\n")
    assert endpoint.requests == []
