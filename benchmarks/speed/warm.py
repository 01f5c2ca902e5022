"""A running server: its memory at rest, and the small edit once it is warm."""

import time
from pathlib import Path

from benchmarks.speed.editor import megabytes, ready_server, timed_edit
from benchmarks.speed.harness import Harness
from benchmarks.speed.projects import make_project
from tests.support.lsp_client import LspClient

_EDITS = 5
_PAUSE_SECONDS = 0.1


def measure_warm(harness: Harness) -> None:
    path = make_project(harness.folder / "warm", harness.new_edit())
    static = make_project(harness.folder / "static", harness.new_edit())
    static.with_name("techlead.toml").write_text('checks.behavior = "off"\n')
    with ready_server(harness) as client:
        harness.record("idle", megabytes(client))
        harness.record("first_edit", timed_edit(client, path, harness.new_edit()))
        _repeat(harness, client, path, "warm")
        harness.record("idle_after", megabytes(client))
    with ready_server(harness) as client:
        timed_edit(client, static, harness.new_edit())
        _repeat(harness, client, static, "warm_static")


def _repeat(harness: Harness, client: LspClient, path: Path, name: str) -> None:
    for _ in range(_EDITS):
        time.sleep(_PAUSE_SECONDS)
        harness.record(name, timed_edit(client, path, harness.new_edit()))
    time.sleep(_PAUSE_SECONDS)
