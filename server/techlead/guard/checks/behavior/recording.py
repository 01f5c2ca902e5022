"""Recording the calls that a project's tests make to the changed functions."""

from typing import Any

from techlead.guard.analysis.source import PARSE_ERRORS
from techlead.guard.checks.behavior.installing import PROBE, install_probe
from techlead.guard.checks.behavior.live import functions_to_watch
from techlead.guard.checks.behavior.plan import plan_comparison
from techlead.guard.submission import Submission
from techlead.sandbox import Stage


def install_recorder(stage: Stage, submission: Submission) -> dict[str, Any]:
    """Orders for a test runner: put `path` on `sys.path`, import `module`, `start(targets)`."""
    targets = {}
    for file in submission.analysis.files:
        if file.path.suffix != ".py":
            continue
        try:
            plan = plan_comparison(file)
        except PARSE_ERRORS:
            continue
        owners = (name.rpartition(".")[0] or name for name in plan.names)
        makers = [
            f"{owner}.__init__" for owner in owners if f"{owner}.__init__" in plan.old.functions
        ]
        names = [name for name in plan.names if name in plan.old.functions]
        names += functions_to_watch(plan)
        targets[str(stage.path_of(file.path))] = list(dict.fromkeys(names + makers))
    folder = install_probe(stage.scratch)
    return {"path": str(folder), "module": f"{PROBE}.recorder", "targets": targets}
