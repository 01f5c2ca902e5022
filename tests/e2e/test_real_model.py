"""SmolLM2-135M, downloaded from the real hub: too small to write good code, but it runs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from techlead.llm.embedded.runner import EmbeddedModel
from tests.support.lsp_client import RICH, LspClient, span
from tests.support.model_processes import (
    RecordingHost,
    call,
    end_models,
    has_ended,
    model_processes,
    start_owner,
    until,
)

pytestmark = [pytest.mark.e2e, pytest.mark.timeout(600)]

MODEL = "smollm2-135m"
QUESTION = {
    "messages": [{"role": "user", "content": "What is the capital of France?"}],
    "temperature": 0,
    "max_tokens": 20,
}


@pytest.fixture(autouse=True)
def lasting_home(scratch_home, monkeypatch):
    """A home that all the tests share, so that the model is downloaded only once."""
    home = Path(__file__).parents[2] / ".tools" / "model-home"
    monkeypatch.setenv("TECHLEAD_HOME", str(home))
    yield
    end_models(home)


@pytest.fixture
async def model(lasting_home):
    model = EmbeddedModel(MODEL, idle_seconds=2)
    yield model
    await model.close()


def answer(served) -> str:
    _, _, content = call(served, "/v1/chat/completions", QUESTION, key=served.api_key)
    return json.loads(content)["choices"][0]["message"]["content"]


def test_an_edit_from_the_command_line(tmp_path):
    source = "def f(numbers):\n    return sum(numbers)\n"
    (tmp_path / "app.py").write_text(source)
    command = ["edit", "app.py::f", "Return the largest number instead.", "--json"]

    run = subprocess.run(
        [sys.executable, "-m", "techlead", *command, "--model", MODEL],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )

    assert "Traceback" not in run.stderr, run.stderr
    result = json.loads(run.stdout)
    assert (result["status"], run.returncode) in {("ok", 0), ("unchanged", 0), ("refused", 1)}
    assert result["usage"]["completion_tokens"] > 0
    assert (tmp_path / "app.py").read_text() == source


def test_a_run_ends_if_the_model_is_killed_and_the_next_starts_it_again(tmp_path):
    (app := tmp_path / "app.py").write_text("def f(numbers):\n    return sum(numbers)\n")
    client = LspClient(tmp_path / "log", {"TECHLEAD_MODEL": MODEL}, seconds=300)
    client.initialize(RICH)
    client.notify("initialized", {})
    edit = {"uri": client.open(app), "range": span(0, 0), "instruction": "Take the largest."}
    try:
        client.command("edit", **edit)
        client.until(lambda: "tokens)" in str(client.statuses[-1:]))
        [process] = model_processes(client.process.pid)
        process.kill()
        assert "bug" not in client.proposal()["reason"]

        run = client.command("edit", **edit)
        while (proposal := client.proposal())["run"] != run:
            pass
        assert proposal["status"] != "error", proposal["reason"]
        assert proposal["usage"]["completion_tokens"] > 0
    finally:
        client.kill()


async def test_it_talks_sense_but_only_for_the_key(model):
    async with model.use(RecordingHost()) as served:
        assert "Paris" in answer(served)
        for key in (None, "wrong"):
            assert call(served, "/v1/chat/completions", QUESTION, key=key)[0] == 401


async def test_it_stops_when_idle(model):
    async with model.use(RecordingHost()) as served:
        [process] = model_processes()

    await until(lambda: has_ended(process))

    with pytest.raises(ConnectionError):
        answer(served)


async def test_it_is_restarted_after_a_crash(model):
    async with model.use(RecordingHost()):
        [process] = model_processes()
        process.kill()
        await until(lambda: has_ended(process))

    async with model.use(RecordingHost()) as served:
        assert "Paris" in answer(served)


async def test_it_ends_when_its_parent_is_killed():
    owner = await start_owner(MODEL)
    try:
        assert (await owner.stdout.readline()).strip() == b"ready"
        [process] = model_processes(owner.pid)
        assert not has_ended(process)
    finally:
        owner.kill()
        await owner.wait()

    await until(lambda: has_ended(process))
