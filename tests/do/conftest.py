"""Fixtures for `techlead do`: a sample project, and a user who answers its questions."""

import pytest

from techlead.cli.terminal import Terminal
from tests.support.speech import BILLING


@pytest.fixture
def shop(project):
    project.write("billing.py", BILLING)
    return project


@pytest.fixture
def user(monkeypatch):
    """Answers each question from `answers`, in order, and keeps the `questions`."""

    class User:
        def __init__(self):
            self.answers, self.questions = [], []

    someone = User()

    async def confirm(_terminal, question):
        someone.questions.append(question)
        return someone.answers.pop(0)

    monkeypatch.setattr(Terminal, "confirm", confirm)
    return someone


@pytest.fixture
def configure(scratch_home):
    def configure(text):
        (scratch_home / "config").mkdir(exist_ok=True)
        (scratch_home / "config" / "config.toml").write_text(text)

    return configure
