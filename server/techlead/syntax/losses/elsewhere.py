"""The code that a change adds to a file, which may be what another file lost."""

from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from techlead.core.changes import FileChange
from techlead.syntax.losses.alignment import Alignment, align
from techlead.syntax.losses.definitions import Definition, match_definitions, with_members
from techlead.syntax.losses.steps import Step, steps_of
from techlead.syntax.outline import outline


@dataclass(frozen=True)
class NewCode:
    definitions: list[Definition]
    steps: list[Step]


_KNOWN: WeakKeyDictionary[FileChange, NewCode] = WeakKeyDictionary()
"""Each file of a change is compared with all the others, and should be read only once."""


def new_code(change: FileChange) -> NewCode:
    if (found := _KNOWN.get(change)) is None:
        matching = match_definitions(outline(change.before.text), outline(change.after))
        alignments = (
            align(steps_of(old.block), steps_of(new.block)) for old, new in matching.changed
        )
        found = NewCode(with_members(matching.added), added_steps(alignments, matching.added))
        _KNOWN[change] = found
    return found


def added_steps(alignments: Iterable[Alignment], added: list[Definition]) -> list[Step]:
    """The new statements of changed definitions, and all those of the `added` ones."""
    steps = [step for alignment in alignments for step in alignment.added]
    return steps + [step for new in with_members(added) for step in steps_of(new.block)]
