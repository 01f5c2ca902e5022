import pytest

from techlead.core.actions import ACTIONS
from techlead.core.changes import FileChange
from techlead.core.document import Document, Span
from techlead.core.project import Project, ProjectSettings
from techlead.guard.intent import settle_intent
from techlead.guard.submission import Submission
from tests.support.contexts import run_context


@pytest.fixture
def submit(tmp_path):
    """Makes the submission of a change to a whole file, whose old text is on disk."""

    def make(before, after, name="app.py", action="simplify", **fields) -> Submission:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(before, encoding="utf-8")
        spans = (Span(0, text.count("\n")) for text in (before, after))
        change = FileChange(Document(path, before), after, *spans)
        project = Project(tmp_path, ProjectSettings())
        intent = settle_intent(ACTIONS[action], why_no_model="No model was asked.")
        return Submission(change, intent, run_context(project), **fields)

    return make
