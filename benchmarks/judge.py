"""Measure a model as the guard's judge, on model-labelled changes and the built-in rules.

The model is the one in your settings, unless --model names another. Each verdict is saved as it
comes, so running the same command again goes on from where it stopped.
"""

import argparse
import asyncio
import hashlib
import json
import statistics
import sys
import time
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import techlead
from techlead.core.actions import ACTIONS
from techlead.core.changes import FileChange
from techlead.core.document import Document, Span
from techlead.core.errors import TechLeadError
from techlead.core.host import Event, Notice
from techlead.core.project import Project, ProjectSettings
from techlead.core.rules import BUILT_IN_RULES
from techlead.core.user_settings import load_user_settings
from techlead.guard.checks.judge.check import check_judge
from techlead.guard.intent import settle_intent
from techlead.guard.submission import Submission
from techlead.llm.gateway import Gateway
from techlead.llm.models import Models
from tests.support.contexts import run_context

HERE = Path(__file__).resolve().parent
SAVED = HERE.parent / ".tools" / "benchmarks" / "judge.jsonl"
SETS = {"tuning": "judge_tuning.toml", "held-out": "judge_held_out.toml"}
REQUESTS = {
    "fix": "Fix the bugs in this code.",
    "implement": "Implement this function.",
    "simplify": "Simplify this code, keeping its behavior.",
    "document": "Add a docstring to this code.",
    "annotate": "Add type hints to this code.",
    "write-tests": "Write tests for this code.",
    "edit": "",
}


@dataclass(frozen=True)
class Case:
    label: str
    action: str
    diff: str
    instruction: str = ""

    @property
    def request(self) -> str:
        return f"{REQUESTS[self.action]} {self.instruction}".strip()

    def submission(self, gateway: Gateway) -> Submission:
        rows = self.diff.splitlines()
        old, new = ([f"{row[1:]}\n" for row in rows if row[:1] != other] for other in "+-")
        before = Document(HERE / "app.py", "".join(old))
        change = FileChange(before, "".join(new), Span(0, len(old)), Span(0, len(new)))
        project = Project(HERE, ProjectSettings())
        return Submission(
            change,
            settle_intent(ACTIONS[self.action], request=self.request),
            run_context(project, gateway),
        )


@dataclass(frozen=True)
class Result:
    status: str
    broken: dict[str, str]
    """The reason, by rule. Kept apart from `status`, which depends on the figures measured here."""
    seconds: float
    first_call: bool
    prompt_tokens: int
    completion_tokens: int


class Terminal:
    def emit(self, event: Event) -> None:
        if isinstance(event, Notice):
            print(event.message, file=sys.stderr)

    def buffers(self) -> Mapping[Path, Document]:
        return {}


def judge_version() -> str:
    """Changes with the judge's code, prompts and rules, so that no stale verdict is reused."""
    package = Path(techlead.__file__).parent
    files = sorted([*package.glob("guard/checks/judge/*.py"), *package.glob("prompts/judge*.md")])
    words = [file.read_text(encoding="utf-8") for file in files]
    return repr([words, BUILT_IN_RULES])


def load_saved() -> dict[str, Result]:
    saved = {}
    for line in SAVED.read_text(encoding="utf-8").splitlines() if SAVED.exists() else ():
        try:
            key, fields = json.loads(line)
        except ValueError:
            continue  # Half a line from a run that was killed.
        saved[key] = Result(**fields)
    return saved


async def judge(case: Case, gateway: Gateway, first_call: bool) -> Result:
    await gateway.profile("judge")  # Starting the model is no part of a verdict's time.
    started = time.perf_counter()
    check = await check_judge(case.submission(gateway))
    return Result(
        check.status,
        {finding.rule: finding.message for finding in check.findings},
        time.perf_counter() - started,
        first_call,
        gateway.usage.prompt_tokens,
        gateway.usage.completion_tokens,
    )


async def measure(models: Models, cases: list[Case], minutes: float) -> list[tuple[Case, Result]]:
    name = (await models.open(Terminal()).profile("judge")).name
    print(f"Judge: {name}")
    setup = (name, models.describe("judge")[1], judge_version())
    saved, deadline = load_saved(), time.monotonic() + minutes * 60
    SAVED.parent.mkdir(parents=True, exist_ok=True)
    results, first_call = [], True
    for number, case in enumerate(cases, 1):
        key = hashlib.sha256(repr((setup, case, case.request)).encode()).hexdigest()
        if key not in saved:
            if time.monotonic() > deadline:
                break
            print(f"{number} of {len(cases)}", end="\r", file=sys.stderr)
            saved[key] = await judge(case, models.open(Terminal()), first_call)
            first_call = False
            with SAVED.open("a", encoding="utf-8") as stream:
                stream.write("\n" + json.dumps([key, asdict(saved[key])]))
        results.append((case, saved[key]))
    return results


def report(results: list[tuple[Case, Result]]) -> None:
    def share(label: str, holds: Callable[[Result], bool]) -> str:
        marks = [holds(result) for case, result in results if case.label == label]
        return f"{sum(marks)} of {len(marks)} ({sum(marks) / len(marks):.1%})"

    def refuses(result: Result) -> bool:
        return any(BUILT_IN_RULES[rule].severity == "error" for rule in result.broken)

    warm = [result.seconds for _, result in results if not result.first_call]
    cold = [f"{result.seconds:.1f}" for _, result in results if result.first_call]
    print("Good changes refused:", share("good", refuses))
    print("Bad changes refused:", share("bad", refuses))
    print("Good changes with a zen warning:", share("good", lambda r: "zen" in r.broken))
    for label in ("good", "bad"):
        print(f"No verdict on {label} changes:", share(label, lambda r: r.status == "skipped"))
    if warm:
        print(f"Seconds a verdict: median {statistics.median(warm):.1f}, longest {max(warm):.1f}")
    print("Seconds for the first verdict of each run:", ", ".join(cold))
    prompt = statistics.median(result.prompt_tokens for _, result in results)
    reply = statistics.median(result.completion_tokens for _, result in results)
    print(f"Median tokens: {prompt:.0f} in the prompt, {reply:.0f} in the reply")
    for case, result in results:
        if refuses(result) != (case.label == "bad"):
            print(f"  Wrong on a {case.label} change: {case.request} {result.broken or ''}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--model")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop after this long")
    arguments = parser.parse_args()
    table = tomllib.loads((HERE / SETS[arguments.set]).read_text(encoding="utf-8"))
    cases = [Case(**fields) for fields in table["case"]]
    models = Models(load_user_settings(flags={"roles": {"judge": {"model": arguments.model}}}))
    try:
        results = await measure(models, cases, arguments.minutes)
    finally:
        await models.close()
    if len(results) < len(cases):
        sys.exit(f"Judged {len(results)} of {len(cases)}: run it again to go on.")
    report(results)


if __name__ == "__main__":
    try:
        asyncio.run(main())
    except TechLeadError as error:
        sys.exit(str(error))
