"""The same edit in a large project, and in one with a file and a workspace ten times as large."""

from benchmarks.speed.editor import megabytes, ready_server, timed_edit
from benchmarks.speed.harness import Harness
from benchmarks.speed.projects import make_project

SIZES = {"1x": (1000, 100), "10x": (10_000, 1000)}
"""The lines of the edited file, and the number of other files."""


def measure_growth(harness: Harness) -> None:
    for name, (lines, modules) in SIZES.items():
        tiny = make_project(harness.folder / "warm", harness.new_edit())
        path = make_project(harness.folder / name, edit := harness.new_edit(lines), modules)
        with ready_server(harness) as client:
            # Loading libraries costs the same at any size, and would hide the growth.
            timed_edit(client, tiny, harness.new_edit())
            loaded = megabytes(client)
            harness.record(f"time_{name}", timed_edit(client, path, edit))
            harness.record(f"memory_{name}", megabytes(client) - loaded)
            harness.record(f"prompt_{name}", harness.last_prompt())
