"""An editor's side of a real server."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.speed.harness import Harness, require, require_checked
from benchmarks.speed.projects import INSTRUCTION, Edit
from tests.support.lsp_client import RICH, LspClient, span


@contextmanager
def ready_server(harness: Harness) -> Iterator[LspClient]:
    """One that has loaded its engine."""
    client = LspClient(harness.folder / "server.log", harness.environment)
    try:
        client.initialize(RICH)
        client.notify("initialized", {})
        client.status(problem=None)
        yield client
        client.request("shutdown", None)
        client.notify("exit", None)
        client.process.wait()
    finally:
        client.kill()


def show(client: LspClient, path: Path, edit: Edit) -> str:
    """Put the text before `edit` in the file's buffer."""
    if (uri := path.as_uri()) in client.texts:
        client.type(uri, edit.before)
    else:
        client.open(path, edit.before)
    client.sync()
    return uri


def start_edit(client: LspClient, uri: str, edit: Edit) -> str:
    where = span(edit.line, 4)
    return client.command("edit", uri=uri, range=where, action="edit", instruction=INSTRUCTION)


def timed_edit(client: LspClient, path: Path, edit: Edit) -> float:
    """The seconds from the command until the checked change has been accepted into the buffer."""
    uri = show(client, path, edit)
    start = time.perf_counter()
    run = start_edit(client, uri, edit)
    require_checked(client.proposal())
    client.command("accept", run=run)
    client.apply_edit()
    seconds = time.perf_counter() - start
    require(client.proposal()["applied"] and client.texts[uri] == edit.after, "it was not applied")
    return seconds


def megabytes(client: LspClient) -> float:
    """The resident memory of the server and all that it has started."""
    server = psutil.Process(client.process.pid)
    return (
        sum(process.memory_info().rss for process in (server, *server.children(recursive=True)))
        / 1e6
    )
