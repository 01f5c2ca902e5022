"""The project that a case is checked in: a package's newer release, with the older one's tests."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from benchmarks.endpoints import SAVED
from benchmarks.releases import source_release

_UV = (sys.executable, "-m", "uv", "--quiet", "--no-config")
_GIT = ("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org")
_SETTINGS = {
    "pytest.ini": {
        "pyproject.toml": "[tool.pytest",
        "tox.ini": "[pytest]",
        "setup.cfg": ":pytest]",
    },
    "ruff.toml": {"pyproject.toml": "[tool.ruff", ".ruff.toml": ""},
}
"""A tool's settings file, and the other files that configure it if they hold some text."""


@dataclass(frozen=True)
class Project:
    package: str
    old: str
    new: str
    requirements: tuple[str, ...]
    """What the package and its tests need."""

    @property
    def name(self) -> str:
        return f"{self.package}-{self.old}-{self.new}"

    @property
    def root(self) -> Path:
        return SAVED.resolve() / "regressions" / self.name

    @property
    def python(self) -> Path:
        return self.root / ".venv" / "bin" / "python"

    @property
    def older(self) -> Path:
        return source_release(self.package, self.old)

    @property
    def newer(self) -> Path:
        return source_release(self.package, self.new)

    @property
    def tests(self) -> str:
        """The name of the folder of tests."""
        return "tests" if (self.newer / "tests").is_dir() else "test"

    @contextmanager
    def checked_out(self) -> Iterator[Path]:
        """Its root, as committed and for the caller alone. It is built on first use."""
        self.root.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.root.parent / f"{self.name}.lock"):
            if not (self.root / ".git" / "refs" / "tags" / "built").exists():
                self._build()
            self.restore()
            try:
                yield self.root
            finally:
                self.restore()

    def restore(self) -> None:
        """Undo all that was written since the commit."""
        self._run(*_GIT, "reset", "--quiet", "--hard")
        self._run(*_GIT, "clean", "--quiet", "-fd")

    def use_tests_of(self, release: Path) -> None:
        shutil.rmtree(self.root / self.tests)
        shutil.copytree(release / self.tests, self.root / self.tests, copy_function=shutil.copy)

    def installed(self) -> list[str]:
        """What its environment holds besides the package, with exact versions."""
        uv = [part for part in _UV if part != "--quiet"]
        return self._run(*uv, "pip", "freeze", "--exclude-editable", "-p", self.python).split()

    def _build(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(self.newer, self.root)
        self.use_tests_of(self.older)
        for name, others in _SETTINGS.items():
            # With no settings of its own, a tool would look further up, and find Tech Lead's.
            if not any(self._holds(file, text) for file, text in others.items()):
                (self.root / name).touch()
        self._run(*_UV, "venv", "-p", sys.executable, ".venv")
        install = ("pip", "install", "--compile-bytecode", "-p", self.python)
        self._run(*_UV, *install, "--editable", ".", *self.requirements)
        self._add_files()
        self._run(*_GIT, "init", "--quiet", "--template=")
        (self.root / ".git" / "info").mkdir()
        (self.root / ".git" / "info" / "exclude").write_text("__pycache__/\n.venv/\n")
        self._run(*_GIT, "add", "--all")
        self._run(*_GIT, "commit", "--quiet", "--no-gpg-sign", "--message", self.name)
        self._run(*_GIT, "tag", "--no-sign", "built")

    def _add_files(self) -> None:
        """Write what else is to be committed, once the package is installed."""

    def _holds(self, file: str, text: str) -> bool:
        path = self.root / file
        return path.exists() and text in path.read_text(encoding="utf-8")

    def _run(self, *command: str | Path) -> str:
        # NO_SQLITE keeps peewee from compiling extensions that would replace its Python code.
        environment = os.environ | {"NO_SQLITE": "1"}
        return subprocess.run(
            command, cwd=self.root, env=environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout
