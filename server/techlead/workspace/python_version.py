"""The oldest Python that a project says it runs on."""

import re
from pathlib import Path

from techlead.core.validation import read_toml

_LOWER_BOUND = re.compile(r"(?:>=?|~=|==|\^)\s*3\.(\d+)")


def declared_minor_version(root: Path) -> int | None:
    """The oldest minor version that the project allows: 11 for `requires-python = ">=3.11"`."""
    if not (root / "pyproject.toml").is_file():
        return None
    project = read_toml(root / "pyproject.toml").get("project")
    requirement = project.get("requires-python", "") if isinstance(project, dict) else ""
    match = _LOWER_BOUND.search(str(requirement))
    return int(match[1]) if match else None
