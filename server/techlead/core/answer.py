"""A question for the tech-lead agent, and its answer."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from techlead.core.request import Place

Mode = Literal["guarded", "free", "edit"]


@dataclass(frozen=True)
class AskRequest:
    folder: Path
    """Any folder of the project."""
    question: str
    """The user's question. Empty asks for an explanation of `about`."""
    about: tuple[Path, Place] | None = None
    free: bool = False
    refine: bool = False
    conversation: str | None = None
    """The id of the conversation to continue. None is the project's current one."""
    new: bool = False


@dataclass(frozen=True)
class Citation:
    path: Path
    line: int
    """Counted from 1."""
    name: str
    """The path from the project's root."""


@dataclass(frozen=True)
class SnippetTarget:
    """The code in the project that one of an answer's snippets is a new version of."""

    code: str
    """The snippet."""
    place: Citation
    symbol: str
    """The dotted name of the definition that it replaces, or that it replaces a part of."""
    is_whole: bool


@dataclass(frozen=True)
class Step:
    rationale: str
    tool: str | None = None
    arguments: str = ""
    result: str = ""
    status: Literal["planned", "running", "done", "failed", "skipped"] = "planned"


@dataclass(frozen=True)
class Answer:
    """The agent's answer. While it is sent as an event, its text is unfinished and unchecked."""

    conversation: str
    question: str
    mode: Mode
    text: str = ""
    steps: tuple[Step, ...] = ()
    citations: tuple[Citation, ...] = ()
    notes: tuple[str, ...] = ()
    targets: tuple[SnippetTarget, ...] = ()
    is_undone: bool = False
    """It is a remembered change that the files no longer hold."""

    def as_object(self) -> dict[str, object]:
        """Its JSON form, which both front ends give."""
        return {
            "conversation": self.conversation,
            "question": self.question,
            "mode": self.mode,
            "answer": self.text,
            "steps": [asdict(step) for step in self.steps],
            "citations": [
                {"path": citation.name, "line": citation.line} for citation in self.citations
            ],
            "notes": list(self.notes),
        }


@dataclass(frozen=True)
class Conversation:
    id: str
    title: str
    updated: str
    """In ISO 8601."""
    turns: int
