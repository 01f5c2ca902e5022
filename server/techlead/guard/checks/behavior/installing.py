"""Putting the probe where sandboxed code can import it."""

import shutil
from pathlib import Path

PROBE = "techlead_behavior_probe"
"""Its name there, which must not clash with a project's modules, even if that is Tech Lead."""


def install_probe(scratch: Path) -> Path:
    """The folder to put on `sys.path`."""
    folder = scratch / "behavior"
    # Its bytecode comes along, and saves compiling it if the interpreters are of one version.
    shutil.copytree(Path(__file__).with_name("probe"), folder / PROBE, dirs_exist_ok=True)
    return folder
