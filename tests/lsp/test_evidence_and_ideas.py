"""Check my changes, counterexamples and Refine, over real stdio."""

import pytest

from tests.lsp.area import FIXED, NEW_AREA, RETURN_LINE, SOURCE, accept, fenced
from tests.support.endpoint import Hang
from tests.support.lsp_client import ServerError, span

SWAPPED = NEW_AREA.replace("width * height", "height * width")
CRITIQUE = {"idea_1": [{"quote": "return", "problem": "No units."}], "idea_2": [], "best": "1"}


def test_unsaved_changes_are_checked_and_the_counterexample_kept(rich, app, endpoint):
    uri = rich.open(app)
    rich.type(uri, FIXED)
    run = rich.command("check", uri=uri, sameBehavior=True)
    proposal = rich.proposal()
    assert proposal["status"] == "refused"
    assert proposal["inPlace"] is True
    assert endpoint.requests == []
    [diagnostic] = rich.diagnostics()
    assert diagnostic["message"] == proposal["counterexample"]["text"]
    assert diagnostic["range"]["start"]["line"] == RETURN_LINE
    with pytest.raises(ServerError, match="no change to apply"):
        rich.command("accept", run=run, force=True)

    keeping = rich.command("keepTest", run=run)
    [file] = rich.proposal()["files"]
    assert file["name"] == "test_app.py"
    assert "assert area(" in file["after"]
    accept(rich, keeping)
    assert "Possible bug" in rich.diagnostics()[0]["message"]
    assert app.read_text() == SOURCE


@pytest.fixture
def two_ideas(app, endpoint):
    (app.parent / "techlead.toml").write_text('checks.judge = "off"\n')
    endpoint.script(fenced(NEW_AREA), fenced(SWAPPED), fenced("def area(:\n"))
    endpoint.script_structured(CRITIQUE)
    return {"range": span(RETURN_LINE, 4), "instruction": "multiply", "ideas": 2}


def test_the_stages_are_shown_and_another_idea_can_be_taken(rich, app, two_ideas):
    uri = rich.open(app)
    run = rich.command("refine", uri=uri, **two_ideas)
    proposal = rich.proposal()
    stages = [update["refinement"]["stage"] for update in rich.refinings]
    assert list(dict.fromkeys(stages)) == ["ideas", "critique", "resolution"]
    assert proposal["refinement"]["winner"] == "1"
    assert [diagnostic["code"] for diagnostic in rich.diagnostics()] == ["critique"]

    rich.type(uri, f"# typed\n{SOURCE}")
    rich.diagnostics()
    rich.command("chooseIdea", run=run, idea="2", apply=True)
    rich.apply_edit()
    assert rich.proposal()["applied"] is True
    assert rich.diagnostics() == []
    second = proposal["refinement"]["ideas"][1]["code"]
    assert rich.texts[uri] == f"# typed\n{FIXED.replace(NEW_AREA, second)}"


def test_a_plain_client_can_see_the_other_ideas(plain, app, two_ideas):
    plain.command("refine", uri=plain.open(app), **two_ideas)
    message, choices = plain.choose("See idea 2")
    assert "Idea 1 won" in message
    assert choices[0] == "Apply"
    assert "This is idea 2" in plain.choose("Discard")[0]
    assert (len(plain.diagnostics()), plain.diagnostics()) == (1, [])


def test_a_plain_client_picks_a_result_by_question_or_code_action(plain, app, endpoint):
    (app.parent / "techlead.toml").write_text('checks.judge = "off"\nchecks.types = "off"\n')
    head = "def half(n: int) -> int:\n"
    floored, cut = f"{head}    return n // 2\n", f"{head}    return int(n / 2)\n"
    endpoint.script(fenced(floored), fenced(cut))
    endpoint.script_structured({"idea_1": [], "best": "1"})
    uri = plain.open(app, f"{head}    pass\n")
    plain.command("refine", uri=uri, range=span(0, 0), ideas=1)

    message, _ = plain.choose("Pick: returns -1 (idea 1)")
    assert message.startswith("No idea agrees with this change on half(-1).")
    assert "idea 1 returns -1 (1 vote); this change returns 0" in message
    message, _ = plain.choose(None)
    assert "this change returns -1" in message

    asked = {"textDocument": {"uri": uri}, "range": span(0, 0), "context": {"diagnostics": []}}
    offered = {a["title"]: a["command"] for a in plain.request("textDocument/codeAction", asked)}
    plain.request("workspace/executeCommand", offered["Tech Lead: Pick: half(-1) returns 0"])
    plain.choose("Apply")
    plain.apply_edit()
    assert plain.texts[uri] == cut


def test_cancelling_stops_every_idea(rich, app, endpoint):
    endpoint.script(Hang())
    run = rich.command("refine", uri=rich.open(app), range=span(RETURN_LINE, 4))
    endpoint.wait_for_requests(3)
    rich.command("cancel", run=run)
    assert rich.proposal()["status"] == "cancelled"
    endpoint.wait_for_disconnects(3)
    assert len(endpoint.requests) == 3
