"""Runs in the sandbox, on the project's interpreter: call one rule's function on each file.

It reports line by line, so that what was found before a hang is kept.
"""

from __future__ import annotations

import importlib
import json
import runpy
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

GROUP = "techlead.rules"
MOST_VIOLATIONS = 500


def load(orders: dict[str, Any]) -> Any:
    if name := orders["entry_point"]:
        for distribution in metadata.distributions():
            for entry in distribution.entry_points:
                if (entry.group, entry.name) == (GROUP, name):
                    return entry.load()
        raise LookupError(f"no package of the project's interpreter has `{name}` in {GROUP}")
    place, _, name = orders["function"].partition(":")
    sys.path[:0] = [str(Path.cwd()), str(Path("src").absolute())]
    if not place.endswith(".py"):
        return getattr(importlib.import_module(place), name)
    sys.path.insert(0, str(Path(place).absolute().parent))
    names = runpy.run_path(place)
    if name not in names:
        raise LookupError(f"{place} defines no `{name}`")
    return names[name]


def as_row(violation: Any) -> dict[str, Any]:
    if not isinstance(violation, (tuple, list)) or len(violation) != 2:
        raise TypeError("a violation is a pair: a line number or an ast node, and a message")
    where, message = violation
    if isinstance(where, int):
        return {"line": where, "message": str(message)}
    row = {"line": where.lineno, "message": str(message)}
    # The whole of a function or a loop is too much to underline.
    if not isinstance(getattr(where, "body", None), list):
        row["extent"] = [where.col_offset, where.end_lineno, where.end_col_offset]
    return row


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:300]


def main() -> None:
    folder = Path(__file__).parent
    orders = json.loads((folder / sys.argv[1]).read_text(encoding="utf-8"))
    with (folder / sys.argv[2]).open("w", encoding="utf-8", buffering=1) as report:
        try:
            function = load(orders)
        except (Exception, SystemExit) as error:
            row = json.dumps({"error": f"it could not be loaded ({describe(error)})"})
            report.write(f"{row}\n" * len(orders["files"]))
            return
        for name, source in orders["files"]:
            result: dict[str, Any]
            try:
                rows = [as_row(violation) for violation in function(source, name) or ()]
                result = {"violations": rows[:MOST_VIOLATIONS]}
            except (Exception, SystemExit) as error:
                result = {"error": f"it raised {describe(error)}"}
            report.write(json.dumps(result, default=repr) + "\n")


if __name__ == "__main__":
    main()
