"""The benchmark's cases: a function's name in a project, and how it is changed."""

import difflib
import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchmarks.regressions.projects import Project
from benchmarks.regressions.rewrites import rewritten
from benchmarks.releases import functions_in

SPLITS = {"tuning": "tuning.toml", "held-out": "held_out.toml"}

Kind = Literal["regression", "refactoring", "rewrite"]
NOTES: dict[Kind, str] = {"regression": "test", "refactoring": "reason", "rewrite": "rewrite"}
"""The key of each kind's note in the cases files."""


@dataclass(frozen=True)
class Case:
    project: Project
    kind: Kind
    file: str
    name: str
    note: str
    """The newer test that a regression fails, why a refactoring is one, or the kind of rewrite."""

    @property
    def id(self) -> str:
        return f"{self.project.name}/{self.kind}/{self.file}::{self.name}"

    @property
    def is_harmless(self) -> bool:
        return self.kind != "regression"

    def texts(self) -> tuple[str, str]:
        """The file before the change, and after it."""
        function = functions_in(self.project.newer / self.file)[self.name]
        if self.kind == "rewrite":
            code = rewritten(function, self.note)
        else:
            code = functions_in(self.project.older / self.file)[self.name].code
        if code is None:
            raise ValueError(f"{self.id}: '{self.note}' does not apply.")
        return function.file_text, function.file_with(code)

    def diff(self) -> str:
        before, after = (text.splitlines(keepends=True) for text in self.texts())
        return "".join(difflib.unified_diff(before, after, f"a/{self.file}", f"b/{self.file}"))

    @contextmanager
    def in_place(self) -> Iterator[tuple[Path, Path]]:
        """The project's root and the changed file, while the change is in its working tree."""
        with self.project.checked_out() as root:
            path = root / self.file
            newline = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
            path.write_text(self.texts()[1], encoding="utf-8", newline=newline)
            yield root, path


def cases(split: str) -> list[Case]:
    text = Path(__file__).with_name(SPLITS[split]).read_text(encoding="utf-8")
    found = []
    for table in tomllib.loads(text)["project"]:
        requirements = tuple(table["requirements"])
        project = Project(table["package"], table["old"], table["new"], requirements)
        found += [
            Case(project, kind, *entry["function"].split("::"), entry[key])
            for kind, key in NOTES.items()
            for entry in table[f"{kind}s"]
        ]
    return found


def as_toml(project: Project, found: list[Case]) -> str:
    """A project and its cases, as a cases file has them."""
    lines = ["[[project]]"]
    lines += [f'{key} = "{getattr(project, key)}"' for key in ("package", "old", "new")]
    lines += ["requirements = [", *(f'    "{pin}",' for pin in project.requirements), "]"]
    for kind, key in NOTES.items():
        entries = [
            f'    {{ function = "{case.file}::{case.name}", {key} = {json.dumps(case.note)} }},'
            for case in sorted(found, key=lambda case: case.id)
            if case.kind == kind
        ]
        lines += [f"{kind}s = [", *entries, "]"] if entries else [f"{kind}s = []"]
    return "\n".join(lines) + "\n"
