"""Writing the saved results into docs/benchmarks.md: `python -m benchmarks.page`."""

import argparse
import os
import platform
import re
from collections import Counter
from pathlib import Path

import psutil

from benchmarks import wait
from benchmarks.answers import report as answers
from benchmarks.answers.arms import ARMS
from benchmarks.endpoints import add_arguments
from benchmarks.regressions import timing_report
from benchmarks.small_bugs import report as small_bugs
from benchmarks.speed import report as speed

DOCS = Path(__file__).parents[1] / "docs"


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    return (
        f"Measured on {os.cpu_count()} cores of {named[1].strip() if named else platform.machine()}"
        f" with {psutil.virtual_memory().total / 2**30:.0f} GiB, under {platform.system()} and"
        f" Python {platform.python_version()}."
    )


def of_finished_arms(rows: list[answers.Row]) -> list[answers.Row]:
    counts = Counter(row["arm"] for row in rows)
    return [row for row in rows if counts[row["arm"]] == max(counts.values())]


def right_answers(rows: list[answers.Row], model: str) -> str:
    others = {row["arm"]: None for row in rows if row["arm"] != "refine"}
    missing = [arm for arm in ARMS if all(row["arm"] != arm for row in rows)]
    lines = [
        f"With `{model}`. Tokens and seconds are means for a problem.\n",
        f"{answers.table(rows)}\n",
        "| `refine` against | ratio solved | only `refine` solved | only the other | p |",
        "|---|---|---|---|---|",
        *(answers.comparison(rows, "refine", other) for other in others),
        *(f"\n{arm} has not been run on all the problems, so it is left out." for arm in missing),
    ]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    model, parts = parser.parse_args().model, {}
    if rows := of_finished_arms(answers.rows_in(answers.results_file(model))):
        parts["answers"] = right_answers(rows, model)
        (DOCS / "images" / "answers.svg").write_text(answers.chart(rows))
    tables = {"speed": speed, "wait": wait, "small-bugs": small_bugs, "check-speed": timing_report}
    parts |= {name: source.table() for name, source in tables.items() if source.RESULTS.exists()}
    text = (page := DOCS / "benchmarks.md").read_text(encoding="utf-8")
    for name, part in parts.items():
        before, opening, rest = text.partition(f"<!-- measured: {name} -->\n")
        text = f"{before}{opening}{part}\n\n{hardware()}\n{rest[rest.index('<!-- end -->') :]}"
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
