"""The ideas of a refinement, what was said of each, and why one won."""

import textwrap
from dataclasses import asdict, dataclass
from typing import Literal

from techlead.core.changes import FileChange
from techlead.core.evidence import CheckResult, Status
from techlead.core.proposal import Proposal
from techlead.core.wording import counted

Stage = Literal["ideas", "critique", "resolution", "done"]
Origin = Literal["idea", "repair", "resolution"]
_LONGEST_CHOICE = 60


@dataclass(frozen=True)
class Idea:
    """One of Refine's candidates, as the user sees it."""

    label: str
    """A number from 1, or `resolution`."""
    origin: Origin
    votes: int
    """How many attempts came out with this same syntax tree."""
    status: Status
    """What the run would end in if this idea were chosen."""
    reason: str
    checks: tuple[CheckResult, ...]
    reply: str
    proposal: Proposal | None = None
    """Its change, or None for an answer in prose."""
    flaws: tuple[str, ...] = ()
    on_split: str = ""
    """What it does on the input where the ideas disagree, such as "returns 3"."""

    @property
    def title(self) -> str:
        return title_of(self.label)

    @property
    def changes(self) -> tuple[FileChange, ...]:
        return self.proposal.changes if self.proposal else ()

    @property
    def added(self) -> str:
        """The lines that its change writes, without their context."""
        hunks = [(change, hunk) for change in self.changes for hunk in change.hunks]
        return textwrap.dedent("".join(hunk.new.cut(change.after) for change, hunk in hunks))

    @property
    def text(self) -> str:
        return self.changes[0].new_code if self.changes else self.reply


@dataclass(frozen=True)
class Side:
    """The passing ideas that give the same result on the call where the ideas disagree."""

    result: str
    """Such as "returns 3". It goes on to a further call if another side does the same on this."""
    ideas: tuple[str, ...]
    votes: int
    """How many attempts came out as those ideas. The resolution has seen them, and has no vote."""
    best: str
    """The idea to propose if the user picks this result."""

    @property
    def support(self) -> str:
        return counted(self.votes, "vote") if self.votes else "only the resolution"

    @property
    def in_short(self) -> str:
        """Its result, at a length that suits a button."""
        line = " ".join(self.result.split())
        return line if len(line) <= _LONGEST_CHOICE else f"{line[: _LONGEST_CHOICE - 1]}…"


@dataclass(frozen=True)
class Refinement:
    """The state of a Refine run. It is also the event that tells the host of each update."""

    stage: Stage
    expected_calls: int
    ideas: tuple[Idea, ...] = ()
    winner: str | None = None
    chosen: str | None = None
    """The idea that the result holds: the winner, unless the user has picked another."""
    why: str = ""
    split: str = ""
    """A call on which passing ideas disagree."""
    notes: tuple[str, ...] = ()
    """What went wrong on the way, and did not end the run."""
    sides: tuple[Side, ...] = ()
    """What they give on `split`, the most votes first."""

    @property
    def other_sides(self) -> list[Side]:
        """The results that the user can pick instead of the chosen idea's."""
        return [side for side in self.sides if self.chosen not in side.ideas]

    @property
    def dissent(self) -> str:
        """A warning, unless most of the attempts that passed do as the chosen idea does."""
        own = next((side for side in self.sides if self.chosen in side.ideas), None)
        total = sum(side.votes for side in self.sides)
        if own is None or own.votes * 2 > total:
            return ""
        if not own.votes:
            return f"No idea agrees with this change on {self.split}."
        return f"This change has no majority on {self.split}: {own.votes} of {total} votes."

    @property
    def alternatives(self) -> list[str]:
        """The labels of the other ideas that passed."""
        passing = (idea.label for idea in self.ideas if idea.status == "ok")
        return [label for label in passing if label != self.chosen]

    def as_object(self) -> dict[str, object]:
        """Its JSON form, which both front ends give."""
        ideas = [
            {
                "label": idea.label,
                "origin": idea.origin,
                "votes": idea.votes,
                "status": idea.status,
                "reason": idea.reason,
                "code": idea.text,
                "added": idea.added,
                "checks": [check.as_object() for check in idea.checks],
                "flaws": list(idea.flaws),
                "on_split": idea.on_split,
            }
            for idea in self.ideas
        ]
        sides = [{**asdict(side), "ideas": list(side.ideas)} for side in self.sides]
        lists = {"ideas": ideas, "notes": list(self.notes), "sides": sides}
        return {**vars(self), **lists, "dissent": self.dissent}


def title_of(label: str) -> str:
    return f"idea {label}" if label.isdigit() else f"the {label}"
