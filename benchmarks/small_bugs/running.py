"""Running `techlead fix` on a bug, and scoring what it wrote."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import techlead
from benchmarks.regressions.running import Result, environment
from benchmarks.revisions import server_of
from benchmarks.small_bugs.cases import Bug
from benchmarks.small_bugs.folders import Folder, bug_tests, laid_out
from techlead.core.folders import cache_folder
from techlead.llm.embedded.catalog import CATALOG

_SECONDS = 900


@dataclass(frozen=True)
class Arm:
    """How to run one release's Fix with one model."""

    variables: dict[str, str]
    flags: tuple[str, ...]


@contextmanager
def prepared(release: str | None, model: str, base_url: str | None) -> Iterator[Arm]:
    """An arm with a home of its own, and the user's models. An embedded one runs throughout."""
    server = server_of(release) if release else Path(techlead.__file__).parents[1]
    with tempfile.TemporaryDirectory(prefix="small-bugs-home-") as home:
        variables = environment(home) | {"PYTHONPATH": str(server)}
        # Or else an arm that was just unpacked would be timed while it compiles.
        subprocess.run([sys.executable, "-m", "compileall", "-q", server], check=True)
        if base_url:
            key = {"TECHLEAD_API_KEY": os.environ.get("TECHLEAD_API_KEY", "")}
            yield Arm(variables | key, ("--base-url", base_url, "--model", model))
            return
        (models := cache_folder() / "models").mkdir(parents=True, exist_ok=True)
        Path(home, "cache").mkdir()
        Path(home, "cache", "models").symlink_to(models)
        file = CATALOG[model].path if model in CATALOG else Path(model).absolute()
        with subprocess.Popen(
            [sys.executable, Path(__file__).with_name("holding.py"), model, file],
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as holder:
            if not (setting := holder.stdout.readline().strip()):
                sys.exit(f"The model did not start: try `techlead doctor --model {model}`.")
            yield Arm(variables, ("--model", setting))


def attempt(bug: Bug, arm: Arm) -> Result:
    """Let Fix try once with the visible tests, and judge what it applied by all of them."""
    tests = bug_tests(bug)
    with laid_out(bug) as folder:
        folder.keep_tests(tests.visible)
        started = time.monotonic()
        answer = _fix(folder, arm)
        seconds = round(time.monotonic() - started, 1)
        is_offered = answer.get("applied", False)
        failed = folder.not_passing(tests.all) if is_offered else []
    return {
        "bug": bug.id,
        "source": bug.source,
        "offered": is_offered,
        "right": is_offered and not failed,
        "seconds": seconds,
        **answer.get("usage", {"calls": 0, "prompt_tokens": 0, "completion_tokens": 0}),
        "status": answer["status"],
        "reason": answer["reason"],
        "failed": failed,
        "diff": answer.get("diff", ""),
    }


def _fix(folder: Folder, arm: Arm) -> dict[str, Any]:
    target = f"{folder.bug.file}::{folder.bug.function}"
    try:
        done = subprocess.run(
            [sys.executable, "-m", "techlead", "fix", target, "--apply", "--json", *arm.flags],
            cwd=folder.root,
            env=arm.variables | {"VIRTUAL_ENV": str(folder.environment)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_SECONDS,
        )
        return json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        return {"status": "crashed", "reason": f"No answer in {_SECONDS} seconds."}
    except json.JSONDecodeError:
        return {"status": "crashed", "reason": done.stderr[-2000:]}
