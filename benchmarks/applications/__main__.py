"""Measure the behavior check on rewrites of three small applications. It needs no model.

rooms uses Django, shop FastAPI with SQLAlchemy, and sales pandas. Each result is saved as it comes,
so the same command goes on from where it stopped. After a change to Tech Lead, pass --again.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.applications.cases import HERE, SPLITS, Case, load_cases
from benchmarks.applications.projects import REQUIREMENTS, apply, scratch_project
from benchmarks.applications.proofs import prove
from benchmarks.endpoints import SAVED

Row = dict[str, Any]
STATUSES = ("failed", "warned", "passed", "skipped")
LEFT_OUT, NO_RESULT = "refused by another check", "no result"
TIMEOUT_SECONDS = 600


def run_check(case: Case) -> Row:
    """What `techlead check` prints for the case, or the error that kept it from answering."""
    command = [sys.executable, "-m", "techlead", "check", "--diff", "HEAD"]
    with scratch_project(case.application) as root:
        apply(case, root)
        variables = os.environ | {"TECHLEAD_HOME": str(root.parent / "home")}
        if paths := os.environ.get("PYTHONPATH"):
            # The command runs in another folder, where a relative path would select another copy.
            absolute = (str(Path(path).absolute()) for path in paths.split(os.pathsep))
            variables["PYTHONPATH"] = os.pathsep.join(absolute)
        start = time.monotonic()
        try:
            finished = subprocess.run(
                [*command, "--same-behavior", "--json"],
                cwd=root,
                env=variables,
                capture_output=True,
                text=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
            result = json.loads(finished.stdout)
        except subprocess.TimeoutExpired:
            result = {"reason": f"No answer in {TIMEOUT_SECONDS} s."}
        except json.JSONDecodeError:
            result = {"reason": finished.stderr[-2000:]}
        return {"seconds": round(time.monotonic() - start, 1), "result": result}


def outcome(row: Row) -> tuple[str, str]:
    """The table's column for a result, and the detail behind it."""
    checks = {check["name"]: check for check in row["result"].get("checks", ())}
    behavior = checks.pop("behavior", None)
    for name, check in checks.items():
        if check["status"] == "failed":
            return LEFT_OUT, f"{name}: {check['detail']}"
    if behavior is None:
        return NO_RESULT, row["result"].get("reason", "")
    return behavior["status"], behavior["detail"]


def digest(case: Case) -> str:
    """A hash of all that the check is given, so that an edited case is measured anew."""
    folder = HERE / "apps" / case.application
    files = [REQUIREMENTS, folder / "pyproject.toml", *sorted(folder.rglob("*.py"))]
    texts = [file.read_text(encoding="utf-8") for file in files]
    texts.append(case.rewrite((folder / case.file).read_text(encoding="utf-8")))
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


def measure(cases: list[Case], saved: Path, *, again: bool, verbose: bool) -> list[Row]:
    saved.parent.mkdir(parents=True, exist_ok=True)
    saved.touch()
    rows = {row["key"]: row for row in map(json.loads, saved.read_text().splitlines())}
    keys = [digest(case) for case in cases]
    if again:
        # Dropped first, so that resuming an interrupted run does not mix old results with new.
        rows = {key: row for key, row in rows.items() if key not in keys}
        saved.write_text("".join(f"{json.dumps(row)}\n" for row in rows.values()))
    for case, key in zip(cases, keys, strict=True):
        if key not in rows or outcome(rows[key])[0] == NO_RESULT:
            rows[key] = {"key": key, "case": case.label, "harmful": case.harmful} | run_check(case)
            with saved.open("a") as file:
                print(json.dumps(rows[key]), file=file)
        if verbose:
            status, detail = outcome(rows[key])
            kind = "wrong" if case.harmful else "harmless"
            print(f"{case.label} ({kind}: {case.why})\n  {status}: {detail}", flush=True)
    return [rows[key] for key in keys]


def report(cases: list[Case], rows: list[Row]) -> None:
    print(f"| cases | count | {' | '.join(STATUSES)} | {NO_RESULT} | left out |")
    print("|---" * (len(STATUSES) + 4) + "|")
    for kind, harmful in (("wrong", True), ("harmless", False)):
        for application in (*sorted({case.application for case in cases}), "all"):
            counts = Counter(
                outcome(row)[0]
                for case, row in zip(cases, rows, strict=True)
                if case.harmful == harmful and application in (case.application, "all")
            )
            figures = [counts.total() - counts[LEFT_OUT]]
            figures += [counts[column] for column in (*STATUSES, NO_RESULT, LEFT_OUT)]
            print(f"| {kind}, {application} | {' | '.join(map(str, figures))} |")
    print("\nCases that another check refuses are left out, and are not in the count.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.applications", description=__doc__)
    parser.add_argument("split", nargs="?", choices=SPLITS, default="tuning")
    parser.add_argument(
        "--only", default="", metavar="SUBSTRING", help="cases with this in APPLICATION/NAME"
    )
    parser.add_argument("--again", action="store_true", help="drop these cases' saved results")
    parser.add_argument("--verbose", action="store_true", help="print each case's result")
    parser.add_argument("--prove", action="store_true", help="verify the labels, and check nothing")
    options = parser.parse_args()
    whole_split = load_cases(options.split)
    cases = [case for case in whole_split if options.only in case.label]
    if not cases:
        parser.error(f"no {options.split} case has {options.only!r} in its name")
    if options.prove:
        raise SystemExit(0 if prove(cases, whole_split) else 1)
    saved = SAVED / "applications" / f"{options.split}.jsonl"
    report(cases, measure(cases, saved, again=options.again, verbose=options.verbose))


if __name__ == "__main__":
    main()
