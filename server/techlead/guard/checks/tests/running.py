"""One run of the probe in the sandbox, and what it reported."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from techlead.sandbox import Limits, Sandbox, Stage
from techlead.workspace.django import django_settings

_PACKAGE = "_techlead_tests"
_LAUNCHER = """\
import importlib, os, sys
sys.path[0] = os.getcwd()
sys.path.append(os.path.dirname(os.path.abspath(__file__)))
os.environ["TECHLEAD_PROBE_ORDERS"] = sys.argv.pop()
importlib.import_module(sys.argv.pop()).main()
"""
_OUTPUT_SHOWN = 300

Status = Literal["passed", "loosely", "failed", "skipped", "unrunnable", "imported"]
Line = tuple[Path, int]
Function = tuple[Path, str]
_Place = TypeVar("_Place", int, str)
VERDICTS = ("AssertionError", "Failed")
"""What a test raises when it ran to its end and the code did something else."""


class _Event(BaseModel):
    event: Literal["start", "result", "lines", "broken", "unloaded", "calls", "depends", "end"]
    test: str | None = None
    status: Status = "failed"
    message: str = ""
    kind: str = ""
    report: str = ""
    lines: list[tuple[str, int]] = []
    files: dict[str, list[int]] = {}
    raised_at: list[tuple[str, int]] = []
    calls: list[Any] = []
    functions: list[tuple[str, str]] = []


@dataclass(frozen=True)
class Result:
    """How one test ended."""

    status: Status
    message: str = ""
    kind: str = ""
    """The class of the exception, if one was raised."""
    raised_at: tuple[Line, ...] = ()
    """The lines of the watched files in its traceback, innermost last."""
    report: str = ""
    """Its traceback and what it printed, if the run was asked to explain."""

    @property
    def is_pass(self) -> bool:
        return self.status in ("passed", "loosely")


@dataclass
class Report:
    """What one run of the probe found."""

    seconds: float
    timed_out: bool
    results: dict[str, Result] = field(default_factory=dict)
    lines: dict[str | None, set[Line]] = field(default_factory=dict)
    """What each test reached. Under None, what ran outside any test."""
    calls: list[Any] = field(default_factory=list)
    unloaded: dict[str, Result] = field(default_factory=dict)
    """The test files that could not be imported, or that skipped themselves."""
    broken: dict[str, Result] = field(default_factory=dict)
    """What else could not be set up, such as a conftest.py."""
    trouble: str = ""
    """Why tests may be missing from the results."""
    saw_every_file: bool = True
    traced: frozenset[Function] = frozenset()
    dependence: dict[str | None, set[Function]] = field(default_factory=dict)
    """Which of `traced` each test may depend on. Under None, what all may, once the run is over."""

    @property
    def errors(self) -> list[str]:
        """What was said of each failure, in a test or outside any."""
        results = (*self.unloaded.values(), *self.results.values())
        return [self.trouble, *(result.message for result in results if result.status == "failed")]


async def run_probe(
    sandbox: Sandbox,
    files: Mapping[Path, str | None],
    program: Literal["examples", "frameworks", "trials"],
    orders: Callable[[Stage], dict[str, Any]],
    *,
    watched: Mapping[Path, Sequence[int]],
    import_from: Sequence[Path],
    seconds: float,
    may_reuse: bool = False,
) -> Report:
    """Run `program` on the project with `files` laid over it.

    With `may_reuse`, an earlier run of just the same may stand for this one.
    """
    async with sandbox.stage(files) as stage:
        stage.install(Path(__file__).with_name("probe"), _PACKAGE)
        (stage.scratch / "launch.py").write_text(_LAUNCHER, encoding="utf-8")
        everything = {
            "root": staged_name(stage, None),
            "report": str(stage.scratch / "report.jsonl"),
            "lines": {staged_name(stage, path): list(lines) for path, lines in watched.items()},
            "django": _django(stage, import_from),
            **orders(stage),
        }
        (stage.scratch / "orders.json").write_text(json.dumps(everything), encoding="utf-8")
        script, given = (str(stage.scratch / name) for name in ("launch.py", "orders.json"))
        run = partial(stage.run_or_reuse, report="report.jsonl") if may_reuse else stage.run
        finished = await run(
            ["python", script, f"{_PACKAGE}.{program}", given],
            Limits(seconds=seconds),
            import_from=import_from,
        )
        report = Report(finished.seconds, finished.timed_out, saw_every_file=stage.is_complete)
        output = " ".join(stage.unstage(finished.output).split())[-_OUTPUT_SHOWN:]
        ending = f"ended the process early, with status {finished.exit_code}"
        if finished.timed_out:
            ending = f"did not finish in {seconds:.0f} s"
        elif finished.exceeded:
            ending = f"went over the sandbox's limit on {finished.exceeded}"
        _read(stage, report, ending, output)
        return report


def function_of(test: str) -> str:
    """The name of a test's function, from its id."""
    return re.split(r"::|\.", test.partition("[")[0])[-1]


def staged_name(stage: Stage, path: Path | None) -> str:
    return os.path.realpath(stage.path_of(path) if path else stage.root)


def _django(stage: Stage, import_from: Sequence[Path]) -> dict[str, str] | None:
    found = django_settings((*map(stage.path_of, import_from), stage.root))
    return {"manage": str(found[0]), "settings": found[1]} if found else None


def _read(stage: Stage, report: Report, ending: str, output: str) -> None:
    def real(places: list[tuple[str, _Place]]) -> list[tuple[Path, _Place]]:
        return [(path, line) for name, line in places if (path := stage.real_path(name))]

    has_ended = False
    for row in (stage.read_report("report.jsonl") or b"").splitlines():
        try:
            event = _Event.model_validate_json(row)
        except ValidationError:
            continue  # Half a line, from a process that was killed.
        test, message = stage.unstage(event.test or ""), stage.unstage(event.message)
        told = stage.unstage(event.report)
        match event.event:
            case "start":
                report.results[test] = Result("failed", ending)
            case "result":
                places = tuple(real(event.raised_at))
                report.results[test] = Result(event.status, message, event.kind, places, told)
            case "lines":
                lines = report.lines.setdefault(test or None, set())
                lines.update(real(event.lines))
                for name, numbers in event.files.items():
                    if path := stage.real_path(name):
                        lines.update((path, number) for number in numbers)
            case "broken" | "unloaded":
                into = report.unloaded if event.event == "unloaded" else report.broken
                into[test] = Result(event.status, message, event.kind, report=told)
                report.trouble = report.trouble or f"{test or 'a test'} cannot be loaded: {message}"
            case "calls":
                report.calls += event.calls
            case "depends":
                report.dependence.setdefault(test or None, set()).update(real(event.functions))
            case "end":
                has_ended = True
    if not has_ended:
        report.trouble = f"the run {ending}" + (f" ({output})" if not report.timed_out else "")
    elif not report.trouble and all(
        _failed_in_silence(result) for result in report.results.values()
    ):
        report.trouble = f"the run said: {output}" if output else ""


def _failed_in_silence(result: Result) -> bool:
    """Whether it failed without raising, as a command does.

    A test that raised has said more than the run's output would.
    """
    return result.status == "failed" and not result.kind
