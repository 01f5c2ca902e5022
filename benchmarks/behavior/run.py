"""Measure the `behavior` check, through the real sandbox. It needs no model.

    python -m venv .tools/behavior
    .tools/behavior/bin/pip install --no-deps human-eval
    .tools/behavior/bin/pip install crosshair-tool
    python -m benchmarks.behavior.run

Each result is saved as it comes, so running the same command again goes on from where it stopped.
Results are kept apart for each state of the check's source.
"""

import argparse
import ast
import asyncio
import compileall
import hashlib
import json
import os
import random
import statistics
import tempfile
import time
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from benchmarks.behavior.cases import Case, build_cases
from techlead.core.actions import ACTIONS
from techlead.core.changes import FileChange
from techlead.core.document import Document, Span
from techlead.core.project import Project, ProjectSettings
from techlead.guard import analysis
from techlead.guard.analysis.nodes import without_docstrings
from techlead.guard.checks import behavior
from techlead.guard.checks.behavior.check import check_behavior
from techlead.guard.intent import settle_intent
from techlead.guard.submission import Submission
from techlead.sandbox import Limits, open_sandbox
from tests.support.contexts import run_context

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
SAVED = TOOLS / "benchmarks"
CHECK, ANALYSIS = Path(behavior.__file__).parent, Path(analysis.__file__).parent
CROSSHAIR_SECONDS = 30
STATUSES = ("failed", "passed", "warned", "skipped")


async def run_check(case: Case, root: Path) -> tuple[str, str]:
    before = Document(root / "app.py", case.before)
    spans = (Span(0, text.count("\n")) for text in (case.before, case.after))
    change = FileChange(before, case.after, *spans)
    project = Project(root, ProjectSettings())
    # This check calls no model, so it is given no gateway.
    result = await check_behavior(
        Submission(change, settle_intent(ACTIONS["simplify"]), run_context(project))
    )
    return result.status, result.detail


async def run_crosshair(case: Case, root: Path) -> tuple[str, str]:
    sandbox = await open_sandbox(root, str(TOOLS / "behavior" / "bin" / "python"))
    async with sandbox.stage({root / "old.py": case.before, root / "new.py": case.after}) as stage:
        names = [f"{module}.{case.function}" for module in ("old", "new")]
        command = ["python", "-m", "crosshair", "diffbehavior", *names]
        finished = await stage.run(command, Limits(seconds=CROSSHAIR_SECONDS))
    if "Given:" in finished.output:
        return "failed", finished.output[:300]
    return "passed" if "No differences found" in finished.output else "skipped", finished.output[
        -300:
    ]


def stripped(case: Case) -> Case:
    """The case without docstrings, and so without examples, and without type hints."""

    def strip(text: str) -> str:
        tree = without_docstrings(ast.parse(text))
        for node in ast.walk(tree):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                node.returns, node.body = None, node.body or [ast.Pass()]
        return ast.unparse(tree) + "\n"

    return replace(case, before=strip(case.before), after=strip(case.after))


async def load_cases() -> list[Case]:
    sources = sorted(path for path in Path(__file__).parent.glob("*.*") if path.name != "run.py")
    saved = SAVED / f"behavior-cases-{_digest(sources)}.json"
    if not saved.exists():
        data = next(TOOLS.glob("behavior/**/HumanEval.jsonl.gz"), None)
        if data is None:
            raise SystemExit("HumanEval is not installed: see --help.")
        cases = await build_cases(data.read_bytes())
        saved.write_text(json.dumps([asdict(case) for case in cases]))
    return [Case(**row) for row in json.loads(saved.read_text())]


def _digest(files: list[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:10]


async def measure(cases: list[Case], tool: str) -> list[dict[str, Any]]:
    sources = sorted([*CHECK.rglob("*.py"), *ANALYSIS.rglob("*.py")])
    state = _digest(sources) if tool == "check" else "crosshair"
    saved = SAVED / f"behavior-{state}.jsonl"
    saved.touch()
    rows = {row["key"]: row for row in map(json.loads, saved.read_text().splitlines())}
    results = []
    for case in cases:
        key = hashlib.sha256(f"{case.before}\0{case.after}".encode()).hexdigest()
        if key not in rows:
            with tempfile.TemporaryDirectory() as folder:
                root, start = Path(folder).resolve(), time.monotonic()  # noqa: ASYNC240
                status, detail = await (run_check if tool == "check" else run_crosshair)(case, root)
            rows[key] = {"key": key, "name": case.name, "status": status, "detail": detail}
            rows[key] |= {"seconds": time.monotonic() - start, "load": os.getloadavg()[0]}
            with saved.open("a") as file:
                print(json.dumps(rows[key]), file=file)
        results.append(rows[key])
    return results


def report(cases: list[Case], results: list[dict[str, Any]]) -> None:
    pairs = list(zip(cases, results, strict=True))
    for case, row in pairs:
        if row["status"] != ("failed" if case.group == "mutants" else "passed"):
            print(f"{case.name} ({case.kind}) {row['status']}: {row['detail']}")
    harmless = [pair for pair in pairs if pair[0].group != "mutants"]
    groups = {case.group: [p for p in pairs if p[0].group == case.group] for case in cases}
    groups |= {"all harmless": harmless}
    for name in ("mutants", "all harmless"):
        groups[f"{name}, held out"] = [p for p in groups.get(name, ()) if not p[0].is_tuning]
    print("\n| cases | count | failed | passed | warned | skipped | median s | 90th percentile s |")
    print("|---|---|---|---|---|---|---|---|")
    for name, group in (groups | {"all": pairs}).items():
        if group:
            counts = Counter(row["status"] for _, row in group)
            seconds = sorted(row["seconds"] for _, row in group)
            figures = [len(group), *(counts[status] for status in STATUSES)]
            figures += [f"{statistics.median(seconds):.2f}", f"{seconds[len(group) * 9 // 10]:.2f}"]
            print(f"| {name} | {' | '.join(map(str, figures))} |")
    print(f"\nMedian load average: {statistics.median(row['load'] for row in results):.1f}")


async def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tool", choices=("check", "crosshair"), default="check")
    parser.add_argument("--tuning", action="store_true", help="only the cases meant for tuning")
    parser.add_argument("--bare", action="store_true", help="strip docstrings and type hints")
    parser.add_argument(
        "--sample", type=int, metavar="N", help="N HumanEval cases, half of them mutants"
    )
    options = parser.parse_args()
    SAVED.mkdir(parents=True, exist_ok=True)
    # Installing a wheel does this, and the sandbox reuses the bytecode.
    compileall.compile_dir(CHECK, quiet=1)
    cases = [case for case in await load_cases() if case.is_tuning or not options.tuning]
    if options.sample:
        pool = [case for case in cases if case.is_tuning == options.tuning]
        cases = [
            case
            for group in ("mutants", "HumanEval, mechanical")
            for members in [[case for case in pool if case.group == group]]
            for case in random.Random(0).sample(members, min(options.sample // 2, len(members)))
        ]
    cases = [stripped(case) for case in cases] if options.bare else cases
    report(cases, await measure(cases, options.tool))


if __name__ == "__main__":
    asyncio.run(main())
