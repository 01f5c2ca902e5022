"""The exit status and JSON of each command of release 3c7b14c, in its main endings."""

import os
import signal

import pytest

from tests.compatibility import shapes
from tests.compatibility.shapes import (
    APPLIED,
    CHANGE,
    DO,
    ENDING,
    ERROR,
    REFUSED,
    REVIEW,
    TASKS,
    TURN,
    Each,
    assert_shape,
)
from tests.support.agent import ANSWER, acting
from tests.support.cli import AREA, RIGHT_AREA, fenced
from tests.support.endpoint import Hang, HttpFault
from tests.support.reviews import MONEY, SHOP, objects_to
from tests.support.task_script import EXPORT, TaskScript
from tests.support.verdicts import all_pass

pytestmark = pytest.mark.usefixtures("quick")
BROKEN_AREA = "def area(w, h):\n    return w * depth\n"


@pytest.fixture(autouse=True)
def mending(endpoint):
    endpoint.script(fenced(RIGHT_AREA))


@pytest.mark.parametrize("target", ["app.py", "app.py:1-2", "app.py::area"])
def test_a_change_is_offered(expect, project, target):
    result = expect(["edit", target, "multiply"], CHANGE | {"attempts": 1})
    assert "+    return w * h\n" in result["diff"]
    assert project.read() == AREA


def test_the_checks_keep_their_names(expect, project, endpoint):
    project.settings(judge="block")
    endpoint.script_structured(all_pass)
    statuses = {check["name"]: check["status"] for check in expect("fix app.py", CHANGE)["checks"]}
    passed = dict.fromkeys(("shape", "ruff", "types", "judge"), "passed")
    assert_shape(statuses, passed | {"tests": "skipped", "behavior": str})


def test_a_change_is_applied_and_undone(expect, project):
    expect("fix app.py::area --apply", APPLIED)
    assert project.read() == RIGHT_AREA
    expect("undo", {"status": "ok", "reason": str, "files": [str(project.root / "app.py")]})
    assert project.read() == AREA
    expect("undo", ERROR, 2)


def test_a_change_is_refused_and_forced(expect, project, endpoint):
    endpoint.script(fenced(BROKEN_AREA))
    finding = shapes.FINDING | {"rule": "F821", "severity": "error", "path": "app.py", "line": 2}
    result = expect("fix app.py::area --apply", REFUSED | {"findings": [finding]}, 1)
    assert [check["name"] for check in result["checks"] if check["status"] == "failed"] == ["ruff"]
    assert project.read() == AREA
    expect("fix app.py::area --apply --force", REFUSED | {"applied": True, "diff": str}, 1)
    assert project.read() == BROKEN_AREA


def test_a_required_check_that_is_skipped_refuses(expect):
    expect("fix app.py::area --require tests --require ruff", REFUSED, 1)


def test_nothing_to_change(expect, endpoint):
    endpoint.script(fenced(AREA))
    expect("simplify app.py::area", ENDING | {"status": "unchanged", "diff": ""})


@pytest.mark.parametrize("words", ["fix absent.py", "fix app.py --no-such-flag", "no-such-command"])
def test_wrong_input(expect, words):
    expect(words, ERROR, 2)


def test_no_model(expect, endpoint):
    endpoint.script(HttpFault.saying(401, "Wrong key."))
    expect("fix app.py::area", ERROR, 3)


@pytest.mark.skipif(os.name != "posix", reason="sends itself SIGINT")
def test_ctrl_c(expect, endpoint):
    def interrupt(body):
        os.kill(os.getpid(), signal.SIGINT)
        return Hang()

    endpoint.script(interrupt)
    # A shell starts background jobs with SIGINT ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        expect("fix app.py::area", ENDING | {"status": "cancelled"}, 130)
    finally:
        signal.signal(signal.SIGINT, earlier)


def test_refine(expect, endpoint):
    endpoint.script(fenced(RIGHT_AREA), fenced(RIGHT_AREA.replace("w * h", "h * w")))
    flaw = {"quote": "return", "problem": "No units."}
    endpoint.script_structured({"idea_1": [flaw], "idea_2": [], "best": "1"})
    result = expect(
        "refine app.py::area multiply --ideas 2", CHANGE | {"refinement": shapes.REFINEMENT}
    )
    first = {"label": "1", "origin": "idea", "checks": shapes.CHECKS, "flaws": ["No units."]}
    assert_shape(result["refinement"]["ideas"][0], first)


def test_check_against_git(expect, project):
    project.commit()
    expect("check", ENDING | {"status": "unchanged"})
    project.write("app.py", RIGHT_AREA)
    assert "+    return w * h\n" in expect("check --diff HEAD", CHANGE | {"attempts": 0})["diff"]


