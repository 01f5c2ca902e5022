"""From spawning a language server to its reply to `initialize`."""

import json
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.peers import installed
from benchmarks.speed.harness import Harness, require

JEDI = "jedi-language-server==0.47.0"
TECHLEAD = Path(sys.executable).with_name("techlead")
_BARE = "import pygls.lsp.server; print(flush=True)"
_STARTS = 5
"""One start can take half as long again as the next, which is more than the tools differ by."""


def measure_startup(harness: Harness) -> None:
    for _ in range(_STARTS):
        _start_each(harness)


def _start_each(harness: Harness) -> None:
    harness.record("start", _until_initialized(harness, [TECHLEAD, "serve"]))
    harness.record(
        "start_jedi", _until_initialized(harness, [installed(JEDI) / "jedi-language-server"])
    )
    start = time.perf_counter()
    with _spawn(harness, [sys.executable, "-c", _BARE]) as process:
        require(process.stdout.readline(), "pygls could not be imported")
        harness.record("start_pygls", time.perf_counter() - start)


def _until_initialized(harness: Harness, command: list[str | Path]) -> float:
    (root := harness.folder / "empty").mkdir(exist_ok=True)
    params = {"processId": None, "rootUri": root.as_uri(), "capabilities": {}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
    start = time.perf_counter()
    with _spawn(harness, command) as process:
        try:
            process.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
            process.stdin.flush()
            reply = {}
            while reply.get("id") != 1:
                require(header := process.stdout.readline(), f"{command[0]} ended")
                while process.stdout.readline().strip():
                    pass
                reply = json.loads(process.stdout.read(int(header.partition(b":")[2])))
            seconds = time.perf_counter() - start
        finally:
            process.kill()
    require("result" in reply, reply)
    return seconds


def _spawn(harness: Harness, command: list[str | Path]) -> subprocess.Popen[bytes]:
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=nowhere, env=harness.environment
    )
