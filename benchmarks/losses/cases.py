"""The benchmark's cases: a function's name in two releases, and an instruction for its change."""

import difflib
import tomllib
from dataclasses import dataclass
from pathlib import Path

from benchmarks.releases import Function, functions_in, release

SETS = {"tuning": "tuning.toml", "held-out": "held_out.toml"}


@dataclass(frozen=True, order=True)
class Case:
    package: str
    old: str
    new: str
    file: str
    name: str
    instruction: str

    @property
    def target(self) -> str:
        return f"{self.file}::{self.name}"

    def functions(self) -> tuple[Function, Function]:
        """The function in the older release, and in the newer."""
        old, new = (release(self.package, version) / self.file for version in (self.old, self.new))
        return functions_in(old)[self.name], functions_in(new)[self.name]


def load_cases(set_name: str) -> list[Case]:
    text = Path(__file__).with_name(SETS[set_name]).read_text(encoding="utf-8")
    return [Case(**fields) for fields in tomllib.loads(text)["case"]]


def diff(old: str, new: str) -> str:
    _old_header, _new_header, *lines = difflib.unified_diff(
        old.splitlines(keepends=True), new.splitlines(keepends=True)
    )
    return "".join(lines)
