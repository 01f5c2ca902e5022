"""The benchmark's cases: mutants that hidden tests show to be wrong, and harmless rewrites."""

import ast
import gzip
import importlib
import json
import random
import tempfile
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.behavior.mutants import mutants
from benchmarks.behavior.rewriting import rewrites
from techlead.sandbox import Limits, open_sandbox

_MUTANTS_A_PROBLEM = 2
_LIBRARY = (
    *("textwrap", "colorsys", "posixpath", "ntpath", "fnmatch", "shlex", "statistics", "string"),
    *("calendar", "base64", "urllib.parse", "difflib", "html", "fractions"),
)
_FUNCTIONS_A_MODULE = 3
# Runs each problem's own tests on its candidates, and stops once enough of them have failed.
_LABELLER = """
import json, os, signal, sys
verdicts = []
for job in json.load(open(sys.argv[1])):
    failed = []
    for index, text in enumerate(job["texts"]):
        if not os.fork():
            signal.setitimer(signal.ITIMER_PROF, 1)
            try:
                exec(text + job["test"], {})
                os._exit(0)
            finally:
                os._exit(1)
        failed += [index] if os.wait()[1] else []
        if len(failed) == job["enough"]:
            break
    verdicts.append(failed)
json.dump(verdicts, open(sys.argv[2], "w"))
"""


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    kind: str
    function: str
    before: str
    after: str
    is_tuning: bool
    """Whether its results were looked at while the check was being written."""


async def build_cases(archive: bytes) -> list[Case]:
    problems = [json.loads(line) for line in gzip.decompress(archive).splitlines()]
    used: Counter[str] = Counter()
    candidates: list[tuple[list[Case], str, int]] = []
    for number, problem in enumerate(problems):
        name, function = problem["task_id"], problem["entry_point"]
        before = ast.unparse(ast.parse(problem["prompt"] + problem["canonical_solution"])) + "\n"
        test, is_tuning = f"\n{problem['test']}\ncheck({function})\n", number % 4 == 0
        options = mutants(before, function)
        random.Random(number).shuffle(options)
        faulty = [
            Case(f"{name} mutant {i}", "mutants", kind, function, before, text, is_tuning)
            for i, (kind, text) in enumerate(options)
        ]
        candidates.append((faulty, test, _MUTANTS_A_PROBLEM))
        if number % 8 in (0, 1, 2, 3):
            kind, text = _rarest(rewrites(before, function), used)
            case = Case(name, "HumanEval, mechanical", kind, function, before, text, is_tuning)
            candidates.append(([case], test, 1))
    cases = []
    for (options, _, _), failed in zip(candidates, await _label(candidates), strict=True):
        if options and options[0].group != "mutants":
            if failed:
                raise SystemExit(f"A rewrite that should be harmless is not: {options[0]}")
            cases += options
        else:
            cases += [options[index] for index in failed]
    return cases + _library_cases(used) + _written_cases()


def _rarest(options: list[tuple[str, str]], used: Counter[str]) -> tuple[str, str]:
    kind, text = min(options, key=lambda option: used[option[0]])
    used[kind] += 1
    return kind, text


async def _label(candidates: list[tuple[list[Case], str, int]]) -> list[list[int]]:
    jobs = [
        {"texts": [option.after for option in options], "test": test, "enough": enough}
        for options, test, enough in candidates
    ]
    with tempfile.TemporaryDirectory() as folder:
        sandbox = await open_sandbox(Path(folder), None)
        async with sandbox.stage({}) as stage:
            paths = [str(stage.scratch / name) for name in ("jobs.json", "verdicts.json")]
            (stage.scratch / "jobs.json").write_text(json.dumps(jobs))
            finished = await stage.run(["python", "-c", _LABELLER, *paths], Limits(seconds=900))
            report = stage.read_report("verdicts.json")
    if report is None:
        raise SystemExit(f"The mutants could not be labelled: {finished}")
    return json.loads(report)


def _library_cases(used: Counter[str]) -> list[Case]:
    """Public functions and methods of this interpreter's standard library, drawn at random."""
    cases = []
    for number, module in enumerate(_LIBRARY):
        tree = ast.parse(Path(importlib.import_module(module).__file__).read_text(encoding="utf-8"))
        before = ast.unparse(tree) + "\n"
        names = [
            prefix + member.name
            for owner in (tree, *(node for node in tree.body if isinstance(node, ast.ClassDef)))
            for prefix in ["" if owner is tree else f"{owner.name}."]
            for member in owner.body
            if isinstance(member, ast.FunctionDef) and "_" not in (member.name[0], prefix[:1])
        ]
        random.Random(module).shuffle(names)
        options = ((name, found) for name in names if (found := rewrites(before, name)))
        for _, (name, found) in zip(range(_FUNCTIONS_A_MODULE), options, strict=False):
            kind, text = _rarest(found, used)
            group = "standard library, mechanical"
            cases.append(Case(f"{module}.{name}", group, kind, name, before, text, number % 4 == 0))
    return cases


def _written_cases() -> list[Case]:
    written = tomllib.loads(Path(__file__).with_name("written.toml").read_text(encoding="utf-8"))
    return [
        Case(name, "model-written", "rewritten", name, item["before"], item["after"], i % 4 == 0)
        for i, (name, item) in enumerate(written.items())
    ]
