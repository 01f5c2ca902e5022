"""The LSP commands, notifications and comments of release 3c7b14c, over real stdio."""

import pytest

from tests.compatibility import shapes
from tests.compatibility.shapes import PROPOSAL, TURN, Each, assert_shape
from tests.support.agent import ANSWER, acting
from tests.support.cli import AREA, RIGHT_AREA, fenced
from tests.support.endpoint import Hang
from tests.support.lsp_client import RICH, LspClient, ServerError, span
from tests.support.reviews import MONEY, SHOP, objects_to
from tests.support.task_script import EXPORT, TaskScript

OPTIONAL_KEYS = {
    "edit": "action instruction diagnostics rule agent",
    "refine": "instruction diagnostics ideas fast",
    "chooseIdea": "apply",
    "check": "against sameBehavior judge",
    "keepTest": "",
    "review": "range since",
    "explainFinding": "",
    "ignoreFinding": "",
    "ask": "question range free refine conversation new",
    "applySnippet": "",
    "conversations": "conversation clear",
    "tasks": "objective task text first until steps position range",
    "do": "range text audio listen",
    "stopListening": "",
    "cancel": "",
    "showDiff": "",
    "accept": "force",
    "revise": "",
    "discard": "",
}
"""By command. The required keys are pinned by really using each command."""
ACTIONS = ("fix", "implement", "simplify", "document", "annotate", "write-tests", "edit")
INVALID_PARAMS = -32602
BODY = span(1, 4)


@pytest.fixture
def editor(project, quick, endpoint, tmp_path_factory):
    """A richer client that, since later releases may send more, ignores what a test leaves."""
    endpoint.script(fenced(RIGHT_AREA))
    client = LspClient(tmp_path_factory.mktemp("log") / "server.log")
    try:
        client.offered = client.initialize(RICH, {"roles": {"writer": {"temperature": 0.25}}})
        client.notify("initialized", {})
        yield client
    finally:
        client.kill()


@pytest.fixture
def uri(editor, project):
    return editor.open(project.root / "app.py")


def take(editor, method, **wanted):
    """The next such notification that has these values."""
    while not wanted.items() <= (params := editor.take(method)["params"]).items():
        pass
    return params


def proposal(editor, run, **wanted):
    return take(editor, "techlead/proposal", run=run, **wanted)


def code_actions(editor, uri, where):
    params = {"textDocument": {"uri": uri}, "range": where, "context": {"diagnostics": []}}
    return editor.request("textDocument/codeAction", params)


def test_every_command_takes_its_optional_keys(editor):
    offered = editor.offered["capabilities"]["executeCommandProvider"]["commands"]
    assert {f"techlead.{name}" for name in OPTIONAL_KEYS} <= set(offered)

    def complaint(name, **arguments):
        with pytest.raises(ServerError) as refusal:
            editor.command(name, **arguments)
        assert refusal.value.code == INVALID_PARAMS
        return str(refusal.value)

    # Null means "not given", so a known key adds nothing to the complaint, and an unknown one does.
    for name, keys in OPTIONAL_KEYS.items():
        bare = complaint(name)
        assert complaint(name, **dict.fromkeys(keys.split())) == bare
        assert complaint(name, noSuchKey=None) != bare


