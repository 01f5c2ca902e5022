"""The rewrites, which are kept in rewrites/SPLIT/APPLICATION.toml.

They were written without sight of the behavior check or of what it says about them, and dealt to
the two splits in turn.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
SPLITS = ("tuning", "held-out")


@dataclass(frozen=True)
class Case:
    """A rewrite of one file of an application, in which `new` replaces `old`."""

    application: str
    name: str
    file: str
    harmful: bool
    split: str
    why: str
    old: str
    new: str
    also: Sequence[Sequence[str]] = ()
    """More pairs of old and new text in that file, for imports and constants."""
    proof: str = ""
    """For a harmful case, a test that passes on the original and fails on the rewrite."""
    proof_imports: str = ""
    """What the proofs of one file of cases begin with."""

    @property
    def label(self) -> str:
        return f"{self.application}/{self.name}"

    def rewrite(self, text: str) -> str:
        for old, new in ((self.old, self.new), *self.also):
            if text.count(old) != 1:
                raise SystemExit(f"{self.label}: {old!r} must occur once in {self.file}.")
            text = text.replace(old, new)
        return text


def load_cases(split: str) -> list[Case]:
    cases = []
    for path in sorted((HERE / "rewrites" / split).glob("*.toml")):
        data = tomllib.loads(path.read_text(encoding="utf-8"))
        cases += [
            Case(application=path.stem, proof_imports=data["proof_imports"], **row)
            for row in data["case"]
        ]
    return cases
