"""`techlead trust`."""

import pytest

from techlead.core.trust import Trust, load_trust


def test_plain_trust_covers_the_project_s_code_from_any_of_its_folders(project, monkeypatch):
    monkeypatch.chdir(project.write("deep/a.py", "").parent)
    result = project.run("trust")
    assert (result.code, load_trust(project.root)) == (0, Trust(code=True))
    assert f"{project.root} is allowed" in result.out


def test_named_grants_give_nothing_else(project):
    project.run("trust", "--port", "5432", "--port", "80", "--variable", "URL", "--path", "app.py")
    assert load_trust(project.root) == Trust(
        False, ("URL",), (project.root / "app.py",), (80, 5432)
    )


def test_show_changes_nothing_and_revoke_takes_all_back(project):
    assert "allowed nothing" in project.run("trust", "--show").out
    project.run("trust", "--unsandboxed")
    shown = project.run("trust", "--show", "--json").json
    assert shown["status"] == "ok"
    assert shown["code"] is False
    assert shown["unsandboxed"] is True
    assert project.run("trust", "--revoke").code == 0
    assert load_trust(project.root) == Trust()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--port", "70000"], "from 1 to 65535"),
        (["--port", "http"], "invalid int value"),
        (["--variable", "KEY=hunter22"], "`KEY=...` is not a variable's name"),
        (["--path", "missing"], "no file or folder"),
        (["--path", ""], "no file or folder"),
        (["--revoke", "--port", "80"], "use it alone"),
        (["--show", "--revoke"], "not allowed with"),
    ],
)
def test_a_mistake_grants_nothing(project, words, complaint):
    result = project.run("trust", "--json", *words)
    assert result.code == 2
    assert complaint in result.json["reason"]
    assert load_trust(project.root) == Trust()
