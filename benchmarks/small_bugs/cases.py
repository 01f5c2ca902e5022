"""The bugs: each is a function's name, and a project to lay out around it."""

import ast
import re
import shutil
import sys
import textwrap
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from benchmarks.regressions import cases as regressions

SPLITS = {"tuning": "tuning.toml", "held-out": "held_out.toml"}


@dataclass(frozen=True)
class WrittenBug:
    """A small module with a slip in it, and its tests. A model wrote both."""

    source: ClassVar[str] = "model-written"
    tests_folder: ClassVar[str] = "tests"

    id: str
    function: str
    slip: str
    """The kind of mistake, as its author labelled it."""
    code: str
    fix: list[str]
    """The text to replace, and its replacement."""
    tests: dict[str, str]
    """Each test's body, by its name."""
    imports: str = ""
    """What the tests need besides pytest and the module."""

    @property
    def file(self) -> str:
        return f"{self.id}.py"

    def texts(self) -> tuple[str, str]:
        """The file with the reference fix, and with the bug."""
        return self.code.replace(*self.fix), self.code

    def write_tests(self, root: Path) -> None:
        tests = [
            f"def test_{name}():\n{textwrap.indent(body, '    ')}\n"
            for name, body in self.tests.items()
        ]
        words = set(re.findall(r"\w+", "\n".join(self.tests.values())))
        defined = (getattr(node, "name", None) for node in ast.parse(self.code).body)
        imports = [
            self.imports,
            "import pytest" if "pytest" in words else "",
            f"from {self.id} import {', '.join(name for name in defined if name in words)}\n",
        ]
        (root / self.tests_folder).mkdir()
        (root / self.tests_folder / f"test_{self.file}").write_text(
            "\n\n".join(["\n\n".join(filter(None, imports)), *tests]), encoding="utf-8"
        )

    def write_project(self, root: Path) -> Path:
        """Write all but the file and the tests, and return the project's environment."""
        root.mkdir()
        (root / "pyproject.toml").write_text('[tool.pytest.ini_options]\npythonpath = ["."]\n')
        return Path(sys.prefix)


@dataclass(frozen=True)
class RealBug:
    """A case of the regression benchmark, with the newer release's tests."""

    source: ClassVar[str] = "real"

    case: regressions.Case

    @property
    def id(self) -> str:
        return self.case.id

    @property
    def file(self) -> str:
        return self.case.file

    @property
    def function(self) -> str:
        return self.case.name

    @property
    def tests_folder(self) -> str:
        return self.case.project.tests

    def texts(self) -> tuple[str, str]:
        return self.case.texts()

    def write_tests(self, root: Path) -> None:
        shutil.copytree(self.case.project.newer / self.tests_folder, root / self.tests_folder)

    def write_project(self, root: Path) -> Path:
        """Copy the release and the environment of the regression benchmark's project.

        Its git history stays behind, since the fix is in it.
        """
        project = self.case.project
        if not (project.root / ".git" / "refs" / "tags" / "built").exists():
            with project.checked_out():
                pass
        shutil.copytree(project.newer, root)
        shutil.rmtree(root / self.tests_folder)
        venv = shutil.copytree(project.root / ".venv", root / ".venv", symlinks=True)
        # The editable install must lead to this copy.
        for pattern in ("*.pth", "__editable__*.py", "*.dist-info/direct_url.json"):
            for path in venv.glob(f"lib/*/site-packages/{pattern}"):
                path.write_text(path.read_text().replace(str(project.root), str(root)))
        return venv


Bug = WrittenBug | RealBug


def bugs(split: str) -> list[Bug]:
    tables = tomllib.loads(Path(__file__).with_name(SPLITS[split]).read_text(encoding="utf-8"))
    known = {case.id: case for case in regressions.cases("held-out")}
    real = [RealBug(known[name]) for name in tables.pop("real")]
    return [*(WrittenBug(name, **table) for name, table in tables.items()), *real]
