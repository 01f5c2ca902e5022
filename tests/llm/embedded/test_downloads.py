"""The speech and embedding models, from the hub on loopback that the embedded model's tests use."""

import asyncio
import os
import sys
from pathlib import Path
from types import SimpleNamespace

from techlead.retrieval.local_model import FILES, NAME

# The hub's library reads its address at import, so each download has a process of its own.
SPEECH = """
import pathlib, sys
from techlead.voice.store import model_folder
model_folder("team/whisper.en", pathlib.Path(sys.argv[1]), lambda kind, **facts: print(facts))
"""
EMBEDDING = """
import pathlib, sys
from techlead.retrieval.model_process import download
download(pathlib.Path(sys.argv[1]))
"""
READY = {"model.bin": b"weights" * 100, "config.json": b"{}", "vocabulary.txt": b"a\nb\n"}


async def run(script, folder):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", script, folder),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        # As in the product's child processes. Otherwise the library makes a request of its own.
        env=os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"},
    )
    return (await process.communicate())[0].decode()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".lock"}


async def test_a_converted_speech_model_comes_once_with_the_files_that_it_has(hub, tmp_path):
    assert "cannot be had" in await run(SPEECH, tmp_path)
    hub.offer(SimpleNamespace(repository="team/whisper.en"), READY)

    assert "'fraction'" in await run(SPEECH, tmp_path)

    assert contents(tmp_path / "team--whisper.en") == READY
    assert not list(tmp_path.glob("*.partial"))
    hub.requests.clear()
    assert await run(SPEECH, tmp_path) == ""
    assert not hub.requests


async def test_the_embedding_model_goes_on_from_what_is_there(hub, tmp_path):
    hub.offer(SimpleNamespace(repository=NAME), dict.fromkeys(FILES, b"0123456789"))
    (folder := tmp_path / "model").mkdir()
    for name in FILES[:-1]:
        (folder / name).write_bytes(b"0123456789")
    hub.cuts, hub.honors_ranges = 4, False
    assert "could not be downloaded" in await run(EMBEDDING, folder)
    hub.requests.clear()
    hub.honors_ranges = True

    await run(EMBEDDING, folder)

    assert hub.ranges == ["bytes=5-"]
    assert contents(folder) == {Path(name).name: b"0123456789" for name in FILES}
