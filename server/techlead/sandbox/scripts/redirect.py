"""Sends imports of the real project to its mirror. A stage installs this as `sitecustomize`.

Python loads that after the .pth files, by which editable installs name the real project.
"""

# Importing pathlib or typing would slow down the start of every process.
# ruff: noqa: PTH110, PTH113, PTH117, PTH118, PTH120, PTH123
from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(__file__)
_NOT_EDITABLE = ("_frozen_importlib", "_distutils_hack", "_virtualenv")

with open(os.path.join(_HERE, "places"), "rb") as _file:
    _PROJECT, _MIRROR, *_UNMOVED = map(os.fsdecode, _file.read().split(b"\0"))


def _is_in(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(os.path.join(folder, ""))


def _in_mirror(path: str) -> str:
    if not os.path.isabs(path):
        return path
    resolved = os.path.realpath(path)
    if _is_in(resolved, _MIRROR):
        return resolved if not _is_in(path, _MIRROR) else path
    if not _is_in(resolved, _PROJECT) or any(_is_in(resolved, folder) for folder in _UNMOVED):
        return path
    return os.path.normpath(os.path.join(_MIRROR, os.path.relpath(resolved, _PROJECT)))


class _Redirected:
    """Wraps a finder that an editable install added, whichever build tool wrote it."""

    def __init__(self, finder: Any) -> None:
        self._finder = finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec = self._finder.find_spec(name, path, target)
        if spec is None or not spec.has_location or _in_mirror(spec.origin) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        origin, folders = _in_mirror(spec.origin), spec.submodule_search_locations
        if not os.path.exists(origin):
            return None
        folders = None if folders is None else [_in_mirror(folder) for folder in folders]
        return spec_from_file_location(name, origin, submodule_search_locations=folders)


def _path_hook(entry: str) -> Any:
    """Redirect a folder that is added to sys.path, or a namespace package's path, later on."""
    mirrored = _in_mirror(entry)
    if mirrored == entry:
        raise ImportError(entry)
    for hook in sys.path_hooks:
        if hook is not _path_hook:
            try:
                return hook(mirrored)
            except ImportError:
                continue
    from importlib.machinery import FileFinder

    # One that finds nothing, or the next hook would find the old code.
    return FileFinder(mirrored)


def _run_shadowed() -> None:
    """Run the interpreter's or the project's own sitecustomize, which this one shadows."""
    for folder in sys.path:
        file = os.path.join(folder, "sitecustomize.py")
        if folder != _HERE and os.path.isfile(file):
            try:
                with open(file, "rb") as source:
                    code = compile(source.read(), file, "exec")
            except PermissionError:
                return
            exec(code, {"__name__": "sitecustomize", "__file__": file})
            return


sys.path[:] = [_in_mirror(entry) for entry in sys.path]
sys.path_hooks.insert(0, _path_hook)
sys.meta_path[:] = [
    finder
    if getattr(finder, "__module__", "").startswith(_NOT_EDITABLE)
    or not hasattr(finder, "find_spec")
    else _Redirected(finder)
    for finder in sys.meta_path
]
_run_shadowed()
