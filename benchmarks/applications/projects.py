"""Scratch copies of the applications, and the virtual environment that they share."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.applications.cases import HERE, Case
from benchmarks.endpoints import SAVED

REQUIREMENTS = HERE / "requirements.txt"


def environment() -> Path:
    """The folder of the virtual environment, which is made on first use."""
    pins = hashlib.sha256(REQUIREMENTS.read_bytes()).hexdigest()[:10]
    folder = SAVED.resolve() / "applications" / f"environment-{pins}"
    installed = folder / "installed"
    if not installed.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        pip = [folder / "bin" / "python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "--only-binary=:all:", "-r", REQUIREMENTS], check=True)
        installed.touch()
    return folder


@contextmanager
def scratch_project(application: str) -> Iterator[Path]:
    """A git repository with the application committed. Its parent folder is scratch space too."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / application
        caches = shutil.ignore_patterns("__pycache__", ".*_cache")
        shutil.copytree(HERE / "apps" / application, root, ignore=caches)
        (root / ".gitignore").write_text(".venv\n__pycache__/\n")
        (root / ".venv").symlink_to(environment())
        git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
        for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Original"]):
            subprocess.run([*git, *arguments], cwd=root, check=True, capture_output=True)
        yield root


def apply(case: Case, root: Path) -> None:
    path = root / case.file
    path.write_text(case.rewrite(path.read_text(encoding="utf-8")), encoding="utf-8")
