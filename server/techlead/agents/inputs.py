"""Checking the user's instruction and file, before any model is called."""

from techlead.core.document import Document
from techlead.core.errors import InputError
from techlead.core.project import Project, load_project, require_text
from techlead.workspace.secret_files import is_secret_file
from techlead.workspace.snapshot import require_python

MAX_INSTRUCTION_CHARACTERS = 4000


def check_instruction(instruction: str) -> None:
    if not instruction.strip():
        raise InputError("The instruction is empty: say what should change.")
    if len(instruction) > MAX_INSTRUCTION_CHARACTERS:
        raise InputError(
            f"The instruction is over the limit of {MAX_INSTRUCTION_CHARACTERS} characters: "
            "shorten it."
        )


def project_of(document: Document) -> Project:
    """The project of a file that Tech Lead may work on."""
    require_text(document.path)
    project = load_project(document.path.parent)
    refuse_withheld(document, project)
    require_python(document)
    return project


def refuse_withheld(document: Document, project: Project) -> None:
    name = project.name_of(document.path)
    if is_secret_file(document.path):
        raise InputError(f"{name} is named like a file of secrets, and is never sent to a model.")
    if project.excludes(document.path):
        raise InputError(f"{name} is under `exclude` in the project's settings: take it out there.")
