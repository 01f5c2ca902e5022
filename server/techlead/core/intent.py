"""What a change is for. It is settled once, and checks read it in place of the user's words."""

from dataclasses import dataclass, field
from typing import Literal

from techlead.core.actions import Action

Behavior = Literal["same", "compared", "free"]
"""Old and new must do the same; or a difference is shown as a warning; or they are not compared."""
TestsToMend = Literal["none", "optional", "some", "all"]
"""How many of the code's own failing tests must pass afterwards. With `optional`, they warn."""


@dataclass(frozen=True)
class Allowance:
    """What a change may remove."""

    code: bool = False
    bodies: bool = False
    """A function may become a stub."""
    comments: bool = False
    docstring_wording: bool = False
    examples: bool = False
    test_strength: bool = False
    """Tests may be deleted, skipped or thinned out."""
    rules: bool = False
    """A comment may waive a rule."""


@dataclass(frozen=True)
class Intent:
    action: Action
    requests: tuple[str, ...]
    """What a model is told: the action's words with the instruction, and then each follow-up."""
    instructions: tuple[str, ...] = ()
    """The user's own words, in order. They are kept for revising; no check interprets them."""
    behavior: Behavior = "free"
    rules_to_mend: tuple[str, ...] = ()
    """Ids of rules that the new code may not break at all, even on lines that it keeps."""
    tests_to_mend: TestsToMend = "none"
    mends_examples: bool = False
    """The failing examples in the code's docstrings must pass afterwards."""
    may_go: Allowance = field(default_factory=Allowance)
    required_checks: frozenset[str] = frozenset()
    """Checks whose skipping is a refusal."""
    by_model: bool = True
    """False for the user's own change, whose removals only warn."""
    why_no_model: str = ""
    """If set, the checks that would ask a model are skipped, with this reason."""
    defers_warnings: bool = False
    """A check may leave what can only warn until the diff is on show."""

    @property
    def request(self) -> str:
        return " Then: ".join(self.requests)
