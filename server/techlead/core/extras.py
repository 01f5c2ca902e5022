"""The optional extras: whether one is installed, and how to install it."""

import importlib.util
import re
import shlex
import subprocess
import sys
from typing import Literal

from techlead.core.errors import InputError

Extra = Literal["voice", "browser"]
_MODULES: dict[Extra, tuple[str, ...]] = {
    "voice": ("faster_whisper", "sounddevice"),
    "browser": ("playwright",),
}


class MissingExtraError(InputError):
    def __init__(self, extra: Extra) -> None:
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        command = join(install_command(extra))
        super().__init__(f"Tech Lead's optional `{extra}` extra is not installed: run `{command}`.")
        self.extra = extra


def require_extra(extra: Extra) -> None:
    importlib.invalidate_caches()
    if not all(importlib.util.find_spec(module) for module in _MODULES[extra]):
        raise MissingExtraError(extra)


def requirements_of(extra: Extra) -> list[str]:
    from importlib.metadata import requires  # Slow, and the server imports this module early.

    return [
        requirement.partition(";")[0].strip()
        for requirement in requires("techlead") or ()
        if re.search(rf"extra == .{extra}.", requirement)
    ]


def install_command(extra: Extra) -> list[str]:
    """The command that installs `extra`.

    It names the extra's own packages, since an index may have a stranger's `techlead`.
    """
    wanted = requirements_of(extra)
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-P", "-m", "pip", "install", *wanted]
    return ["uv", "pip", "install", "--python", sys.executable, *wanted]