def test_check_with_a_counterexample(expect, project):
    project.settings('checks.types = "off"')
    project.write("older.txt", AREA)
    project.write("app.py", RIGHT_AREA)
    example = {"text": str, "path": "app.py", "test": str}
    refused = CHANGE | {"status": "refused", "counterexample": example}
    result = expect("check app.py --against older.txt --same-behavior", refused, 1)
    assert "def test_" in result["counterexample"]["test"]


def test_ask_and_conversations(expect, endpoint):
    endpoint.script(ANSWER)
    endpoint.script_structured(acting([("read_file", {"path": "app.py"})]))
    turn = TURN | {"mode": "guarded", "answer": ANSWER, "citations": Each(shapes.CITATION)}
    asked = expect("ask area?", CHANGE | turn | {"steps": [shapes.STEP]})["conversation"]
    free = TURN | {"mode": "free", "conversation": asked}
    expect("ask why? --free", ENDING | free | {"status": "ok"})
    listed = shapes.CONVERSATION | {"id": asked, "turns": 2}
    expect("conversations", {"status": "ok", "conversations": [listed]})
    expect(f"conversations {asked}", {"status": "ok", "turns": [turn, free]})
    expect("conversations --clear", {"status": "ok", "conversations": []})
    expect(f"conversations {asked}", ERROR, 2)


def test_a_refused_answer(expect, endpoint):
    endpoint.script(fenced("def area(:\n"))
    endpoint.script_structured(acting())
    expect("ask area?", REFUSED | TURN | {"answer": ""}, 1)


@pytest.mark.parametrize("words", [["ask"], ["edit", "--agent", "app.py::area"]], ids=" ".join)
def test_a_change_by_the_agent(expect, project, endpoint, words):
    multiply = ("replace_text", {"path": "app.py", "old": "w + h", "new": "w * h"})
    endpoint.script_structured(acting([multiply]))
    expect([*words, "Make area multiply.", "--apply"], APPLIED | TURN | {"steps": [shapes.STEP]})
    assert project.read() == RIGHT_AREA


@pytest.fixture
def shop(project, endpoint):
    project.settings(MONEY, judge="block")
    project.write("shop.py", SHOP)
    project.write("broken.py", "def (:\n")
    endpoint.script_structured(objects_to("float(price)"))


def test_review(expect, shop):
    expect("review app.py", REVIEW | {"status": "ok", "findings": [], "reviewed": ["app.py"]})
    finding = shapes.FINDING | {"rule": "money", "severity": "error", "path": "shop.py", "line": 5}
    finding |= {"column": 18, "end_line": 5, "end_column": 30, "quote": "float(price)"}
    unreviewed = [{"path": "broken.py", "reason": str}]
    found = {"status": "refused", "findings": [finding], "unreviewed": unreviewed}
    expect("review", REVIEW | found, 1)


