"""Recording the calls that a project's tests make to the changed functions."""

from pathlib import Path
from typing import Any

from techlead.guard.analysis.source import PARSE_ERRORS
from techlead.guard.checks.behavior.installing import PROBE, install_probe
from techlead.guard.checks.behavior.live import functions_to_watch
from techlead.guard.checks.behavior.plan import plan_comparison
from techlead.guard.submission import Submission
from techlead.sandbox import Stage


def functions_to_record(submission: Submission) -> dict[Path, list[str]]:
    """The old functions whose calls the comparison can use, by file."""
    targets = {}
    for file in submission.analysis.files:
        if file.path.suffix != ".py":
            continue
        try:
            plan = plan_comparison(file)
        except PARSE_ERRORS:
            continue
        owners = (name.rpartition(".")[0] or name for name in plan.names)
        makers = (f"{owner}.__init__" for owner in owners)
        names = (*plan.names, *functions_to_watch(plan), *makers)
        targets[file.path] = sorted(plan.old.functions.keys() & names)
    return targets


def install_recorder(stage: Stage, functions: dict[Path, list[str]]) -> dict[str, Any]:
    """Orders for a test runner: put `path` on `sys.path`, import `module`, `start(targets)`."""
    targets = {str(stage.path_of(path)): names for path, names in functions.items()}
    folder = install_probe(stage)
    return {"path": str(folder), "module": f"{PROBE}.recorder", "targets": targets}
