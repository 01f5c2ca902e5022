"""One small edit from the command line, from spawn to exit, by Tech Lead and by Aider."""

import json
import socketserver
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.peers import aider
from benchmarks.speed.harness import Harness, require, require_checked
from benchmarks.speed.projects import FILE, INSTRUCTION, make_project
from benchmarks.speed.startup import TECHLEAD
from tests.support.endpoint import MODEL


def measure_command_line(harness: Harness) -> None:
    words = [TECHLEAD, "edit", f"{FILE}::total", INSTRUCTION, "--apply", "--json"]
    require_checked(json.loads(_edit(harness, "cli", words, harness.environment)))
    harness.record("prompt_judge", harness.last_prompt(judge=True))

    (home := harness.folder / "aider").mkdir(exist_ok=True)
    words, environment = aider(harness.endpoint.url, MODEL, home)
    with _no_internet() as proxies:
        _edit(harness, "aider", [*words, "--message", INSTRUCTION, FILE], environment | proxies)


def _edit(harness: Harness, name: str, words: list[str | Path], environment: dict[str, str]) -> str:
    edit = harness.new_edit()
    path = make_project(harness.folder / f"{name}-project", edit)
    start = time.perf_counter()
    done = subprocess.run(
        words, cwd=path.parent, env=environment, input="", capture_output=True, text=True
    )
    harness.record(name, time.perf_counter() - start)
    require(done.returncode == 0 and path.read_text() == edit.after, done.stdout + done.stderr)
    harness.record(f"prompt_{name}", harness.last_prompt())
    return done.stdout


@contextmanager
def _no_internet() -> Iterator[dict[str, str]]:
    """A proxy that forwards nothing. Waiting for the network would make a peer look slow."""
    asked: list[bytes] = []

    class Refuse(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            asked.append(self.rfile.readline())

    with socketserver.TCPServer(("127.0.0.1", 0), Refuse) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{proxy.server_address[1]}"
        try:
            yield {"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1"}
        finally:
            proxy.shutdown()
    require(not asked, f"Aider tried to reach the internet: {asked}")
