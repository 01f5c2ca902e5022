"""Measure Fix on small bugs. It sees half of each bug's tests, and is scored on all of them.

The scoring runs the changed code in no sandbox.
"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.endpoints import add_arguments
from benchmarks.small_bugs.cases import SPLITS, Bug, WrittenBug, bugs
from benchmarks.small_bugs.folders import bug_tests, laid_out
from benchmarks.small_bugs.report import RESULTS, load_results, table
from benchmarks.small_bugs.running import attempt, prepared


def chosen(arguments: argparse.Namespace) -> list[Bug]:
    splits = [arguments.split] if arguments.split else SPLITS
    found = [bug for split in splits for bug in bugs(split) if arguments.only in bug.id]
    if not found:
        sys.exit("No bug matches.")
    return found


def run_bugs(arguments: argparse.Namespace) -> None:
    name, model, out = arguments.release or "today", arguments.model, arguments.out
    done = load_results(out)
    if waiting := [bug for bug in chosen(arguments) if (name, model, bug.id) not in done]:
        out.parent.mkdir(parents=True, exist_ok=True)
        with prepared(arguments.release, model, arguments.base_url) as arm:
            for bug in waiting:
                row = {"arm": name, "model": model, "split": arguments.split} | attempt(bug, arm)
                with out.open("a", encoding="utf-8") as file:
                    print(json.dumps(row), file=file)
                ending = "mended" if row["right"] else "wrong" if row["offered"] else row["status"]
                print(f"{ending:9} {row['seconds']:5.0f} s  {bug.id}", flush=True)
    print(f"\n{table(out)}")


def flaws_of(bug: Bug) -> list[str]:
    """Why a bug is unfit to measure with."""
    tests = bug_tests(bug)
    with laid_out(bug) as folder:
        flaws = [] if folder.not_passing(tests.visible) else ["no visible test fails"]
        folder.write(bug.texts()[0])
        # Cutting tests out of their files must break none of the others.
        failed = {*folder.not_passing(tests.visible), *folder.not_passing(tests.all)}
        flaws += [f"the reference fails {test}" for test in sorted(failed)]
    if isinstance(bug, WrittenBug):
        if len(tests.all) < len(bug.tests):
            flaws.append("a test fails with the reference, or does not reach the function")
        if len(tests.failing) < 2:
            flaws.append("no hidden test fails")
    return flaws


def validate(arguments: argparse.Namespace) -> None:
    is_sound = True
    for bug in chosen(arguments):
        flaws = flaws_of(bug)
        is_sound = is_sound and not flaws
        print(f"{bug.id}: {'; '.join(flaws) or 'sound'}", flush=True)
    sys.exit(0 if is_sound else 1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.small_bugs", description=__doc__)
    commands = parser.add_subparsers(required=True)

    running = commands.add_parser("run", help="try the bugs that have no result yet")
    running.add_argument("split", choices=SPLITS)
    running.add_argument("--release", metavar="REV", help="run that commit's server")
    add_arguments(running)
    running.set_defaults(command=run_bugs)

    validating = commands.add_parser("validate", help="check the bugs, tests and reference fixes")
    validating.add_argument("split", nargs="?", choices=SPLITS)
    validating.set_defaults(command=validate)

    reporting = commands.add_parser("report", help="print the table")
    reporting.set_defaults(command=lambda arguments: print(table(arguments.out)))

    for command in (running, validating):
        command.add_argument("--only", default="", metavar="TEXT", help="a part of a bug's name")
    for command in (running, reporting):
        command.add_argument("--out", type=Path, default=RESULTS, metavar="FILE")
    arguments = parser.parse_args()
    arguments.command(arguments)


if __name__ == "__main__":
    main()
