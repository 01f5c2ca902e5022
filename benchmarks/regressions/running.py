"""Running `techlead check` on cases, and keeping a line of JSON for each."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.endpoints import SAVED
from benchmarks.regressions.cases import Case
from benchmarks.regressions.projects import Project

RESULTS = SAVED / "regressions.jsonl"
FIXES = SAVED / "fixes.jsonl"
SAME_BEHAVIOR = ("--diff", "HEAD", "--same-behavior")
SECONDS = 600
Result = dict[str, Any]

_CHECK = (sys.executable, "-m", "techlead", "check", "--json")
_TIME_LIMITS = ("did not finish in", "ran out of time", "no time left")


def check(case: Case, *, forward: bool = False) -> Result:
    """What Tech Lead says of a case. The status is `crashed` if it says nothing.

    `forward` checks the maintainers' fix of a regression, as a change that may alter behavior.
    """
    with case.in_place() as (root, path), tempfile.TemporaryDirectory() as home:
        flags = list(SAME_BEHAVIOR)
        if forward:
            flags = [str(path), "--against", shutil.copy(path, f"{home}/regressed.py")]
            case.project.restore()
        return {"id": case.id, "kind": case.kind} | run_check(root, flags, environment(home))


def run_check(root: Path, flags: Sequence[str], variables: dict[str, str]) -> Result:
    """One `techlead check`, timed from spawn to exit."""
    started = time.monotonic()
    try:
        done = subprocess.run(
            [*_CHECK, *flags],
            cwd=root,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=SECONDS,
        )
        answer = json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        answer = {"status": "crashed", "error": f"No answer in {SECONDS} seconds."}
    except json.JSONDecodeError:
        answer = {"status": "crashed", "error": done.stderr[-2000:]}
    return summary(answer, time.monotonic() - started)


def summary(answer: dict[str, Any], seconds: float) -> Result:
    """What is kept of the command line's JSON, or of a server's proposal."""
    checks = {
        found["name"]: {"status": found["status"], "detail": found["detail"]}
        for found in answer.get("checks", [])
    }
    return {
        "status": answer["status"],
        "evidence": answer.get("evidence"),
        "checks": checks,
        "differences": answer.get("differences", []),
        "seconds": round(seconds, 2),
    } | ({} if checks else {"error": answer.get("error", answer)})


def run(cases: list[Case], out: Path, jobs: int, *, forward: bool = False) -> None:
    """Check the cases, in `jobs` projects at once, and add each result to `out` as it comes."""
    by_project: dict[Project, list[Case]] = {}
    for case in cases:
        by_project.setdefault(case.project, []).append(case)
    out.parent.mkdir(parents=True, exist_ok=True)
    writing, stopping = threading.Lock(), threading.Event()

    def check_all(group: list[Case]) -> None:
        for case in group:
            if stopping.is_set():
                return
            result = check(case, forward=forward)
            # Ctrl+C also ends the check, which is no result.
            if stopping.is_set():
                return
            with writing, out.open("a", encoding="utf-8") as file:
                print(json.dumps(result), file=file)
                print(f"{outcome(result):9} {result['seconds']:5.0f} s  {case.id}", flush=True)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            list(pool.map(check_all, sorted(by_project.values(), key=len, reverse=True)))
        finally:
            stopping.set()


def load_results(path: Path) -> dict[str, Result]:
    """The latest result of each case, by its id."""
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {result["id"]: result for result in map(json.loads, lines)}


def refused_by(result: Result) -> str | None:
    """The first check other than `behavior` that refused the case, which leaves it out."""
    statuses = {name: found["status"] for name, found in result["checks"].items()}
    others = ("shape", "ruff", "types", "tests")
    return next((name for name in others if statuses.get(name) == "failed"), None)


def outcome(result: Result) -> str:
    """The behavior check's status, `left out`, or `crashed`."""
    if refused_by(result):
        return "left out"
    return result["checks"]["behavior"]["status"] if "behavior" in result["checks"] else "crashed"


def met_a_time_limit(result: Result) -> bool:
    details = (found["detail"] for found in result["checks"].values())
    return any(words in detail for detail in details for words in _TIME_LIMITS)


def environment(home: str) -> dict[str, str]:
    """This one, without what would choose a model or another interpreter for the project."""
    dropped = ("TECHLEAD_", "OPENAI_", "VIRTUAL_ENV", "CONDA_PREFIX")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    if paths := kept.get("PYTHONPATH"):
        # The check runs in another folder.
        absolute = (str(Path(path).absolute()) for path in paths.split(os.pathsep))
        kept["PYTHONPATH"] = os.pathsep.join(absolute)
    return kept | {"TECHLEAD_HOME": home}
