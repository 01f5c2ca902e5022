"""One requested change, fixed to the text that it was requested on."""

import re
from dataclasses import dataclass, field, replace

from techlead.agents.workshop import Workshop
from techlead.core.actions import REFINE
from techlead.core.document import Document
from techlead.core.errors import InputError
from techlead.core.project import Project, load_project, require_text
from techlead.core.request import EditRequest
from techlead.guard.submission import Notes
from techlead.prompts import render
from techlead.syntax.directives import directed_place
from techlead.syntax.splice.selection import Spliced, splice
from techlead.syntax.splice.tests import splice_tests
from techlead.syntax.target import Target, find_target, move_target
from techlead.workspace.modules import module_name
from techlead.workspace.secret_files import is_secret_file
from techlead.workspace.snapshot import Snapshot, require_python
from techlead.workspace.tests_layout import choose_test_file

MAX_INSTRUCTION_CHARACTERS = 4000
_ABOUT_COMMENTS = re.compile(r"\b(?:comment|docstring|doctest|example)", re.IGNORECASE)


@dataclass(frozen=True)
class Job:
    request: EditRequest
    project: Project
    snapshot: Snapshot
    target: Target
    test_file: Document | None
    """Where the change goes instead of the target, for an action that writes tests."""
    shop: Workshop
    follow_ups: tuple[str, ...] = ()
    by_model: bool = True
    knowledge: str = ""
    """What an agent has looked up for it."""
    notes: Notes = field(default_factory=Notes)

    @property
    def required_checks(self) -> frozenset[str]:
        """Only tests that ran are offered, unless the project has turned running them off."""
        must_run = self.test_file is not None and self.project.settings.checks.tests == "block"
        return self.request.required_checks | ({"tests"} if must_run else set())

    @property
    def first_request(self) -> str:
        """The action's own words, then the user's."""
        action, instruction = self.request.action, self.request.instruction.strip()
        is_told = action.needs_instruction or (action.name == REFINE.name and instruction)
        own = "" if is_told else render(f"actions/{action.name}")
        return f"{own} {instruction}".strip()

    @property
    def whole_request(self) -> str:
        return " Then: ".join((self.first_request, *self.follow_ups))

    @property
    def instruction(self) -> str:
        """All that the user has said."""
        return "\n".join((self.request.instruction, *self.follow_ups)).strip()

    @property
    def module(self) -> str:
        return module_name(self.target.document.path, self.project.root)

    def splice(self, reply: str) -> Spliced:
        if self.test_file is not None:
            return splice_tests(self.target, self.module, self.test_file, reply)
        # Putting a comment back would undo a request to remove or reword it.
        keep_comments = not _ABOUT_COMMENTS.search(self.instruction)
        # Models reword docstrings unasked, and with them the examples that would show them wrong.
        action = self.request.action
        may_reword = action.name == "document" or (self.instruction and not action.mends_examples)
        return splice(
            self.target,
            reply,
            keep_comments=keep_comments,
            keep_docstrings=not may_reword,
            instruction=self.request.instruction,
        )

    def moved_to(self, snapshot: Snapshot) -> "Job":
        """The same job on newer text. Raises ConflictError if the selection itself was edited."""
        path = self.target.document.path
        return replace(
            self,
            project=project_of(snapshot.read(path)),
            snapshot=snapshot,
            target=move_target(self.target, snapshot.read(path)),
            test_file=self.test_file and snapshot.read_or_empty(self.test_file.path),
            notes=Notes(),
        )


def prepare_job(request: EditRequest, snapshot: Snapshot, shop: Workshop) -> Job:
    """Check everything that can be checked before a model is called."""
    action = request.action
    if action.needs_instruction or request.instruction.strip():
        check_instruction(request.instruction)
    document = snapshot.read(request.path)
    project = project_of(document)
    place = directed_place(document, request.place, request.instruction)
    target = find_target(document, place, whole_definitions=action.whole_definitions)
    if not target.span and not request.instruction.strip():
        raise InputError(f"{document.path.name} is empty: say what to write in it.")
    test_file = None
    if action.writes_tests:
        test_file = snapshot.read_or_empty(choose_test_file(document.path, project.root))
        if not test_file.path.is_relative_to(project.root):
            raise InputError(f"The test file {test_file.path} is outside the project: move it in.")
        refuse_withheld(test_file, project)
        if not all(
            part.isidentifier() for part in module_name(document.path, project.root).split(".")
        ):
            raise InputError(
                f"A test cannot import {project.name_of(document.path)}: "
                "give it a path made of letters, digits and underscores."
            )
    return Job(request, project, snapshot, target, test_file, shop)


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
