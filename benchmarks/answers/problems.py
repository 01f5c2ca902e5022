"""HumanEval's problems whose examples are sound doctests, and their hidden tests."""

import asyncio
import gzip
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers import installed
from techlead.sandbox import Limits, open_sandbox

_RUN_EXAMPLES = """
import doctest
function = {name}
runner = doctest.DocTestRunner()
for test in doctest.DocTestFinder(recurse=False).find(function, "f", False, dict(globals())):
    runner.run(test)
assert runner.tries and not runner.failures
"""


@dataclass(frozen=True)
class Problem:
    id: str
    name: str
    stub: str
    solution: str
    hidden_tests: str

    def is_solved_by(self, text: str) -> bool:
        return _runs(f"{text}\n{self.hidden_tests}\ncheck({self.name})\n")

    def examples_pass_on(self, text: str) -> bool:
        return _runs(f"{text}\n{_RUN_EXAMPLES.format(name=self.name)}")


def load(cache: Path) -> list[Problem]:
    library = installed("human-eval==1.0.3", dependencies=False).parent / "lib"
    archive = next(library.rglob("HumanEval.jsonl.gz")).read_bytes()
    problems = [
        Problem(
            row["task_id"],
            row["entry_point"],
            row["prompt"].strip("\n") + "\n",
            row["canonical_solution"],
            row["test"],
        )
        for row in map(json.loads, gzip.decompress(archive).splitlines())
    ]
    if not cache.exists():
        sound = [
            p.id for p in problems if ">>>" in p.stub and p.examples_pass_on(p.stub + p.solution)
        ]
        cache.write_text(json.dumps(sound))
    sound = json.loads(cache.read_text())
    return [problem for problem in problems if problem.id in sound]


def _runs(program: str) -> bool:
    """Whether it runs to its end in the sandbox. Leaving early with status 0 is no pass."""

    async def run() -> bool:
        with tempfile.TemporaryDirectory() as folder:
            sandbox = await open_sandbox(Path(folder), None)
            async with sandbox.stage({}) as stage:
                (script := stage.scratch / "trial.py").write_text(f"{program}\nprint('THE END')\n")
                finished = await stage.run(["python", str(script)], Limits())
        return finished.exit_code == 0 and "THE END" in finished.output

    return asyncio.run(run())
