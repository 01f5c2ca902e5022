"""A change is held to what it is for, whichever way it was made."""

import pytest

from tests.lsp.area import fenced
from tests.support.agent import acting
from tests.support.lsp_client import span

LIMIT = "def limit(n):\n    if n is None:\n        return 10\n    return n\n"
LABEL = 'def label(n: float):\n    return "%d" % n\n'


def check_named(name, proposal):
    return next(check for check in proposal["checks"] if check["name"] == name)


def ending(client):
    """The proposal. The agent's steps and the diagnostics that come before it are passed over."""
    proposal = client.proposal()
    client.take_all()
    return proposal


def replacing(code):
    return acting([("replace_definition", {"path": "app.py", "name": "limit", "code": code})])


@pytest.mark.parametrize("uses_edit_tool", [True, False])
def test_simplify_through_the_agent_is_compared(rich, app, endpoint, uses_edit_tool):
    wrong = "def limit(n):\n    return n or 10\n"
    endpoint.script(fenced(wrong))
    endpoint.script_structured(replacing(wrong) if uses_edit_tool else acting())

    rich.command("edit", uri=rich.open(app, LIMIT), range=span(1, 4), action="simplify", agent=True)

    proposal = ending(rich)
    assert proposal["status"] == "refused"
    assert check_named("behavior", proposal)["status"] == "failed"
    assert "now returns 10" in proposal["counterexample"]["text"]


def test_a_sound_simplification_by_the_agent_passes(rich, app, endpoint):
    endpoint.script_structured(replacing("def limit(n):\n    return 10 if n is None else n\n"))

    rich.command("edit", uri=rich.open(app, LIMIT), range=span(1, 4), action="simplify", agent=True)

    proposal = ending(rich)
    assert proposal["status"] == "ok"
    assert check_named("behavior", proposal)["status"] == "passed"


def test_docstrings_by_the_agent_may_not_change_code(rich, app, endpoint):
    endpoint.script_structured(
        replacing('def limit(n):\n    """The limit."""\n    return n or 10\n')
    )

    rich.command("edit", uri=rich.open(app, LIMIT), range=span(1, 4), action="document", agent=True)

    assert ending(rich)["status"] == "refused"


def test_a_rules_quick_fix_shows_a_difference(rich, app, endpoint):
    rule = '[[rules]]\nid = "f-strings"\ntext = "Format with f-strings."\n'
    app.with_name("techlead.toml").write_text(rule)
    endpoint.script(fenced('def label(n: float):\n    return f"{n:.0f}"\n'))

    rich.command(
        "edit", uri=rich.open(app, LABEL), range=span(1, 4), action="fix", rule="f-strings"
    )

    proposal = ending(rich)
    assert proposal["status"] == "ok"
    assert check_named("behavior", proposal)["status"] == "warned"
    assert proposal["counterexample"]["text"].startswith("label(")
