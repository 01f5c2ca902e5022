"""A spoken or typed command, and its steps."""

from dataclasses import dataclass, field
from pathlib import Path

from techlead.core.answer import AskRequest
from techlead.core.request import CheckRequest, EditRequest, Place
from techlead.core.review import ReviewRequest
from techlead.core.tasks import TaskRequest

LISTENING = "Listening"
"""The progress message for as long as the microphone is open."""
Focus = tuple[Path, Place] | None
"""The code that "this" means."""


@dataclass(frozen=True)
class DoRequest:
    folder: Path
    """Any folder of the project."""
    text: str = ""
    audio: Path | None = None
    listen: bool = False
    focus: Focus = None


@dataclass(frozen=True)
class OpenRequest:
    """A request to open a file, at a definition if one is named."""

    path: Path
    symbol: str = ""


@dataclass(frozen=True)
class ToolRequest:
    """A request to run one tool or, if none is named, the agent with all its tools."""

    folder: Path
    text: str
    focus: Focus = None
    tool: str = ""
    arguments: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class CommandStep:
    title: str
    request: (
        EditRequest
        | CheckRequest
        | AskRequest
        | ToolRequest
        | ReviewRequest
        | TaskRequest
        | OpenRequest
    )


@dataclass(frozen=True)
class Command:
    """Steps to run in order, up to the first that fails."""

    text: str
    steps: tuple[CommandStep, ...]
    aloud: bool = False
    """Whether each result is spoken."""
