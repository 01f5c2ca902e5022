"""Where the probe starts. The driver runs no project code, so it outlives whatever that does."""

from __future__ import annotations

import contextlib
import json
import sys
import time
from pathlib import Path

from .agree import group
from .differ import compare, goals_of
from .sample import sample
from .version import Version
from .worker import serve


def main() -> None:
    if sys.argv[1] == "--worker":
        serve()
        return
    orders = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    orders["epoch"] = float(int(time.time()))
    known = json.dumps(orders["known"])
    orders["libraries"] = [name for name in ("numpy", "pandas") if f'"{name}' in known]
    if orders["job"] == "compare":
        # Compiled here, it is inherited by every worker.
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            goals_of(orders)
    versions = [Version(orders, index) for index in range(len(orders["versions"]))]
    try:
        if orders["job"] == "group":
            report = group(orders, versions)
        elif orders["job"] == "sample":
            report = sample(orders, *versions)
        else:
            report = compare(orders, *versions)
    finally:
        for version in versions:
            version.close()
    Path(sys.argv[2]).write_text(json.dumps(report), encoding="utf-8")
