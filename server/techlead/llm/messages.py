"""What goes to a model, and what comes back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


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


class UnreadableReplyError(Exception):
    """The model answered with something other than the word or structure that was asked for."""