def test_review_as_sarif(project, shop):
    result = project.run("review", "--format", "sarif")
    assert result.code == 1
    region = {"startLine": 5, "startColumn": 18, "endLine": 5, "endColumn": 30}
    place = {
        "artifactLocation": {"uri": "shop.py", "uriBaseId": "%SRCROOT%"},
        "region": region | {"snippet": {"text": "float(price)"}},
    }
    finding = {"ruleId": "money", "level": "error", "message": {"text": str}}
    unreviewed = {
        "level": "warning",
        "message": {"text": str},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": "broken.py"}}}],
    }
    rule = {"id": "money", "shortDescription": {"text": str}}
    run = {
        "tool": {"driver": {"name": "Tech Lead", "version": str, "rules": [rule]}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": False, "toolExecutionNotifications": [unreviewed]}],
        "results": [finding | {"locations": [{"physicalLocation": place}]}],
    }
    assert_shape(result.json, {"$schema": str, "version": "2.1.0", "runs": [run]})


def test_review_for_github(project, shop):
    result = project.run("review", "shop.py", "--format", "github")
    [line] = [line for line in result.out.splitlines() if line.startswith("::error ")]
    properties = set(line.removeprefix("::error ").partition("::")[0].split(","))
    assert {"file=shop.py", "line=5", "endLine=5", "col=18", "endColumn=30"} <= properties
    assert result.code == 1


def test_do(expect, project, endpoint):
    said = "go to area, fix area, review app.py and add a task to ship it"
    expect(["do", said, "--dry-run"], DO | {"command": said, "done": [], "not_done": [str] * 4})
    assert endpoint.requests == []
    title = {"title": str, "status": "ok"}
    visit = title | {"path": str(project.root / "app.py"), "line": 1}
    expect(["do", said], DO | {"done": [visit, CHANGE | title], "not_done": [str] * 2})
    endpoint.script_structured(all_pass)
    done = [visit, APPLIED | title, REVIEW | title, shapes.BOARD | title | {"reason": str}]
    expect(["do", said, "--apply"], DO | {"done": done, "not_done": []})
    assert project.read() == RIGHT_AREA


def test_do_ends_as_its_last_step_does(expect, endpoint):
    endpoint.script(fenced(BROKEN_AREA))
    refused = {"status": "refused", "done": [REFUSED | {"title": str}], "not_done": [str]}
    expect(["do", "fix area and run the tests"], DO | refused, 1)
    expect("do", ERROR, 2)


def test_working_on_tasks(expect, project, endpoint):
    endpoint.script_structured(TaskScript())
    expect("tasks new Export", TASKS | {"tasks": [shapes.TASK | {"id": 1, "status": "open"}]})
    result = expect("tasks run --steps 1", TASKS)
    assert result["objectives"][0]["ending"] == "steps"
    staged = {"status": "unverified", "files": ["export.py"], "checks": shapes.CHECKS}
    assert_shape(result["tasks"], [staged, {"status": "open"}, {"after": [2]}])
    expect("tasks list", TASKS)
    expect("tasks show 1", TASKS | {"text": str})
    expect("tasks export", TASKS | {"text": str})
    expect("tasks map", TASKS | {"points": Each(shapes.POINT)})
    expect("tasks accept 1", APPLIED)
    assert project.read("export.py") == EXPORT
    expect("tasks undo 1", APPLIED | {"checks": list})
    assert not (project.root / "export.py").exists()
    assert expect("tasks reject 1", TASKS)["tasks"][0]["status"] == "rejected"
    assert expect("tasks retry 1", TASKS)["tasks"][0]["status"] == "open"


def test_arranging_tasks(expect):
    objective = shapes.OBJECTIVE | {"id": 1, "text": "Day", "until": "true"}
    expect("tasks new Day --first Wake --until true", TASKS | {"objectives": [objective]})
    for words, tasks in [
        ("add Eat", [{"title": "Wake"}, {"id": 2, "title": "Eat"}]),
        ("rename 2 Dine", [{"id": 1}, {"title": "Dine"}]),
        ("move 2 1", [{"id": 2, "pinned": True}, {"id": 1}]),
        ("unpin 2", [{"id": 2, "pinned": False}, {"id": 1}]),
        ("delete 2", [{"id": 1}]),
    ]:
        assert_shape(expect(f"tasks {words}", TASKS)["tasks"], tasks)
    expect("tasks pause", TASKS | {"status": "unchanged"})
    expect("tasks delete --objective 1", TASKS | {"objectives": [], "tasks": []})


def test_a_loop_that_runs_out_of_budget(expect, endpoint, configure):
    configure("budget.calls = 1")
    endpoint.script_structured(TaskScript())
    expect("tasks new Export", TASKS)
    objective = shapes.OBJECTIVE | {"ending": "budget"}
    expect("tasks run", TASKS | {"status": "refused", "objectives": [objective]}, 1)


@pytest.mark.parametrize("verb", ["show", "accept", "undo", "reject", "delete"])
def test_a_task_that_does_not_exist(expect, verb):
    expect("tasks new Day --first Wake", TASKS)
    expect(f"tasks {verb} 9", ERROR, 2)


def test_trust(expect, project):
    nothing = {"status": "ok", "reason": str, "root": str(project.root), "code": False}
    nothing |= {"variables": [], "paths": [], "ports": [], "unsandboxed": False}
    expect("trust --show", nothing)
    expect("trust", nothing | {"code": True})
    granted = {"code": True, "variables": ["A", "B"], "ports": [5432], "unsandboxed": True}
    granted["paths"] = [str(project.root / "app.py")]
    words = "trust --variable A --variable B --path app.py --port 5432 --unsandboxed"
    expect(words, nothing | granted)
    expect("trust --revoke", nothing)


def test_doctor(expect, endpoint):
    endpoint.script("ready")
    endpoint.script_structured({"word": "ready"})
    names = {check["name"] for check in expect("doctor", CHANGE)["checks"]}
    assert {"settings", "ruff", "sandbox", "model", "judge"} <= names
    endpoint.script(HttpFault.saying(401, "Wrong key."))
    expect("doctor", ERROR | {"checks": shapes.CHECKS}, 3)
