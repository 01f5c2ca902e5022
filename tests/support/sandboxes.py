"""Choosing the sandbox's backend in a test. Import the fixtures that you need."""

import os
import sys
import textwrap
import venv
from pathlib import Path

import pytest

from techlead.sandbox import Finished, Limits, open_sandbox, opening

_BY_NAME = {backend.name: backend for backend in opening.BACKENDS}
# CI must not pass merely because a backend has gone missing there.
BACKEND_NAMES = (
    ["bubblewrap", "Landlock"]
    if os.environ.get("CI") and sys.platform == "linux"
    else [name for name, backend in _BY_NAME.items() if backend.is_present()]
)


def force_backend(monkeypatch, name: str | None) -> None:
    """Leave `open_sandbox` only this backend, or none at all."""
    monkeypatch.setattr(opening, "BACKENDS", (_BY_NAME[name],) if name else ())


@pytest.fixture(params=BACKEND_NAMES)
def backend(request, monkeypatch) -> str:
    """Runs the test once for each backend on this machine."""
    force_backend(monkeypatch, request.param)
    return request.param


@pytest.fixture
def no_backend(monkeypatch) -> None:
    force_backend(monkeypatch, None)


def write_files(root: Path, files: dict[str, str]) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def make_environment(folder: Path) -> Path:
    """An empty virtual environment. Returns its site-packages."""
    venv.create(folder, symlinks=os.name == "posix")
    return next(folder.rglob("site-packages"))


async def run_python(root: Path, code: str, files=None, **limits) -> Finished:
    sandbox = await open_sandbox(root, None)
    async with sandbox.stage({root / name: text for name, text in (files or {}).items()}) as stage:
        return await stage.run(["python", "-c", textwrap.dedent(code)], Limits(**limits))
