"""One thing that a change removes."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from techlead.core.intent import CodeKind

Fate = Literal["deleted", "replaced", "edited", "merged", "moved", "renamed"]
"""What became of it.

deleted: nothing stands in its place.
replaced: new code stands in its place.
edited: a statement of the same form stands in its place, and does something else.
merged: most of a definition's code is now in other definitions.
moved: it is now in another function.
renamed: it is there under another name.
"""
Extent = Literal["whole", "part", "entry", "branch", "body", "hidden"]
"""All of it went; or part of a statement that stays; or it was overwritten, or is now hidden."""
_OF_A_SIGNATURE = ("parameter", "default", "base", "decorator", "decorator argument", "async")


@dataclass(frozen=True, eq=False)
class Loss:
    kind: CodeKind
    text: str
    """The code, or the dotted name of a definition or field."""
    owner: str
    """The dotted name of the definition that had it; empty for the module."""
    line: int
    """Where it would be in the new text, from 0."""
    fate: Fate = "deleted"
    name: str = ""
    """What it defines or calls."""
    terms: frozenset[str] = frozenset()
    """Its names and words, with those of the removed blocks around it."""
    variables: frozenset[str] = frozenset()
    """The terms that are only local variables, and so say little about what it does."""
    subject: str = ""
    """The name that a statement starts with, such as the object of a method call."""
    successors: frozenset[str] = frozenset()
    """The names that stand in its place: a new name, or functions that are newly called there."""
    block: int | None = None
    """The old line of the outermost removed statement that it is part of."""
    has_effect: bool = True
    """False if it only works out a value, or chooses a path, for the code around it."""
    is_alternative: bool = False
    """It is part of an `if` or `try` that is gone, and of which another branch is left."""
    is_head: bool = False
    """It opens a block, and all that was in the block is gone or has moved."""
    is_shim: bool = False
    """It is there for another version of something: a fallback, or a deprecation warning."""
    has_traces: bool = False
    """The new code uses something that it was made of, or makes do without its variables."""
    is_superseded: bool = False
    """Code that is newly called may do its work, or the path that it was on is no more."""
    is_repeated: bool = False
    """The same statement is still there, on every path that this one was on."""
    was_used: bool = False
    """The old file refers to this definition or field."""
    is_used: bool = False
    """The new file does, or a decorator may have registered it somewhere."""
    is_local: bool = False
    """A definition inside a function."""
    placeholder: str = ""
    """A new comment, string or `...` that stands where it was."""
    extent: Extent = "whole"
    is_the_change: bool = False
    """It is part of a statement, and the change adds nothing anywhere in the file."""

    @property
    def is_public(self) -> bool:
        return not self.is_local and not self.name.startswith("_")

    @property
    def is_signature(self) -> bool:
        return self.kind in _OF_A_SIGNATURE

    @property
    def defines_a_name(self) -> bool:
        return self.kind in ("definition", "field", "parameter")

    @property
    def was_idle(self) -> bool:
        """Whether it could be called unused."""
        if self.defines_a_name:
            return not self.was_used or (self.kind == "field" and not self.is_used)
        return self.kind == "import" or not self.has_effect or self.is_repeated

    @property
    def telling_terms(self) -> frozenset[str]:
        return self.terms - self.variables


@dataclass(frozen=True)
class Comparison:
    losses: tuple[Loss, ...]
    words: frozenset[str]
    """The stems of the terms in the old version of the code that changed."""
    stubbed: frozenset[str]
    """The definitions that changed, and are stubs now."""
    only_characters: bool
    """Nothing changed but odd characters in strings."""
    only_removes: bool
    """The change adds no code."""
    edits: bool
    """It alters a statement that stays."""
    added: Counter[str]
    """How many statements each owner gained, with those of the new definitions that it uses."""
    gone_terms: frozenset[str]
    """The names that the changed definitions used, and use no more."""

    @property
    def is_one_removal(self) -> bool:
        """Whether all that the change does is to take out one statement, or calls of one thing."""
        # A handler that did nothing goes with the statement that it was around.
        places = {loss.line for loss in self.losses if loss.kind != "handler"}
        groups = {
            loss.block or loss
            for loss in self.losses
            if loss.kind != "handler" or loss.has_effect or loss.line not in places
        }
        names = {loss.name for loss in self.losses}
        return (
            self.only_removes
            and not self.edits
            and (len(groups) == 1 or (len(names) == 1 and all(names)))
        )
