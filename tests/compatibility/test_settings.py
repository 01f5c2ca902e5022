"""The settings files and variables of release 3c7b14c are still read."""

import os
import sys
from pathlib import Path

import pytest

from tests.compatibility.shapes import CHANGE, ERROR
from tests.support.agent import ANSWER
from tests.support.cli import AREA, RIGHT_AREA, fenced

SURFACE = Path(__file__).with_name("surface")
FREE = "ask area? --free"


@pytest.fixture
def unchosen(endpoint, monkeypatch):
    """The endpoint runs, but no variable names it, and no model can be downloaded in its place."""
    monkeypatch.delenv("TECHLEAD_BASE_URL")
    monkeypatch.setenv("TECHLEAD_MODEL", "absent.gguf")
    endpoint.script(ANSWER)


def test_every_user_setting_is_taken(expect, quick, endpoint, unchosen, configure):
    text = (SURFACE / "user_settings.toml").read_text()
    configure(text.replace("@URL@", endpoint.url).replace("@PYTHON@", sys.executable))
    endpoint.script(fenced(RIGHT_AREA))
    expect("fix app.py::area", CHANGE)
    request = endpoint.requests[0]
    assert (request["model"], request["temperature"]) == ("writer-model", 0.5)
    assert endpoint.headers[0]["authorization"] == "Bearer file-key"


@pytest.mark.parametrize(
    ("name", "table"), [("techlead.toml", ""), ("pyproject.toml", "[tool.techlead]\n")]
)
def test_every_project_setting_is_taken(project, name, table):
    (project.root / "techlead.toml").unlink()
    project.write(name, table + (SURFACE / "project_settings.toml").read_text())
    result = project.check(AREA, AREA.replace("+ h", "+ depth"))
    assert result.code == 0, result
    assert result.check("ruff")["status"] == "warned"
    assert result.check("types")["status"] == "skipped"


@pytest.mark.parametrize("mode", ["block", "warn", "off"])
def test_every_check_takes_every_mode(expect, project, mode):
    names = ("ruff", "rules", "types", "tests", "behavior", "judge")
    modes = "".join(f'checks.{name} = "{mode}"\n' for name in names)
    project.write("techlead.toml", f'{modes}tests.command = ["python", "-m", "unittest"]\n')
    expect("check app.py --against app.py", {"status": "unchanged"})


def test_an_unknown_key_is_an_error(expect, project, configure):
    """Otherwise the tests above would pass for a key that is no longer read."""
    configure("no_such_key = 1")
    expect("check app.py --against app.py", ERROR, 2)
    configure("")
    project.settings("no_such_key = 1")
    expect("check app.py --against app.py", ERROR, 2)


@pytest.mark.parametrize("is_in_a_file", [False, True])
def test_the_variables_are_read(expect, project, endpoint, monkeypatch, is_in_a_file):
    variables = {
        "TECHLEAD_BASE_URL": endpoint.url,
        "TECHLEAD_MODEL": "chosen",
        "TECHLEAD_API_KEY": "variable-key",
        "TECHLEAD_EMBEDDING_MODEL": "embedder",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
        if is_in_a_file:
            del os.environ[name]
    project.write(".env", "".join(f"{name}={value}\n" for name, value in variables.items()))
    endpoint.script(ANSWER)
    expect(f"{FREE} --env-file .env" if is_in_a_file else FREE, {"status": "ok"})
    models = {request.body["model"] for request in endpoint.received if request.body}
    assert models == {"chosen", "embedder"}
    assert endpoint.headers[0]["authorization"] == "Bearer variable-key"


def test_variables_win_over_the_file_and_flags_over_both(expect, endpoint, configure):
    configure('model = "from-file"')
    endpoint.script(ANSWER)
    expect(FREE, {"status": "ok"})
    expect(f"{FREE} --model from-flag", {"status": "ok"})
    assert [request["model"] for request in endpoint.requests] == ["scripted", "from-flag"]


def test_openais_key_goes_to_its_own_base_url(expect, endpoint, unchosen, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "openai-key")
    expect(f"{FREE} --base-url {endpoint.url} --model scripted", {"status": "ok"})
    assert endpoint.headers[0]["authorization"] == "Bearer openai-key"
