"""What goes to a model, and what comes back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from techlead.llm.profile import is_small


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str
    sources: tuple[Path, ...] = ()
    """The files whose text it holds."""


@dataclass(frozen=True)
class Reply:
    text: str
    cut_off: bool
    """The model was stopped at a length limit, so the text is incomplete."""


@dataclass(frozen=True)
class ModelProfile:
    name: str
    window: int
    """How many tokens the prompt and the reply may hold together."""
    verdicts_block: bool
    """Whether the model judges well enough for its verdicts to refuse a change."""
    team_rules_block: bool = True
    """Whether that goes for a team's own rules too, and not only for the built-in ones."""
    continues: bool = False
    """Whether it goes on from an answer that has been begun for it, and from a plain text."""

    @property
    def is_small(self) -> bool:
        return is_small(self.name)


class UnreadableReplyError(Exception):
    """The model answered with something other than the word or structure that was asked for."""
