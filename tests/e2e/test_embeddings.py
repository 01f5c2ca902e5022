"""The local embedding model, downloaded from the real hub."""

from pathlib import Path

import psutil
import pytest

from techlead.core.project import load_project
from techlead.core.user_settings import UserSettings
from techlead.llm.models import Models
from techlead.retrieval import Retriever, search
from techlead.retrieval.database import index_path
from tests.support.gateways import ListeningHost

pytestmark = [pytest.mark.e2e, pytest.mark.timeout(600)]

SOURCE = """\
def erase_account(user):
    database.drop(user)


def send_invoice(order):
    mail.post(order.total)
"""


async def test_it_finds_code_that_shares_no_word_with_the_question(tmp_path, monkeypatch):
    # So that the model is downloaded once, and not once a run.
    monkeypatch.setenv("TECHLEAD_HOME", str(Path(__file__).parents[2] / ".tools" / "model-home"))
    monkeypatch.setattr(search, "PATIENCE_SECONDS", 60)
    (tmp_path / "app.py").write_text(SOURCE)
    host, project, retriever = ListeningHost(), load_project(tmp_path), Retriever(UserSettings())
    gateway, others = Models(UserSettings()).open(host), psutil.Process().children()
    question = "How do I delete a customer profile?"
    try:
        await retriever.search(project, question, {}, gateway, host)
        await retriever.settled()
        found = await retriever.search(project, question, {}, gateway, host)
        vectors = await retriever.embed(["add tests", "write tests", "buy milk"], gateway, host)
    finally:
        await retriever.close()
        index_path(project.root).unlink(missing_ok=True)

    assert (found.passages[0].name, found.note) == ("erase_account", "")
    itself, near, far = vectors.rows @ vectors.rows[0]
    assert itself == pytest.approx(1) and near > 0.5 > far
    assert set(psutil.Process().children()) <= set(others)