def test_a_change_is_proposed_revised_and_accepted(editor, uri, endpoint):
    problem = {"range": BODY, "message": "It adds."}
    run = editor.command("edit", uri=uri, range=BODY, action="fix", diagnostics=[problem])
    file = {"uri": uri, "name": "app.py", "created": False, "before": AREA, "after": RIGHT_AREA}
    assert_shape(proposal(editor, run), PROPOSAL | {"uri": uri, "files": [file], "revisable": True})
    assert endpoint.requests[0]["temperature"] == 0.25
    assert "It adds." in str(endpoint.requests[0])

    broken = RIGHT_AREA.replace("* h", "* depth")
    endpoint.script(fenced(broken))
    editor.configure({"techlead": {"contextWindow": 32000, "roles": {"writer": {"model": "new"}}}})
    revised = editor.command("revise", run=run, instruction="use the depth")
    finding = {"rule": "F821", "severity": "error", "uri": uri, "line": 2, "message": str}
    assert_shape(proposal(editor, revised), PROPOSAL | {"status": "refused", "findings": [finding]})
    assert endpoint.requests[-1]["model"] == "new"
    diagnostics = editor.until(editor.diagnostics)
    assert_shape(diagnostics, [{"source": "Tech Lead", "code": "F821"}])

    editor.command("accept", run=revised, force=True)
    editor.apply_edit()
    assert proposal(editor, revised)["applied"] is True
    assert editor.texts[uri] == broken
    for name in ("showDiff", "stopListening", "discard"):
        assert editor.command(name, run=run) == run

    editor.type(uri, AREA)
    run = editor.command("applySnippet", uri=uri, range=span(0, 0, 2), code=RIGHT_AREA)
    assert_shape(proposal(editor, run), PROPOSAL | {"files": [file]})
    editor.type(uri, AREA.replace("+", "-"))
    editor.command("accept", run=run)
    conflict = proposal(editor, run, conflict=True)
    assert_shape(conflict, PROPOSAL | {"status": "error", "conflict": True, "checks": list})


def test_the_status_follows_a_run_of_each_action(editor, uri, endpoint):
    endpoint.script(Hang())
    for action in ACTIONS:
        run = editor.command("edit", uri=uri, range=BODY, action=action, instruction="multiply")
        editor.until(lambda run=run: run in str(editor.statuses))
        editor.command("cancel", run=run)
        cancelled = {"status": "cancelled", "files": [], "checks": list}
        assert_shape(proposal(editor, run), PROPOSAL | cancelled)
    status = {
        "model": "scripted",
        "destination": str,
        "hint": str | None,
        "problem": None,
        "runs": [],
    }
    assert_shape(editor.status(model="scripted", runs=[]), status)
    running = next(status for status in editor.statuses if status["runs"])
    assert_shape(running["runs"], Each({"run": str, "title": str, "message": str}))
    editor.configure({"techlead": {"noSuchKey": 1}})
    wrong = status | {"destination": "nowhere", "model": "no model", "problem": str}
    assert_shape(editor.status(model="no model"), wrong)


def test_refining_and_choosing_an_idea(editor, uri, endpoint):
    endpoint.script(fenced(RIGHT_AREA), fenced(RIGHT_AREA.replace("w * h", "h * w")))
    endpoint.script_structured({"idea_1": [], "idea_2": [], "best": "1"})
    run = editor.command("refine", uri=uri, range=BODY, instruction="multiply", ideas=2, fast=False)
    result = proposal(editor, run)
    assert_shape(result, PROPOSAL | {"refinement": shapes.REFINEMENT})
    refinement = shapes.REFINEMENT | {"stage": "ideas", "winner": None, "chosen": None}
    running = {"status": "running", "checks": list, "refinement": refinement | {"ideas": list}}
    assert_shape(editor.refinings[0], PROPOSAL | running)
    second = result["refinement"]["ideas"][1]
    editor.command("chooseIdea", run=run, idea=second["label"], apply=True)
    editor.apply_edit()
    assert editor.texts[uri] == second["code"]


def test_a_counterexample_is_found_and_kept(editor, uri, project):
    project.settings('checks.types = "off"')
    editor.type(uri, RIGHT_AREA)
    run = editor.command("check", uri=uri, sameBehavior=True, judge=False)
    example = {"text": str, "keepable": True}
    refused = {"status": "refused", "inPlace": True, "counterexample": example}
    assert_shape(proposal(editor, run), PROPOSAL | refused)
    kept = proposal(editor, editor.command("keepTest", run=run))
    assert_shape(kept["files"], [{"name": "test_app.py", "created": True}])


