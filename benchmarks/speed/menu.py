"""The code-action menu on a long file, with the server at rest and at work on such files."""

import ast
import time
import timeit
from functools import partial

from benchmarks.speed.editor import ready_server, show, start_edit, timed_edit
from benchmarks.speed.harness import Harness, require, require_checked
from benchmarks.speed.projects import make_project
from tests.support.lsp_client import LspClient, span

LINES = 2500
RUNS = 3
_REQUESTS_AT_REST = 20
_INTERVAL_SECONDS = 0.02


def measure_menu(harness: Harness) -> None:
    path = make_project(harness.folder / "menu", harness.new_edit(LINES))
    with ready_server(harness) as client:
        timed_edit(client, path, harness.new_edit(LINES))
        uri = show(client, path, edit := harness.new_edit(LINES))
        for number in range(_REQUESTS_AT_REST):
            # timeit holds off this process's garbage collection, which is no part of parsing.
            harness.record("parse", timeit.timeit(partial(ast.parse, edit.before), number=1))
            start = time.perf_counter()
            harness.record("menu", _menu(client, uri, number) - start)

        # Each run has a text of its own, or they would share their work.
        runs = [(uri, edit)]
        for number in range(1, RUNS):
            other, edit = path.with_stem(f"other_{number}"), harness.new_edit(LINES)
            other.write_text(edit.before)
            runs.append((show(client, other, edit), edit))
        for run in runs:
            start_edit(client, *run)
        client.until(lambda: client.statuses[-1]["runs"])
        due, number = time.perf_counter(), 0
        while client.statuses[-1]["runs"]:
            # Counted from when it was due, or one long stall would spoil only one sample.
            due, number = due + _INTERVAL_SECONDS, number + 1
            if (early := due - time.perf_counter()) > 0:
                time.sleep(early)
                due = time.perf_counter()
            harness.record("menu_busy", _menu(client, uri, number) - due)
        for _ in range(RUNS):
            require_checked(client.proposal())


def _menu(client: LspClient, uri: str, number: int) -> float:
    """When the reply came."""
    where = span(number * 97 % LINES, 0)
    params = {"textDocument": {"uri": uri}, "range": where, "context": {"diagnostics": []}}
    require(client.request("textDocument/codeAction", params), "the menu is empty")
    return time.perf_counter()
