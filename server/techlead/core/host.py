"""The only way for lower layers to reach the user and the editor."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from techlead.core.answer import Answer
from techlead.core.document import Document
from techlead.core.errors import InputError
from techlead.core.evidence import CheckStatus
from techlead.core.proposal import Proposal
from techlead.core.refinement import Refinement
from techlead.core.review import Reviewed
from techlead.core.tasks import Board

CheckState = CheckStatus | Literal["running", "stopped"]
"""A check is `stopped` if it was cancelled or interrupted, and so has no result."""


@dataclass(frozen=True)
class Progress:
    """What the run is doing now. The next one replaces it."""

    message: str
    fraction: float | None = None


@dataclass(frozen=True, kw_only=True)
class CheckProgress(Progress):
    """A check has begun or ended. It is no verdict, since the change may yet be replaced."""

    change: int
    """Tells apart the changes that are being checked at the same time."""
    name: str
    state: CheckState


@dataclass(frozen=True)
class Notice:
    """Something that the user should read, even after the run."""

    message: str
    warning: bool = False


@dataclass(frozen=True)
class Heard:
    """The transcript of a recording."""

    text: str


@dataclass(frozen=True)
class UsingModel:
    """The run is about to reach a model."""


WriteToDisk = Callable[[], Awaitable[None]]
Event = Progress | Notice | Heard | UsingModel | Answer | Board | Refinement | Reviewed


class Host(Protocol):
    """A front end, as one run sees it. Call it from the event loop's thread only."""

    def emit(self, event: Event) -> None: ...

    def buffers(self) -> Mapping[Path, Document]:
        """The editor's open documents when the request was made, by resolved path.

        They win over the disk.
        """
        ...

    def current_buffers(self) -> Mapping[Path, Document]:
        """The open documents as they are now."""
        ...

    async def write(self, proposal: Proposal, to_disk: WriteToDisk) -> None:
        """Put accepted changes in the editor, or call `to_disk`. Raises InputError if it cannot."""
        ...

    async def confirm(self, question: str) -> bool:
        """Whether the user says yes. With nobody to ask, the answer is no."""
        ...


class UnattendedHost:
    """A host with no editor and nobody to ask, through which nothing can be written."""

    def emit(self, event: Event) -> None:
        pass

    def buffers(self) -> Mapping[Path, Document]:
        return {}

    def current_buffers(self) -> Mapping[Path, Document]:
        return {}

    async def write(self, proposal: Proposal, to_disk: WriteToDisk) -> None:
        raise InputError("Nothing is written for a coding agent: make the change yourself.")

    async def confirm(self, question: str) -> bool:
        return False
