"""A running server: its memory at rest, and the small edit once it is warm."""

import time

from benchmarks.speed.editor import megabytes, ready_server, timed_edit
from benchmarks.speed.harness import Harness
from benchmarks.speed.projects import make_project

_EDITS = 5
_PAUSE_SECONDS = 0.1


def measure_warm(harness: Harness) -> None:
    path = make_project(harness.folder / "warm", harness.new_edit())
    with ready_server(harness) as client:
        harness.record("idle", megabytes(client))
        harness.record("first_edit", timed_edit(client, path, harness.new_edit()))
        for _ in range(_EDITS):
            time.sleep(_PAUSE_SECONDS)
            harness.record("warm", timed_edit(client, path, harness.new_edit()))
        time.sleep(_PAUSE_SECONDS)
        harness.record("idle_after", megabytes(client))
