"""A project ten times as large: nine more copies of its package and tests, under other names."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from benchmarks.regressions.cases import Case
from benchmarks.regressions.projects import Project

_COPIES = 9


class LargerProject(Project):
    """It has a folder and an environment of its own, so the usual project stays as it is."""

    @property
    def name(self) -> str:
        return f"{super().name}-larger"

    def _add_files(self) -> None:
        if (source := self.root / "src").is_dir():
            packages = [file.parent for file in source.glob("*/__init__.py")]
        else:
            packages = [path for path in self.root.iterdir() if path.stem == self.package]
            packages = [path for path in packages if path.suffix in ("", ".py")]
        for label in (f"copy{number}" for number in range(1, _COPIES + 1)):
            names = {path.stem: f"{path.stem}_{label}" for path in packages}
            names[self.tests] = f"{self.tests}.{label}"
            for path in packages:
                _copy(path, path.with_stem(names[path.stem]), names)
            # Inside the folder of tests, which is all that `testpaths` may let pytest collect.
            _copy(self.older / self.tests, tests := self.root / self.tests / label, names)
            (tests / "__init__.py").touch()


def in_larger_project(case: Case) -> Case:
    return replace(case, project=LargerProject(**vars(case.project)))


def with_imports_renamed(code: str, names: dict[str, str]) -> str:
    """`code` importing other packages under the same local names.

    Strings are rewritten too, since they hold generated code and the dotted names of plugins.
    """
    for old, new in names.items():
        code = re.sub(rf"\bfrom {old}(?=(\.[\w.]+)? import )", f"from {new}", code)
        code = re.sub(rf"(?m)^( *)import {old}(?=(\.[\w.]+)? as )", rf"\1import {new}", code)
        both = rf"\1import {new}\2, {new} as {old}"
        code = re.sub(rf"(?m)^( *)import {old}(\.[\w.]+)(?=\s*(#|$))", both, code)
        code = re.sub(rf"(?m)^( *)import {old}(?![\w.])", rf"\1import {new} as {old}", code)
        code = re.sub(rf"""(?<=["']){old}(?=\.\w)""", new, code)
    return code


def _copy(source: Path, target: Path, names: dict[str, str]) -> None:
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
        files = [*target.rglob("*.py"), *target.rglob("*.pyi")]
    else:
        files = [Path(shutil.copy(source, target))]
    for file in files:
        # Latin-1 keeps every byte, whatever the file's encoding is.
        code = with_imports_renamed(file.read_bytes().decode("latin-1"), names)
        file.write_bytes(code.encode("latin-1"))
