"""The one table of actions. It feeds the command line and the editor's menus."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Action:
    """Something that the user can ask for on selected code, such as Fix or Simplify."""

    name: str
    """The CLI command, the `action` of `techlead.edit`, and the name of its prompt file."""
    title: str
    summary: str
    needs_instruction: bool = False
    adds: Literal["body", "docstrings", "hints", "tests"] | None = None
    """The one thing that it writes. A selection inside a function then stands for all of it."""
    keeps_behavior: bool = False
    """Old and new must do the same on every input."""
    fixes_bugs: bool = False
    """The model is shown what ruff finds, and a failing test of the code must come to pass."""


REFINE = Action("refine", "Refine selection", "draw several ideas, test them, and improve the best")
"""The Refine action. It is not in the table, since each front end has a command for it."""

ACTIONS: dict[str, Action] = {
    action.name: action
    for action in (
        Action("fix", "Fix", "fix the bugs in some code", fixes_bugs=True),
        Action("implement", "Implement", "write the body of a stub", adds="body"),
        Action(
            "simplify", "Simplify", "make code simpler, with the same behavior", keeps_behavior=True
        ),
        Action("document", "Add docstring", "add docstrings", adds="docstrings"),
        Action("annotate", "Add type hints", "add type hints", adds="hints"),
        Action("write-tests", "Write tests", "create or extend a test file", adds="tests"),
        Action("edit", "Edit with instruction", "change code as told", needs_instruction=True),
    )
}
