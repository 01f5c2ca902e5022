"""Finding regressions, and changes that may be refactorings, between two releases."""

import ast
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ruff import find_ruff_bin

from benchmarks.regressions.projects import Project
from benchmarks.releases import ChangedFunction, Function, changed_between, functions_in

_SECONDS_A_TRIAL = 2
"""How much of the tests that enter a function is run on its older code, the quickest first."""
_OBVIOUS = re.compile(r"NameError|ImportError|ModuleNotFoundError")
_PYTEST = (
    *("-q", "-o", "addopts=", "-p", "no:cacheprovider", "--assert=plain", "--tb=native"),
    *("--continue-on-collection-errors", "-m", "not network"),
)


@dataclass(frozen=True)
class Mined:
    regressions: list[tuple[ChangedFunction, str]]
    """Each with the newer release's test that fails on it."""
    unnoticed: list[ChangedFunction]
    """Functions whose older code fails no test. Only reading tells which are refactorings."""


def mine(project: Project, most: int, most_unnoticed: int) -> Mined:
    """Try the changed functions in a random order, which is the same each time."""
    with project.checked_out():
        changed = {f"{change.file}::{change.name}": change for change in _candidates(project)}
        _note(project, f"{len(changed)} functions can be put back")
        project.use_tests_of(project.newer)
        added = _added_tests(project)
        files = _test_files(project, project.newer)
        newer = _try(project, changed, files, added, seconds=3 * _SECONDS_A_TRIAL)["trials"]
        failing = [target for target in newer if _is_real_failure(newer[target])]
        passing = [target for target in newer if _passes(newer[target])][:most_unnoticed]
        _note(project, f"{len(failing)} fail one of {len(added)} added or changed tests")

        project.restore()
        both = {target: changed[target] for target in (*failing, *passing)}
        older = _try(project, both, _test_files(project, project.older), None)["trials"]
        missed = [target for target in failing if _passes(older[target])]
        _note(project, f"{len(missed)} of those pass the older tests")

        project.use_tests_of(project.newer)
        regressions = []
        for target in missed:
            change, test = changed[target], newer[target]["test"]
            if len(regressions) < most and _fails_when_written(project, change, test):
                regressions.append((change, test))
    return Mined(regressions, [changed[target] for target in passing if _passes(older[target])])


def source_files(project: Project) -> list[str]:
    """The package's own Python files in the newer release."""
    return [
        path.relative_to(project.newer).as_posix()
        for pattern in _source_patterns(project)
        for path in sorted(project.newer.glob(pattern))
    ]


def _source_patterns(project: Project) -> list[str]:
    module = project.package.replace("-", "_")
    return ["src/**/*.py", f"{module}/**/*.py", f"{module}.py", "playhouse/*.py"]


def _candidates(project: Project) -> list[ChangedFunction]:
    found = [
        change
        for change in changed_between(project.older, project.newer, source_files(project))
        if _parameters(change.old) == _parameters(change.new)
        and change.old.node.col_offset == change.new.node.col_offset
        and _undefined(change.new.file_with(change.old.code)) <= _undefined(change.new.file_text)
    ]
    random.Random(project.name).shuffle(found)
    return found


def _parameters(function: Function) -> list[str]:
    return [node.arg for node in ast.walk(function.node.args) if isinstance(node, ast.arg)]


@cache
def _undefined(text: str) -> frozenset[str]:
    """Ruff's messages about undefined names."""
    options = ("--isolated", "--select=F821", "--no-cache", "--exit-zero", "--output-format=json")
    command = [find_ruff_bin(), "check", *options, "-"]
    done = subprocess.run(command, input=text, capture_output=True, check=True, encoding="utf-8")
    return frozenset(finding["message"] for finding in json.loads(done.stdout))


def _test_files(project: Project, release: Path) -> list[str]:
    """Named one by one, because not every project's are named as pytest expects."""
    paths = sorted((release / project.tests).rglob("*.py"))
    named = [path for path in paths if path.name.startswith("test_")]
    holding = [path for path in paths if b"def test" in path.read_bytes()]
    chosen = named if 2 * len(named) > len(holding) else holding
    return [path.relative_to(release).as_posix() for path in chosen]


def _added_tests(project: Project) -> list[str]:
    """The test functions that are new or changed in the newer release."""
    added = []
    for path in sorted((project.newer / project.tests).rglob("*.py")):
        file = path.relative_to(project.newer).as_posix()
        earlier = project.older / file
        if earlier.exists() and earlier.read_bytes() == path.read_bytes():
            continue
        before = functions_in(earlier) if earlier.exists() else {}
        added += [
            f"{file}::{name}"
            for name, test in functions_in(path).items()
            if test.node.name.startswith("test")
            and (name not in before or ast.dump(test.node) != ast.dump(before[name].node))
        ]
    return added


def _try(
    project: Project,
    changed: dict[str, ChangedFunction],
    files: Iterable[str],
    tests: list[str] | None,
    seconds: float = _SECONDS_A_TRIAL,
) -> dict[str, Any]:
    """The results of trials.py for `tests`, or for all in `files`."""
    functions = {
        target: {"old": ast.unparse(change.old.node), "new": ast.unparse(change.new.node)}
        for target, change in changed.items()
    }
    with tempfile.TemporaryDirectory() as scratch:
        orders, results = Path(scratch, "orders.json"), Path(scratch, "results.json")
        orders.write_text(json.dumps({"functions": functions, "tests": tests, "seconds": seconds}))
        script = Path(__file__).with_name("trials.py")
        command = [project.python, "-E", script, orders, results, *_PYTEST, *files]
        done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
        if not results.exists():
            raise RuntimeError(f"The tests did not run:\n{(done.stdout + done.stderr)[-3000:]}")
        found = json.loads(results.read_text())
    if changed:
        passed = sum(test["error"] is None for test in found["tests"].values())
        _note(project, f"{passed} of {len(found['tests'])} tests pass on the newer release")
    return found | {"trials": {target: found["trials"].get(target, {}) for target in changed}}


def _passes(trial: dict[str, Any]) -> bool:
    return trial.get("outcome") in ("passed", "unreached")


def _is_real_failure(trial: dict[str, Any]) -> bool:
    return trial.get("outcome") == "failed" and _is_real_error(trial["error"])


def _is_real_error(error: str | None) -> bool:
    """A test that takes too long may only have met a busy machine."""
    return error not in (None, "skipped") and not _OBVIOUS.search(error) and "too long" not in error


def _fails_when_written(project: Project, change: ChangedFunction, test: str) -> bool:
    """Whether `test` also fails in a new process, with the older function in the file."""
    path = project.root / change.file
    path.write_text(change.new.file_with(change.old.code), encoding="utf-8")
    try:
        results = _try(project, {}, [test.partition("::")[0]], [test])["tests"]
    except RuntimeError:
        return False
    finally:
        path.write_bytes((project.newer / change.file).read_bytes())
    return test in results and _is_real_error(results[test]["error"])


def _note(project: Project, text: str) -> None:
    print(f"{project.name}: {text}", file=sys.stderr, flush=True)
