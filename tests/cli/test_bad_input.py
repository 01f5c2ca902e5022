"""Bad input gets one sentence with the remedy, no traceback, and no changed file."""

import pytest

from tests.support.cli import AREA
from tests.support.endpoint import HTML_PAGE, CutStream, Hang, HttpFault, ScriptedEndpoint


def assert_clear_error(result, project, code, said):
    assert result.code == code
    assert said in result.err.splitlines()[-1]
    assert "Traceback" not in result.err
    assert project.read() == AREA


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["fix", "gone.py"], "does not exist"),
        (["fix", "."], "is not a file"),
        (["fix", "app.py::aera"], "did you mean `area`?"),
        (["fix", "app.py::"], "names no symbol"),
        (["fix", "app.py:1-9"], "within 1-2"),
        (["fix", "app.py:2-1"], "first line first"),
        (["fix", "app.py:0"], "within 1-2"),
        (["fix", "app.py:one"], "not a range"),
        (["fix", "techlead.toml"], "not a Python file"),
        (["edit", "app.py"], "INSTRUCTION"),
        (["edit", "app.py", " "], "say what should change"),
        (["edit", "app.py", "x" * 5000], "shorten it"),
        (["fix", "app.py", "--require", "ruf"], "did you mean `ruff`?"),
        (["fix", "app.py", "--force"], "--apply"),
        (["fix", "app.py", "--base-url", "localhost:1"], "http://"),
        (["fix", "app.py", "--env-file", "gone.env"], "--env-file"),
        (["simplfy", "app.py"], "did you mean `simplify`?"),
        (["undo"], "no applied change"),
    ],
)
def test_wrong_usage(project, endpoint, words, said):
    assert_clear_error(project.run(*words), project, 2, said)
    result = project.run(*words, "--json")
    assert (result.code, result.json["status"]) == (2, "error")
    assert said in result.json["reason"]
    assert endpoint.requests == []


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("b.py", b"\x7fELF\0\0", "binary"),
        ("b.py", "x = 1\n".encode("utf-16"), "UTF-16"),
        ("b.py", b"x = 1\ny = 2\nz = '\xe9'\n", "# coding:"),
        ("b.py", b"# coding: klingon\n", "# coding:"),
        ("b.py", b"", "is empty"),
        ("b.py", b"x = 1\n" * 501, "500 lines"),
        ("b.py", b"x = 1\n" * 200_000, "1 MB"),
        (".env", b"KEY=1\n", "never sent"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_worked_on(project, endpoint, name, content, said):
    (project.root / name).write_bytes(content)
    assert_clear_error(project.run("fix", name, "--apply"), project, 2, said)
    assert endpoint.requests == []


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("retrys = 1", "did you mean `retries`?"),
        ('checks.ruf = "off"', "did you mean `ruff`?"),
        ('checks.ruff = "never"', "'block', 'warn' or 'off'"),
        ('checks.shape = "off"', "'block'"),
        ("retries = -1", "`retries`"),
        ('ignore = ["zenn"]', "did you mean `zen`?"),
        ('[[rules]]\nid = "a"\ntxt = "b"', "did you mean `text`?"),
        ('rules = [{id = "a", text = "b"}, {id = "a", text = "c"}]', "two rules"),
        ('base_url = "http://127.0.0.1:1"', "a project cannot choose"),
        ("budget.calls = 1000", "a project cannot choose"),
        ('exclude = ["app.py"]', "`exclude`"),
        ("retries = ", "not valid TOML"),
    ],
)
def test_wrong_project_settings(project, endpoint, settings, said):
    project.settings(settings)
    assert_clear_error(project.run("fix", "app.py", "--apply"), project, 2, said)
    assert endpoint.requests == []


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (HttpFault.saying(401, "Incorrect API key"), "key"),
        (HTML_PAGE, "URL"),
        (CutStream("```python\ndef area(w, h):\n    return w\n"), "again"),
        (Hang(), "timeout"),
    ],
)
def test_a_model_that_is_unavailable(project, endpoint, scratch_home, fault, said):
    (scratch_home / "config").mkdir()
    (scratch_home / "config/config.toml").write_text(f"timeout = {1 if fault == Hang() else 60}\n")
    endpoint.script(fault)
    assert_clear_error(project.run("fix", "app.py", "--apply"), project, 3, said)


def test_a_dead_endpoint(project):
    with ScriptedEndpoint() as closed:
        pass
    result = project.run("fix", "app.py", "--apply", "--base-url", closed.url, "--model", "m")
    assert_clear_error(result, project, 3, "127.0.0.1")


def test_a_folder_whose_name_is_not_text(project, endpoint):
    path = project.write("caf\udce9/app.py", project.read())
    assert_clear_error(project.run("fix", str(path), "--apply"), project, 2, "PYTHONUTF8")
