"""Putting the probe where sandboxed code can import it."""

from pathlib import Path

from techlead.sandbox import Stage

PROBE = "techlead_behavior_probe"
"""Its name there, which must not clash with a project's modules, even if that is Tech Lead."""


def install_probe(stage: Stage) -> Path:
    """The folder to put on `sys.path`."""
    stage.install(Path(__file__).with_name("probe"), f"behavior/{PROBE}")
    return stage.scratch / "behavior"
