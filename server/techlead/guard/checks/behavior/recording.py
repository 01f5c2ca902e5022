"""Recording the calls that a project's tests make to the changed functions."""

from typing import Any

from techlead.guard.checks.behavior.installing import PROBE, install_probe
from techlead.guard.checks.behavior.targets import find_targets
from techlead.guard.submission import Submission
from techlead.sandbox import Stage


def install_recorder(stage: Stage, submission: Submission) -> dict[str, Any]:
    """Orders for a test runner: put `path` on `sys.path`, import `module`, `start(targets)`."""
    targets = {}
    for change in submission.changes:
        if change.before.path.suffix != ".py":
            continue
        try:
            found = find_targets(change.before.text, change.after)
        except (SyntaxError, ValueError, RecursionError):
            continue
        owners = (name.rpartition(".")[0] or name for name in found.names)
        makers = [
            f"{each}.__init__" for each in owners if f"{each}.__init__" in found.old.functions
        ]
        names = [name for name in found.names if name in found.old.functions]
        targets[str(stage.path_of(change.before.path))] = list(dict.fromkeys(names + makers))
    folder = install_probe(stage.scratch)
    return {"path": str(folder), "module": f"{PROBE}.recorder", "targets": targets}
