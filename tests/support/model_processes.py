"""Watching the embedded model from outside: its events, its processes and its port."""

import asyncio
import contextlib
import json
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from techlead.core.host import Notice

_OWNER = """
import asyncio, sys
from types import SimpleNamespace
from techlead.llm.embedded.runner import EmbeddedModel

async def main():
    model = EmbeddedModel(sys.argv[1], idle_seconds=0)
    async with model.use(SimpleNamespace(emit=lambda event: None)):
        print("ready", flush=True)
        await asyncio.Event().wait()

asyncio.run(main())
"""


class RecordingHost:
    def __init__(self):
        self.events = []

    def emit(self, event):
        self.events.append(event)

    def buffers(self):
        return {}

    def current_buffers(self):
        return self.buffers()

    @property
    def notices(self):
        return [event for event in self.events if isinstance(event, Notice)]


async def start_owner(name: str) -> asyncio.subprocess.Process:
    """Another process that uses the model for ever, and prints a line once it runs."""
    pipe = asyncio.subprocess.PIPE
    return await asyncio.create_subprocess_exec(sys.executable, "-c", _OWNER, name, stdout=pipe)


def model_processes(parent: int | None = None) -> list[psutil.Process]:
    found = []
    for child in psutil.Process(parent).children():
        try:
            if "techlead.llm.embedded." in child.cmdline()[-1]:
                found.append(child)
        except (psutil.NoSuchProcess, IndexError):
            continue
    return found


def end_models(home: Path) -> None:
    """A model stays warm after its users have gone, and a test must leave none behind."""
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            is_a_model = process.cmdline()[-1:] == ["techlead.llm.embedded.server_process"]
            if is_a_model and process.environ().get("TECHLEAD_HOME") == str(home):
                process.kill()


def has_ended(process: psutil.Process) -> bool:
    try:
        # In a container, nothing may be there to collect an orphan's exit code.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


async def until(condition) -> None:
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


def call(served, path: str, body: dict | None = None, *, key: str | None, **headers: str):
    """The status, headers and body of one request to the model's server."""
    connection = HTTPConnection(urlsplit(served.base_url).netloc, timeout=60)
    if key:
        headers["Authorization"] = f"Bearer {key}"
    connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
    response = connection.getresponse()
    content = response.read()
    connection.close()
    return response.status, response.headers, content
