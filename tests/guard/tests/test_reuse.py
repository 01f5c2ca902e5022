"""A second check uses the runs of the first, and never once they are out of date."""

import asyncio

import pytest

from techlead.llm.gateway import Gateway
from techlead.sandbox import Stage, saved_runs
from tests.support.cli import RIGHT_AREA, fenced
from tests.support.sandboxes import make_environment

pytestmark = pytest.mark.behavior("off")

CLAMPED = RIGHT_AREA.replace("w * h", "max(w, 0) * h")
"""It breaks the test once that has a negative width."""
FILES = {
    "sizes.py": "WIDTH = 1\n",
    "width.txt": "1\n",
    "pytest.ini": "[pytest]\nfaulthandler_timeout = 1\n",
    "conftest.py": "import pytest\n\n\n@pytest.fixture\ndef width():\n    return 1\n",
    "test_app.py": """\
from pathlib import Path
from app import area
from sizes import WIDTH


def test_area(width, pytestconfig):
    setting = float(pytestconfig.getini("faulthandler_timeout"))
    w = min(1, width, WIDTH, setting, int(Path("width.txt").read_text()))
    assert area(w, 3) == w * 3
""",
}


@pytest.fixture
def runs(project, monkeypatch):
    """The runs of tests that were really made: True for one on the old code."""
    project.settings('checks.types = "off"\nretries = 0')
    monkeypatch.setattr(saved_runs, "_COARSEST_TIMESTAMP", 0)
    # A test that broke is run again to rule out chance, which has tests of its own.
    monkeypatch.setattr("techlead.guard.checks.tests.comparing._REPEATS", 0)
    made, run = [], Stage.run

    async def noted(stage, arguments, *rest, **named):
        if any("frameworks" in word for word in arguments):
            made.append((stage.root / "app.py").read_text() == RIGHT_AREA)
        return await run(stage, arguments, *rest, **named)

    monkeypatch.setattr(Stage, "run", noted)
    return made


def status(project, new=CLAMPED):
    return project.check(RIGHT_AREA, new).check("tests")["status"]


def test_an_edit_to_any_file_of_the_project_is_seen(project, runs):
    for name, text in FILES.items():
        project.write(name, text)
    assert (status(project), status(project), runs) == ("passed", "passed", [True, False])
    assert status(project, CLAMPED.replace("0", "-1")) == "passed"
    assert runs == [True, False, False]
    for name, text in FILES.items():
        project.write(name, text.replace("1", "-1"))
        assert status(project) == "failed", name
        project.write(name, text)


@pytest.mark.parametrize("is_editable", [False, True])
def test_an_edit_to_an_installed_package_is_seen(project, runs, is_editable):
    site = make_environment(project.root / ".venv")
    module = (project.root / ".venv" / "src" if is_editable else site) / "sizes.py"
    module.parent.mkdir(exist_ok=True)
    module.write_text("WIDTH = 1\n")
    (site / "sizes.pth").write_text(str(module.parent))
    test = "def test_area():\n    assert area(WIDTH, 3) == WIDTH * 3\n"
    project.write("test_app.py", f"from app import area\nfrom sizes import WIDTH\n\n\n{test}")
    assert (status(project), status(project), runs) == ("passed", "passed", [True, False])
    module.write_text("WIDTH = -1\n")
    assert status(project) == "failed"


@pytest.mark.unabridged
def test_the_old_code_is_tested_while_the_model_writes(project, endpoint, runs, monkeypatch):
    for name, text in (FILES | {"app.py": RIGHT_AREA}).items():
        project.write(name, text)
    write = Gateway.chat

    async def after_the_old_run(*given, **named):
        async with asyncio.timeout(30):
            while not runs:
                await asyncio.sleep(0.01)
        return await write(*given, **named)

    monkeypatch.setattr(Gateway, "chat", after_the_old_run)
    endpoint.script(fenced(CLAMPED))
    result = project.run("edit", "app.py::area", "clamp the width", "--json")
    assert result.check("tests")["status"] == "passed"
    assert runs == [True, False]
