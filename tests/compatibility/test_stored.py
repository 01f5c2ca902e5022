"""What earlier releases stored still opens whole, and can be worked on. See stored/README.md."""

import hashlib
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from techlead.storage.conversations import Conversations
from tests.compatibility.shapes import APPLIED, ERROR, TASKS
from tests.support.cli import AREA, RIGHT_AREA, fenced
from tests.support.task_script import EXPORT, REPORT, TEST, TaskScript

STORED = Path(__file__).with_name("stored")
OLD_MENU = b"# coding: latin-1\r\ndef price():\r\n    return 'caf\xe9', 1\r\n"


@pytest.fixture
def restore(project, scratch_home):
    """Puts a stored project in place, and returns what the release printed for it."""
    folders = {"project": project.root, "home": scratch_home}
    digest = hashlib.sha256(os.fsencode(project.root)).hexdigest()[:32]

    def read(path):
        text = path.read_bytes().decode()
        text = text.replace("@SHORT_DIGEST@", digest[:16])
        return text.replace("@ROOT@", project.root.as_posix()).replace("@ROOT_DIGEST@", digest)

    def restore(name):
        for place, text in json.loads(read(STORED / name / "files.json")).items():
            folder, _, rest = place.partition("/")
            path = folders[folder] / rest
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode("latin-1"))
        for dump in (STORED / name).glob("*.sql"):
            path = project.root / ".techlead" / f"{dump.stem}.sqlite"
            with closing(sqlite3.connect(path)) as database:
                database.executescript(read(dump))
        return json.loads(read(STORED / name / "printed.json"))

    return restore


def accepted(expect):
    return [task["id"] for task in expect("tasks list", TASKS)["tasks"] if task["accepted"]]


@pytest.mark.parametrize("name", sorted(path.parent.name for path in STORED.glob("*/files.json")))
def test_it_reads_as_it_did(expect, restore, name):
    for command, printed in restore(name).items():
        expect(command, printed)


@pytest.mark.parametrize(
    ("flags", "conversation", "remembered"),
    [("", "8d8d45", "Call it `surface`."), ("--resume 8b9632", "8b9632", "It adds them")],
)
def test_a_conversation_goes_on(expect, restore, endpoint, flags, conversation, remembered):
    turns = restore("edits")[f"conversations {conversation}"]["turns"]
    endpoint.script("Yes.")
    expect(f"ask Sure? --free {flags}", {"conversation": conversation})
    assert remembered in str(endpoint.requests[-1])
    expect(f"conversations {conversation}", {"turns": [*turns, {"answer": "Yes."}]})


def test_the_selected_conversation_goes_on_and_keeps_its_snippets(
    expect, restore, project, endpoint
):
    restore("conversations_2")
    [turn] = Conversations(project.root).turns("c57ec8")
    assert [(target.code, target.symbol) for target in turn.targets] == [(RIGHT_AREA, "area")]
    endpoint.script("Yes.")
    expect("ask Sure? --free", {"conversation": "c57ec8"})  # The other is the latest.


def test_a_waiting_change_is_remembered_by_its_own_conversation(expect, restore, project):
    restore("waiting_in_conversation")
    [asked_in] = Conversations(project.root).all()
    Conversations(project.root).select(None)
    expect("apply", {"applied": True})
    expect(f"conversations {asked_in.id}", {"turns": [{"mode": "free"}, {"mode": "edit"}]})


def test_undo_restores_the_bytes_latest_first(expect, restore, project):
    restore("edits")
    app, units, menu = (project.root / name for name in ("app.py", "docs/units.md", "menu.py"))
    expect("undo", {"files": [str(app), str(units)]})
    assert project.read() == AREA
    assert not units.exists()
    expect("undo", {"files": [str(menu)]})
    assert menu.read_bytes() == OLD_MENU
    expect("undo", ERROR, 2)


def test_undo_spares_a_file_that_was_edited_since(expect, restore, project):
    restore("edits")
    project.write("docs/units.md", "Feet.\n")
    expect("undo", ERROR, 2)
    assert (project.read(), project.read("docs/units.md")) == (RIGHT_AREA, "Feet.\n")


def test_a_new_change_is_undone_before_the_stored_ones(expect, restore, project, endpoint):
    restore("edits")
    endpoint.script(fenced(RIGHT_AREA.replace("w * h", "h * w")))
    expect("fix app.py::area --apply", APPLIED)
    for text in (RIGHT_AREA, AREA):
        expect("undo", {"status": "ok"})
        assert project.read() == text


def test_a_task_shows_its_result(expect, restore):
    restore("tasks")
    shown = expect("tasks show 2", TASKS)["text"]
    assert "+from export import to_csv" in shown
    assert "+Café reports are CSV." in shown
    assert "On Announce the feature." in expect("tasks export", TASKS)["text"]


def test_staged_tasks_are_accepted_in_order_and_undone(expect, restore, project):
    restore("tasks")
    expect("tasks accept 3", ERROR, 2)
    expect("tasks accept", APPLIED)
    assert (project.read("report.py"), project.read("test_report.py")) == (REPORT, TEST)
    assert project.read("README.md") == "# Shop\n\nCafé reports are CSV.\n"
    assert accepted(expect) == [1, 2, 3]
    expect("tasks undo 3", {"applied": True})
    expect("tasks undo 2", {"applied": True})
    assert not list(project.root.glob("*report.py"))
    assert (project.read("README.md"), project.read("export.py")) == ("# Shop\n", EXPORT)


@pytest.mark.parametrize("command", ["tasks undo 1", "undo"])
def test_an_accepted_task_is_undone_and_staged_again(expect, restore, project, command):
    restore("tasks")
    expect(command, {"status": "ok"})
    assert project.read() == AREA
    assert not (project.root / "export.py").exists()
    assert accepted(expect) == []
    expect("tasks accept 1", APPLIED)
    assert (project.read(), project.read("export.py")) == (RIGHT_AREA, EXPORT)


def test_rejecting_a_task_fails_the_one_built_on_it(expect, restore):
    restore("tasks")
    statuses = {task["id"]: task["status"] for task in expect("tasks reject 2", TASKS)["tasks"]}
    assert (statuses[2], statuses[3]) == ("rejected", "failed")


def test_a_retry_is_taken_back_with_the_earlier_change(expect, restore):
    restore("tasks_2")
    expect("tasks undo 2", {"status": "ok"})
    assert "+from export import to_csv" in expect("tasks show 2", TASKS)["text"]


def test_the_loop_goes_on(expect, restore, endpoint, monkeypatch):
    restore("tasks")
    # The stored vectors are this model's.
    monkeypatch.setenv("TECHLEAD_EMBEDDING_MODEL", "bag")
    endpoint.embedding = lambda text: [n - 128 for n in hashlib.sha256(text.encode()).digest()[:16]]
    endpoint.script_structured(TaskScript(creations=[["Celebrate"]]))
    endpoint.script("It multiplies.")
    tasks = {task["id"]: task for task in expect("tasks run --steps 1", TASKS)["tasks"]}
    assert (tasks[6]["status"], tasks[7]["title"]) == ("done", "Celebrate")
    assert "On Announce the feature." in str(endpoint.requests)


def test_trust_is_added_to_and_revoked(expect, restore):
    granted = restore("trust")["trust --show"]
    expect("trust --variable USER", granted | {"variables": ["DATABASE_URL", "TZ", "USER"]})
    expect("trust --revoke", {"status": "ok"})
    expect("trust --show", {"code": False, "variables": [], "paths": [], "ports": []})