def test_answers_and_conversations(editor, uri, endpoint):
    endpoint.script(ANSWER)
    endpoint.script_structured(acting([("read_file", {"path": "app.py"})]))
    run = editor.command("ask", uri=uri, question="Why?", range=BODY, new=True)
    answer = {"run": run, "reason": str, "checks": list, "usage": shapes.USAGE, "refinement": None}
    assert_shape(take(editor, "techlead/answer"), TURN | answer | {"status": "running"})
    turn = TURN | {"answer": ANSWER, "citations": Each(shapes.CITATION | {"uri": uri})}
    final = take(editor, "techlead/answer", status="ok")
    assert_shape(final, turn | answer | {"steps": [shapes.STEP], "checks": shapes.CHECKS})

    run = editor.command("conversations", uri=uri, conversation=final["conversation"])
    listed = {"conversations": [shapes.CONVERSATION], "conversation": final["conversation"]}
    assert_shape(take(editor, "techlead/conversations", run=run), listed | {"turns": [turn]})
    run = editor.command("conversations", uri=uri, clear=True)
    cleared = {"conversations": [], "conversation": None, "turns": []}
    assert_shape(take(editor, "techlead/conversations", run=run), cleared)


def test_tasks(editor, uri, project, endpoint):
    endpoint.script_structured(TaskScript())

    def ending(verb, **arguments):
        run = editor.command("tasks", uri=uri, do=verb, **arguments)
        board = take(editor, "techlead/tasks", run=run, do=verb)
        assert_shape(board, shapes.BOARD | {"uri": uri, "reason": str, "text": str, "files": list})
        return board

    ending("new", text="Export")
    run = editor.command("tasks", uri=uri, do="run", objective=1, steps=1)
    assert_shape(take(editor, "techlead/tasks", run=run), shapes.BOARD | {"uri": uri})
    take(editor, "techlead/tasks", do="run")
    file = {"name": "export.py", "before": "", "after": EXPORT}
    assert_shape(ending("show", task=1)["files"], [file])
    assert_shape(ending("map")["points"], Each(shapes.POINT))
    editor.command("tasks", uri=uri, do="accept", task=1)
    editor.apply_edit()
    assert take(editor, "techlead/tasks", do="accept")["tasks"][0]["accepted"] is True
    assert editor.texts[(project.root / "export.py").as_uri()] == EXPORT


def test_a_finding_is_published_and_ignored(editor, project, endpoint):
    project.settings(MONEY, judge="block")
    endpoint.script_structured(objects_to("float(price)"))
    uri = editor.open(project.write("shop.py", SHOP))
    editor.command("review", uri=uri)
    finding = {"source": "Tech Lead", "code": "money", "range": span(4, 18, 4, 30), "message": str}
    assert_shape(editor.until(editor.diagnostics), [finding | {"codeDescription": {"href": str}}])
    assert_shape(editor.command("explainFinding", uri=uri, line=4, rule="money"), str)
    assert editor.command("ignoreFinding", uri=uri, line=4, rule="money") is None
    editor.apply_edit()
    assert "float(price)  # techlead: ignore[money]\n" in editor.texts[uri]


def test_code_actions_comments_and_typed_commands(editor, uri):
    kinds = {action["kind"] for action in code_actions(editor, uri, span(0, 0, 2))}
    assert {
        f"refactor.rewrite.techlead.{name}" for name in (*ACTIONS[2:], "refine", "task")
    } <= kinds

    editor.command("do", uri=uri, range=BODY, text="fix this")
    assert_shape(editor.proposal(), PROPOSAL)

    for verb, name, arguments in [
        ("refine", "refine", {"instruction": "multiply"}),
        ("ask", "ask", {"question": "multiply"}),
        ("objective", "tasks", {"do": "new", "text": "multiply"}),
        ("do", "edit", {"instruction": "multiply"}),
    ]:
        editor.type(uri, f"# techlead {verb}: multiply\n{AREA}")
        commands = [action["command"] for action in code_actions(editor, uri, span(0, 0))]
        [command] = [command for command in commands if "multiply" in str(command["arguments"])]
        assert_shape(command, {"command": f"techlead.{name}", "arguments": [arguments]})
    run = editor.request("workspace/executeCommand", command)["run"]
    assert_shape(proposal(editor, run)["files"], [{"after": RIGHT_AREA}])
