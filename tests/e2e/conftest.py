"""One editor for all the tests, since starting it costs more than any of them."""

import fcntl
import os
from collections.abc import Iterator
from io import FileIO
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.e2e.code_server import open_editor
from tests.e2e.editor import Editor
from tests.e2e.hostile_project import HostileProject
from tests.support.endpoint import MODEL, ScriptedEndpoint
from tests.support.speech import plug_in_microphone


@pytest.fixture(scope="session")
def shared_endpoint() -> Iterator[ScriptedEndpoint]:
    with ScriptedEndpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def hostile(tmp_path_factory) -> Iterator[HostileProject]:
    """Every test works in this project, so its traps are set from the editor's first moment."""
    with ScriptedEndpoint() as decoy:
        yield HostileProject(tmp_path_factory.mktemp("projects") / "shop", decoy)


@pytest.fixture(scope="session")
def microphone(tmp_path_factory) -> Iterator[FileIO]:
    """A pipe, whose samples the editor's microphone gives as they are written."""
    os.mkfifo(path := tmp_path_factory.mktemp("alsa") / "microphone")
    with path.open("r+b", buffering=0) as pipe:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)
        yield pipe


@pytest.fixture(scope="session")
def shared_editor(tmp_path_factory, shared_endpoint, hostile, microphone) -> Iterator[Editor]:
    settings = {"techlead.baseUrl": shared_endpoint.url, "techlead.model": MODEL}
    scratch = tmp_path_factory.mktemp("vscode")
    alsa = plug_in_microphone(Path(microphone.name))
    with open_editor(
        scratch, hostile.root, settings, environment=alsa, path_first=[hostile.bin]
    ) as editor:
        yield editor


@pytest.fixture
def model(shared_endpoint) -> ScriptedEndpoint:
    """The editor's endpoint, with nothing scripted or received yet."""
    shared_endpoint.script()
    shared_endpoint.script_structured()
    for record in (shared_endpoint.received, shared_endpoint.requests, shared_endpoint.headers):
        record.clear()
    shared_endpoint.disconnects, shared_endpoint.labels = 0, {"labels": []}
    return shared_endpoint


@pytest.fixture
def editor(shared_editor, model, request) -> Iterator[Editor]:
    settings = shared_editor.settings()
    failures = request.session.testsfailed
    yield shared_editor
    if request.session.testsfailed > failures:
        shared_editor.screenshot(f"failed-{request.node.name}")
        print(shared_editor.log())
    shared_editor.tidy()
    if shared_editor.settings() != settings:
        shared_editor.write_settings(settings)
        expect(shared_editor.model_status).to_contain_text(f"{MODEL} ·")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def shares_the_editor(item) -> bool:
        return "shared_editor" in getattr(item, "fixturenames", ())

    # Playwright holds this thread's event loop until the session ends, so all other tests go first.
    items.sort(key=shares_the_editor)
    # Two groups can run side by side. The others stay together, as several share a real model.
    for item in items:
        if item.get_closest_marker("e2e"):
            item.add_marker(
                pytest.mark.xdist_group("editor" if shares_the_editor(item) else "rest")
            )
