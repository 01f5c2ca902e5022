"""A proposal's findings as diagnostics."""

import pytest

from tests.lsp.area import SOURCE, accept, fenced, fix
from tests.support.lsp_client import span
from tests.support.verdicts import violation

LINE = "    return x  # 😀"
LONGER_AREA = f"def area(width, height):\n    x = width * height\n{LINE}\n"


@pytest.fixture(autouse=True)
def critique(spawn, endpoint):
    endpoint.script(fenced(LONGER_AREA))
    endpoint.script_structured(violation("zen", LINE.strip(), "x says nothing."))


def lines(diagnostics):
    return [found["range"]["start"]["line"] for found in diagnostics]


def test_a_finding_goes_from_the_old_line_to_the_new_and_follows_it(rich, app):
    uri = rich.open(app)
    run = fix(rich, uri)
    assert [(f["rule"], f["uri"], f["line"]) for f in rich.proposal()["findings"]] == [
        ("zen", uri, 6)
    ]
    (found,) = rich.diagnostics()
    assert (found["source"], found["code"], found["severity"]) == ("Tech Lead", "zen", 2)
    assert found["range"] == span(4, 4, 4, 25)
    assert found["message"].startswith("In the proposed change: ")

    accept(rich, run)
    assert rich.diagnostics() == []
    (found,) = rich.diagnostics()
    assert found["range"] == span(5, 4, 5, 18)
    assert "proposed" not in found["message"]

    rich.type(uri, "# one\n# two\n" + rich.texts[uri])
    assert lines(rich.diagnostics()) == [7]
    rich.type(uri, rich.texts[uri].replace("return x", "return  x"))
    assert rich.diagnostics() == []


def test_a_finding_waits_for_an_editor_that_answers_before_it_edits(rich, app):
    uri = rich.open(app)
    run = fix(rich, uri)
    after = rich.proposal()["files"][0]["after"]
    rich.diagnostics()
    rich.command("accept", run=run)
    rich.send(id=rich.take("workspace/applyEdit")["id"], result={"applied": True})
    assert rich.proposal()["applied"]
    assert rich.diagnostics() == []
    rich.type(uri, after)
    assert lines(rich.diagnostics()) == [5]


def test_runs_keep_their_own_findings_until_discarded_or_closed(rich, app, endpoint):
    uri = rich.open(app)
    first = fix(rich, uri)
    rich.proposal()
    assert lines(rich.diagnostics()) == [4]
    endpoint.script(fenced(f"def double(n):\n    x = n + n\n{LINE}\n"))
    fix(rich, uri, line=8)
    rich.proposal()
    both = rich.diagnostics()
    assert lines(both) == [4, 8]

    context = {"diagnostics": both[:1], "only": ["quickfix"]}
    params = {"textDocument": {"uri": uri}, "range": span(4, 4), "context": context}
    fix_action, discard = rich.request("textDocument/codeAction", params)
    assert fix_action["command"]["arguments"][0]["diagnostics"] == []
    assert rich.request("workspace/executeCommand", discard["command"]) == {"run": first}
    assert lines(rich.diagnostics()) == [8]

    rich.close(uri)
    assert rich.diagnostics() == []
    rich.open(app, SOURCE)
    rich.sync()
