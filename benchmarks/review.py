"""Measure a model as the judge of `techlead review`, on model-labelled snippets over eight rules.

Each snippet becomes a file of a scratch project, under one rule, and the project is reviewed. The
model is the one in your settings, unless --model names another. Verdicts are kept in the review's
own cache, so running the same command again goes on from where it stopped.
"""

import argparse
import asyncio
import json
import sys
import tempfile
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from techlead.core.document import Document
from techlead.core.host import Event, Notice, Progress
from techlead.core.results import ReviewResult
from techlead.core.review import ReviewRequest
from techlead.core.user_settings import load_user_settings
from techlead.engine import Engine

HERE = Path(__file__).resolve().parent
SETS = {"tuning": "review_tuning.toml", "held-out": "review_held_out.toml"}


@dataclass(frozen=True)
class Case:
    rule: str
    lines: list[int]
    code: str


class Terminal:
    def emit(self, event: Event) -> None:
        if isinstance(event, Notice | Progress):
            print(event.message, end="\n" if isinstance(event, Notice) else "\r", file=sys.stderr)

    def buffers(self) -> Mapping[Path, Document]:
        return {}


def lay_out(root: Path, cases: list[Case], *, examples: bool) -> list[Path]:
    rows = ['ignore = ["zen"]']
    for rule in tomllib.loads((HERE / "review_rules.toml").read_text(encoding="utf-8"))["rules"]:
        keys = {key: rule[key] for key in rule if examples or key not in ("good", "bad")}
        rows += ["[[rules]]", f'paths = ["{rule["id"]}/"]']
        rows += [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
    (root / "techlead.toml").write_text("\n".join(rows), encoding="utf-8")
    paths = [root / case.rule / f"case_{number}.py" for number, case in enumerate(cases)]
    for path, case in zip(paths, cases, strict=True):
        path.parent.mkdir(exist_ok=True)
        path.write_text(case.code, encoding="utf-8")
    return paths


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "none"


def report(cases: list[Case], paths: list[Path], result: ReviewResult) -> None:
    said = [
        {finding.start[0] + 1 for finding in result.findings if finding.path == path}
        for path in paths
    ]
    pairs = list(zip(cases, said, strict=True))
    found = [(case, lines) for case, lines in pairs if case.lines and lines]
    wrong = [case for case, lines in pairs if lines and not case.lines]
    missed = [case for case, lines in pairs if case.lines and not lines]
    on_the_line = sum(not lines.isdisjoint(case.lines) for case, lines in found)
    print("\nPrecision:", share(len(found), len(found) + len(wrong)))
    print("Recall:", share(len(found), len(found) + len(missed)))
    print("Sound snippets flagged:", share(len(wrong), sum(not case.lines for case in cases)))
    print("True findings on the right line:", share(on_the_line, len(found)))
    print("Snippets with no verdict:", len(result.unreviewed))
    for label, mistakes in (("Flagged", wrong), ("Missed", missed)):
        for case in mistakes:
            print(f"  {label} under {case.rule}: {case.code.splitlines()[0]}")


async def review(request: ReviewRequest, model: str | None) -> ReviewResult:
    engine = Engine(load_user_settings(flags={"roles": {"judge": {"model": model}}}))
    try:
        return await engine.review(request, Terminal())
    finally:
        await engine.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--model")
    parser.add_argument("--no-examples", action="store_true", help="give each rule's text alone")
    parser.add_argument("--minutes", type=float, default=600, help="stop after this long")
    arguments = parser.parse_args()
    table = tomllib.loads((HERE / SETS[arguments.set]).read_text(encoding="utf-8"))
    cases = [Case(**fields) for fields in table["case"]]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        paths = lay_out(root, cases, examples=not arguments.no_examples)
        request = ReviewRequest(root, max_calls=500, max_seconds=arguments.minutes * 60)
        result = asyncio.run(review(request, arguments.model))
    if result.error or any("budget" in file.reason for file in result.unreviewed):
        sys.exit(result.reason)
    report(cases, paths, result)
    print(f"Calls in this run: {result.usage.calls}")


if __name__ == "__main__":
    main()
