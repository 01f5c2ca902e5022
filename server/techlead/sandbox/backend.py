"""The interface of a sandbox backend: the policy that it gets, and the command that it gives."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

SCRIPTS = Path(__file__).resolve().parent / "scripts"


@dataclass(frozen=True)
class Policy:
    """What a run may read, write and connect to. Everything else is denied."""

    python: Path
    project: Path
    """The real project, which is not to be read."""
    mirror: Path
    shared_memory: Path
    readable: tuple[Path, ...]
    """Links on the way to each are followed."""
    writable: tuple[Path, ...]
    links: tuple[Path, ...]
    """Paths that must lead where they do outside, which does not make them readable."""
    linked_files: Mapping[Path, Path]
    """Links that the mirror goes through, and the real files that may be read by them."""
    ports: tuple[int, ...]


@dataclass(frozen=True)
class Launch:
    command: Sequence[str]
    orders: dict[str, Any] = field(default_factory=dict)
    """What the supervisor does to its child before the command starts."""
    descriptors: tuple[int, ...] = ()
    own_processes: int = 0
    """How many processes the backend adds to the tree."""


class Backend(Protocol):
    name: str
    description: str
    protects_files: bool
    has_own_network: bool
    """Whether two runs can listen on the same port."""

    def is_present(self) -> bool: ...

    def launch(self, command: Sequence[str], policy: Policy) -> AbstractAsyncContextManager[Launch]:
        """How to run the command under the policy. The context lasts as long as the run."""
        ...
