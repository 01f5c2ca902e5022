"""Where a part's packages have no wheels, the rest works and says what is missing."""

import os
import subprocess
import sys

import pytest

from techlead.core.optional_parts import OPTIONAL_PACKAGES, PARTS, requirement_groups
from tests.support.agent import ANSWER, acting
from tests.support.cli import RIGHT_AREA, fenced

pytestmark = pytest.mark.behavior("off")

MODULES = [name.replace("-", "_") for name in OPTIONAL_PACKAGES]


@pytest.fixture
def core_only(monkeypatch):
    for name in MODULES:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delenv("TECHLEAD_EMBEDDING_MODEL")


def test_a_new_process_makes_a_checked_edit_without_them(project, endpoint):
    endpoint.script(fenced(RIGHT_AREA))
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({MODULES}))\n"
        "import techlead.lsp.server, techlead.lsp.dispatch, techlead.cli.main\n"
        "sys.exit(techlead.cli.main.main(['fix', 'app.py::area', '--apply']))"
    )
    variables = os.environ | {"TECHLEAD_EMBEDDING_MODEL": ""}
    subprocess.run([sys.executable, "-c", code], env=variables, check=True)
    assert project.read() == RIGHT_AREA


def test_the_embedded_model_says_what_to_use_instead(project, core_only):
    result = project.run("fix", "app.py::area", "--json")
    assert result.code == 3
    assert "The embedded model is missing" in result.json["reason"]
    assert "`base_url`" in result.json["reason"]


def test_a_question_is_answered_from_a_search_by_keywords(project, endpoint, core_only):
    endpoint.script(ANSWER)
    endpoint.script_structured(acting())
    result = project.run("ask", "What does area do?")
    assert result.code == 0
    assert "return w + h" in str(endpoint.requests)
    assert "Local search by meaning is missing" in " ".join((result.out + result.err).split())


def test_doctor_names_each_missing_part(project, endpoint, core_only):
    endpoint.script("ready")
    endpoint.script_structured({"word": "ready"})
    result = project.run("doctor", "--json")
    assert (result.code, result.check("packages")["status"]) == (0, "warned")
    for part in PARTS:
        assert f"{part.name} is missing" in result.check("packages")["detail"]


def test_the_core_can_be_installed_apart_from_each_part(monkeypatch):
    lines = ["rich>=14", "tiktoken-stubs", "tiktoken>=0.14; os_name != 'x'", "av; extra == 'voice'"]
    monkeypatch.setattr("importlib.metadata.requires", lambda _: lines)
    assert requirement_groups() == [lines[:2], [], [], [lines[2]]]
