"""Measure the behavior check on real code: regressions, refactorings and mechanical rewrites.

A regression is one function of a package's newer release, put back as an older release had it,
where a test that the maintainers added or changed in between fails on that. The check sees only
the older release's tests.
"""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.regressions import mining, rewrites
from benchmarks.regressions.cases import SPLITS, Case, as_toml, cases
from benchmarks.regressions.locating import LOCATED, locate, report_located
from benchmarks.regressions.projects import Project
from benchmarks.regressions.report import report, report_fixes
from benchmarks.regressions.running import FIXES, RESULTS, load_results, run
from benchmarks.regressions.timing import RELEASE, TIMINGS, measure, sample
from benchmarks.regressions.timing_report import report_timings
from benchmarks.releases import functions_in


def run_cases(arguments: argparse.Namespace) -> None:
    done = {} if arguments.again else load_results(arguments.out)
    chosen = [
        case
        for split in ([arguments.split] if arguments.split else SPLITS)
        for case in cases(split)
        if arguments.only in case.id
        and arguments.kind in (None, "harmless" if case.is_harmless else "regressions")
    ]
    if not chosen:
        sys.exit("No case matches.")
    run([case for case in chosen if case.id not in done], arguments.out, arguments.jobs)
    print(f"\n{report(load_results(arguments.out))}")


def run_fixes(arguments: argparse.Namespace) -> None:
    done = load_results(arguments.out)
    fixes = (case for case in cases(arguments.split) if not case.is_harmless)
    waiting = [case for case in fixes if case.id not in done and arguments.only in case.id]
    run(waiting, arguments.out, arguments.jobs, forward=True)
    print(f"\n{report_fixes(arguments.split, load_results(arguments.out))}")


def run_locating(arguments: argparse.Namespace) -> None:
    chosen = [c for c in cases(arguments.split) if not c.is_harmless and arguments.only in c.id]
    done = load_results(arguments.out)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    for case in (case for case in chosen if case.id not in done):
        done[case.id] = result = locate(case)
        with arguments.out.open("a", encoding="utf-8") as file:
            print(json.dumps(result), file=file)
        print(f"{result['status']:9} {result['seconds']:5.0f} s  {case.id}", flush=True)
    print(f"\n{report_located([done[case.id] for case in chosen])}")


def run_timing(arguments: argparse.Namespace) -> None:
    if arguments.every < 1:
        sys.exit("--every takes a number from 1 up.")
    sampled = sample(arguments.split, arguments.every)
    chosen = {case: larger for case, larger in sampled.items() if arguments.only in case.id}
    if not chosen:
        sys.exit("No sampled case matches. With `--every 1`, all cases are sampled.")
    measure(chosen, arguments.out)
    print(f"\n{report_timings(arguments.split, load_results(arguments.out))}")


def show_case(arguments: argparse.Namespace) -> None:
    found = [case for split in SPLITS for case in cases(split) if arguments.id in case.id]
    found = [case for case in found if case.id.endswith(arguments.id)] or found
    if not found:
        sys.exit("No case matches.")
    if len(found) > 1:
        sys.exit("\n".join(["Several cases match:", *(case.id for case in found)]))
    print(found[0].id, found[0].note, found[0].diff(), sep="\n", end="")


def print_report(arguments: argparse.Namespace) -> None:
    print(report(load_results(arguments.out)))


def mine_cases(arguments: argparse.Namespace) -> None:
    needs = ("pytest<9", *arguments.requirements)
    project = Project(arguments.package, arguments.old, arguments.new, needs)
    mined = mining.mine(project, arguments.regressions, arguments.refactorings)
    found = [
        Case(project, "regression", change.file, change.name, test)
        for change, test in mined.regressions
    ]
    for change in mined.unnoticed:
        found.append(Case(project, "refactoring", change.file, change.name, ""))
        print(found[-1].id, found[-1].diff(), sep="\n", file=sys.stderr)
    found += drawn_rewrites(project, arguments.rewrites)
    print(as_toml(replace(project, requirements=tuple(project.installed())), found))


def drawn_rewrites(project: Project, count: int) -> list[Case]:
    functions = {
        f"{file}::{name}": function
        for file in mining.source_files(project)
        for name, function in functions_in(project.newer / file).items()
    }
    drawn = rewrites.draw(functions, count, seed=project.name)
    return [Case(project, "rewrite", *target.split("::"), kind) for target, kind in drawn]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.regressions", description=__doc__)
    commands = parser.add_subparsers(required=True)

    running = commands.add_parser("run", help="check the cases that have no result yet")
    running.add_argument("split", nargs="?", choices=SPLITS)
    running.add_argument("--only", default="", metavar="SUBSTRING", help="of a case's id")
    running.add_argument("--kind", choices=("regressions", "harmless"))
    running.add_argument("--jobs", type=int, default=1, metavar="N", help="projects at once")
    running.add_argument("--out", type=Path, default=RESULTS, metavar="FILE")
    running.add_argument("--again", action="store_true", help="also those that have a result")
    running.set_defaults(command=run_cases)

    fixing = commands.add_parser("fixes", help="show the behavior diff of the maintainers' fixes")
    fixing.add_argument("split", choices=SPLITS)
    fixing.add_argument("--only", default="", metavar="SUBSTRING", help="of a case's id")
    fixing.add_argument("--jobs", type=int, default=1, metavar="N", help="projects at once")
    fixing.add_argument("--out", type=Path, default=FIXES, metavar="FILE")
    fixing.set_defaults(command=run_fixes)

    locating = commands.add_parser("locate", help="see what `fix --test` shows a model first")
    locating.add_argument("split", choices=SPLITS)
    locating.add_argument("--only", default="", metavar="SUBSTRING", help="of a case's id")
    locating.add_argument("--out", type=Path, default=LOCATED, metavar="FILE")
    locating.set_defaults(command=run_locating)

    timing = commands.add_parser("speed", help=f"time checks, beside those of {RELEASE}")
    timing.add_argument("split", choices=SPLITS)
    timing.add_argument("--every", type=int, default=8, metavar="N", help="take every Nth case")
    timing.add_argument("--only", default="", metavar="TEXT", help="in a sampled case's id")
    timing.add_argument("--out", type=Path, default=TIMINGS, metavar="FILE")
    timing.set_defaults(command=run_timing)

    showing = commands.add_parser("show", help="print a case's diff")
    showing.add_argument("id", help="or a part of it that only one case has")
    showing.set_defaults(command=show_case)

    reporting = commands.add_parser("report", help="print the table")
    reporting.add_argument("--out", type=Path, default=RESULTS, metavar="FILE", help="as for run")
    reporting.set_defaults(command=print_report)

    drawing = commands.add_parser(
        "mine",
        help="print the cases of two releases",
        description="Print a table for a cases file. This runs the package's tests, in no sandbox."
        " Read each refactoring's diff on stderr, then give it a reason or delete it.",
    )
    for name in ("package", "old", "new"):
        drawing.add_argument(name)
    drawing.add_argument("requirements", nargs="*", help="what the tests need besides pytest")
    for name, most in (("--regressions", 16), ("--refactorings", 30), ("--rewrites", 8)):
        drawing.add_argument(name, type=int, default=most, metavar="N", help="at most so many")
    drawing.set_defaults(command=mine_cases)

    arguments = parser.parse_args()
    arguments.command(arguments)


if __name__ == "__main__":
    main()
