"""The saved results, and their table."""

import json
from pathlib import Path
from statistics import median

from benchmarks.endpoints import SAVED
from benchmarks.regressions.running import Result

RESULTS = SAVED / "small-bugs.jsonl"


def load_results(path: Path) -> dict[tuple[str, str, str], Result]:
    """The latest result for each arm, model and bug."""
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {(row["arm"], row["model"], row["bug"]): row for row in map(json.loads, lines)}


def table(path: Path = RESULTS) -> str:
    groups: dict[tuple[str, str, str], list[Result]] = {}
    for row in load_results(path).values():
        groups.setdefault((row["split"], row["model"], row["arm"]), []).append(row)
    lines = [
        "| bugs | model | Fix | mended | real | model-written | offered | right, of those"
        " | seconds in all | median |",
        "|---|---|---|---|---|---|---|---|---|---|",
    ]
    for (split, model, arm), rows in sorted(groups.items()):
        offered, right = (sum(row[key] for row in rows) for key in ("offered", "right"))
        seconds = [row["seconds"] for row in rows]
        cells = (
            split,
            f"`{model}`",
            arm,
            _mended(rows),
            _mended([row for row in rows if row["source"] == "real"]),
            _mended([row for row in rows if row["source"] == "model-written"]),
            str(offered),
            f"{right} ({right / offered:.0%})" if offered else "0",
            f"{sum(seconds):,.0f}",
            f"{median(seconds):.0f}",
        )
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _mended(rows: list[Result]) -> str:
    return f"{sum(row['right'] for row in rows)} of {len(rows)}"
