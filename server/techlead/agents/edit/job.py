"""One requested change, fixed to the text that it was requested on."""

from dataclasses import dataclass, field, replace

from techlead.agents.workshop import Workshop
from techlead.core.actions import ACTIONS, REFINE
from techlead.core.document import Document
from techlead.core.errors import InputError
from techlead.core.intent import Intent
from techlead.core.project import Project, load_project, require_text
from techlead.core.request import EditRequest
from techlead.guard.intent import settle_intent
from techlead.guard.submission import Notes
from techlead.syntax.directives import directed_place
from techlead.syntax.outline import walk
from techlead.syntax.splice.selection import Spliced, splice
from techlead.syntax.splice.tests import splice_tests
from techlead.syntax.target import Target, find_target, move_target
from techlead.workspace.modules import module_name
from techlead.workspace.secret_files import is_secret_file
from techlead.workspace.snapshot import Snapshot, require_python
from techlead.workspace.tests_layout import choose_test_file

MAX_INSTRUCTION_CHARACTERS = 4000


@dataclass(frozen=True)
class Job:
    request: EditRequest
    intent: Intent
    project: Project
    snapshot: Snapshot
    target: Target
    test_file: Document | None
    """Where the change goes instead of the target, for an action that writes tests."""
    shop: Workshop
    by_model: bool = True
    knowledge: str = ""
    """What an agent has looked up for it."""
    notes: Notes = field(default_factory=Notes)

    @property
    def module(self) -> str:
        return module_name(self.target.document.path, self.project.root)

    def splice(self, reply: str) -> Spliced:
        if self.test_file is not None:
            return splice_tests(self.target, self.module, self.test_file, reply)
        may_go = self.intent.may_go
        return splice(
            self.target,
            reply,
            keep_comments=not may_go.comments,
            keep_docstrings=not may_go.docstring_wording,
            may_go=may_go,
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
    target = find_target(document, place, whole_definitions=action.adds is not None)
    if not target.span and not request.instruction.strip():
        raise InputError(f"{document.path.name} is empty: say what to write in it.")
    test_file = None
    if action.adds == "tests":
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
    if action == REFINE and is_a_stub(target):
        action = ACTIONS["implement"]  # A stub has no behavior to keep.
    # Only tests that ran are offered, unless the project has turned running them off.
    must_run = test_file is not None and project.settings.checks.tests == "block"
    intent = settle_intent(
        action,
        [request.instruction],
        same_behavior=request.same_behavior,
        rules_to_mend=request.rules_to_mend,
        required_checks=request.required_checks | ({"tests"} if must_run else set()),
    )
    return Job(request, intent, project, snapshot, target, test_file, shop)


def is_a_stub(target: Target) -> bool:
    functions = [statement for statement in walk(target.statements) if statement.is_function]
    return bool(functions) and all(function.is_stub for function in functions)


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
