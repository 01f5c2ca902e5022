"""Which version of Python a project's code must run on."""

import re
import sys
from contextlib import suppress
from pathlib import Path

from techlead.core.errors import InputError
from techlead.core.validation import read_toml
from techlead.workspace.interpreter import Interpreter, find_interpreter

_LOWER_BOUND = re.compile(r"(?:>=?|~=|==|\^)\s*3\.(\d+)")
_IN_PYVENV_CFG = re.compile(r"^version(?:_info)?\s*=\s*3\.(\d+)", re.MULTILINE)
_IN_A_FILE_NAME = re.compile(r"(?:python|pypy)3\.?(\d+)t?(?:\.dll|\.exe)?")


def oldest_minor_version(root: Path, python: str | None) -> int | None:
    """The older of what the project declares and what its interpreter is, if it has either.

    `python` is the setting that names the interpreter.
    """
    known = [declared_minor_version(root)]
    with suppress(InputError):  # What runs the interpreter reports a wrong setting.
        interpreter = find_interpreter(root, python)
        known += [] if interpreter.is_own else [minor_version_of(interpreter)]
    return min(filter(None, known), default=None)


def minor_version_of(interpreter: Interpreter) -> int | None:
    """An interpreter's minor version, as far as its files tell."""
    if interpreter.is_own:
        return sys.version_info.minor
    with suppress(OSError, RuntimeError):
        if match := _IN_A_FILE_NAME.fullmatch(interpreter.path.resolve().name):
            return int(match[1])
    prefix = interpreter.prefix
    with suppress(OSError):
        if match := _IN_PYVENV_CFG.search((prefix / "pyvenv.cfg").read_text("utf-8", "replace")):
            return int(match[1])
    # conda has a link named python3.1 beside the real folder.
    paths = (*prefix.glob("lib/python3.*"), *prefix.glob("python3*.dll"))
    matches = (_IN_A_FILE_NAME.fullmatch(path.name) for path in paths if not path.is_symlink())
    minors = {int(match[1]) for match in matches if match}
    return minors.pop() if len(minors) == 1 else None


def declared_minor_version(root: Path) -> int | None:
    """The oldest minor version that the project allows: 11 for `requires-python = ">=3.11"`."""
    if not (root / "pyproject.toml").is_file():
        return None
    project = read_toml(root / "pyproject.toml").get("project")
    requirement = project.get("requires-python", "") if isinstance(project, dict) else ""
    match = _LOWER_BOUND.search(str(requirement))
    return int(match[1]) if match else None
