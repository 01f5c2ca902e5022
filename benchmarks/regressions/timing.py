"""Timing checks in today's code and in an earlier release, one thing at a time."""

import ast
import compileall
import itertools
import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.endpoints import SAVED
from benchmarks.regressions.cases import Case, cases
from benchmarks.regressions.larger import in_larger_project
from benchmarks.regressions.projects import Project
from benchmarks.regressions.running import (
    SAME_BEHAVIOR,
    SECONDS,
    Result,
    environment,
    load_results,
    run_check,
)
from benchmarks.regressions.warm_server import check_in, started, warm_up
from benchmarks.releases import functions_in
from benchmarks.revisions import server_of
from benchmarks.speed.editor import megabytes
from tests.support.lsp_client import LspClient

TIMINGS = SAVED / "check-speed.jsonl"
RELEASE = "3c7b14c"
_TODAY = Path(__file__).resolve().parents[2] / "server"
_SETTLING_SECONDS = 2.1
"""A saved run is reused only if the environment's files are over 2 s older than it."""


def sample(split: str, every: int) -> dict[Case, bool]:
    """Every so-manyth case, and whether it is also timed in a larger project."""
    return {case: index % 2 == 0 for index, case in enumerate(cases(split)[::every])}


def measure(chosen: dict[Case, bool], out: Path) -> None:
    """Add a line to `out` for each case and each project's suite, unless it has one."""
    for server in (server_of(RELEASE), _TODAY):
        compileall.compile_dir(server, quiet=1)
    out.parent.mkdir(parents=True, exist_ok=True)
    done = load_results(out)
    waiting = [case for case in chosen if case.id not in done]
    for project, group in itertools.groupby(waiting, lambda case: case.project):
        if project.name not in done:
            _keep(_plain_suite(project), out)
        with tempfile.TemporaryDirectory() as scratch:
            old = _environment(server_of(RELEASE), Path(scratch, "old"))
            new = _environment(_TODAY, Path(scratch, "new"))
            with (
                started(old, Path(scratch, "old.log")) as old_server,
                started(new, Path(scratch, "new.log")) as new_server,
            ):
                with project.checked_out() as root:
                    warm_up(old_server, root)
                    warm_up(new_server, root)
                for case in group:
                    checks = _usual_checks(case, old_server, new_server, new)
                    line = {"id": case.id, "project": project.name, "kind": case.kind}
                    line |= {"megabytes": round(megabytes(new_server))}
                    if chosen[case]:
                        checks["larger"] = _larger_check(case)
                    _keep(line | {"timed": checks}, out)


def add_harmless_statement(path: Path, name: str) -> None:
    """Put `assert True` at the top of a function's body, after its docstring."""
    node = functions_in(path)[name].node
    first, lines = node.body[0], path.read_bytes().splitlines(keepends=True)
    if ast.get_docstring(node) is not None:
        index = first.end_lineno
    else:
        index = min(part.lineno for part in (first, *getattr(first, "decorator_list", ()))) - 1
    indent = lines[first.lineno - 1][: first.col_offset]
    if indent.strip():
        raise ValueError(f"The body of {name} does not start on a line of its own.")
    newline = b"\r\n" if lines[0].endswith(b"\r\n") else b"\n"
    lines.insert(index, indent + b"assert True" + newline)
    path.write_bytes(b"".join(lines))


def _usual_checks(
    case: Case, old_server: LspClient, new_server: LspClient, new: dict[str, str]
) -> dict[str, Result]:
    """Today's command line shares its home with today's server, as a user's does."""
    if (saved_runs := Path(new["TECHLEAD_HOME"], "cache", "runs")).exists():
        shutil.rmtree(saved_runs)
    with case.in_place() as (root, path), tempfile.TemporaryDirectory() as empty:
        old = _environment(server_of(RELEASE), Path(empty))
        checks = {"old_first": run_check(root, SAME_BEHAVIOR, old)}
        checks["first"] = run_check(root, SAME_BEHAVIOR, new)
        checks["same"] = check_in(new_server, path)
        add_harmless_statement(path, case.name)
        checks["old_another"] = check_in(old_server, path)
        checks["another"] = check_in(new_server, path)
    return checks


def _larger_check(case: Case) -> Result:
    """It gets a server of its own, so that a second ty does not count as the other's memory."""
    case = in_larger_project(case)
    is_new = not case.project.root.exists()
    with case.in_place() as (_, path), tempfile.TemporaryDirectory() as scratch:
        if is_new:
            time.sleep(_SETTLING_SECONDS)
        with started(_environment(_TODAY, Path(scratch, "home")), Path(scratch, "log")) as server:
            check_in(server, path)
            add_harmless_statement(path, case.name)
            return check_in(server, path)


def _plain_suite(project: Project) -> Result:
    is_new = not project.root.exists()
    # Tech Lead's own `tests` package must not be importable.
    plain = {name: value for name, value in environment("").items() if name != "PYTHONPATH"}
    with project.checked_out() as root:
        if is_new:
            time.sleep(_SETTLING_SECONDS)
        start = time.monotonic()
        done = subprocess.run(
            # One file of older tests that cannot be imported would keep all from running.
            [project.python, "-m", "pytest", "-q", "--continue-on-collection-errors"],
            cwd=root,
            env=plain,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=SECONDS,
        )
        seconds = round(time.monotonic() - start, 2)
    # Some of the older release's tests may fail. With any other code, the suite did not run.
    ran, ending = done.returncode in (0, 1), done.stdout.strip().rpartition("\n")[2]
    return {"id": project.name, "seconds": seconds, "ran": ran, "ending": ending}


def _environment(server: Path, home: Path) -> dict[str, str]:
    return environment(str(home)) | {"PYTHONPATH": str(server)}


def _keep(line: Result, out: Path) -> None:
    with out.open("a", encoding="utf-8") as file:
        print(json.dumps(line), file=file)
    timed = line.get("timed", {"suite": line})
    times = ", ".join(f"{name} {result['seconds']:.1f} s" for name, result in timed.items())
    print(f"{line['id']}: {times}", flush=True)
