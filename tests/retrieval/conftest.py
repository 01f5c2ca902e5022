"""Fixtures that index and search a scratch project."""

import pytest

from techlead.core.document import Document
from techlead.core.project import load_project
from techlead.core.user_settings import load_user_settings
from techlead.llm.models import Models
from techlead.retrieval import Retriever, search
from tests.support.gateways import ListeningHost


class Session:
    """One process's view of a project. Several share only the cache folder."""

    def __init__(self, root, **flags):
        settings = load_user_settings(flags=flags)
        self.root = root
        self.host = ListeningHost()
        self.models = Models(settings)
        self.retriever = Retriever(settings)
        self.gateway = self.models.open(self.host)

    async def search(self, query, unsaved=None, **options):
        paths = {self.root / name: text for name, text in (unsaved or {}).items()}
        buffers = {path: Document(path, text, version=1) for path, text in paths.items()}
        project = load_project(self.root)
        return await self.retriever.search(
            project, query, buffers, self.gateway, self.host, **options
        )

    async def names(self, query, unsaved=None, **options):
        found = await self.search(query, unsaved, **options)
        return [f"{p.path.relative_to(self.root).as_posix()}::{p.name}" for p in found.passages]

    async def index(self):
        await self.search("anything")
        await self.retriever.settled()

    async def embed(self, *texts):
        return await self.retriever.embed(texts, self.gateway, self.host)

    async def close(self):
        await self.retriever.close()
        await self.models.close()


@pytest.fixture
def root(tmp_path):
    folder = tmp_path.resolve() / "project"
    folder.mkdir()
    (folder / "techlead.toml").touch()
    return folder


@pytest.fixture
def write(root):
    def write_files(files):
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write_files


@pytest.fixture
async def start(root, monkeypatch):
    # So that no result depends on how busy the machine is.
    monkeypatch.setattr(search, "PATIENCE_SECONDS", 60)
    sessions = []

    def start_one(**flags):
        sessions.append(Session(root, **flags))
        return sessions[-1]

    yield start_one
    for session in sessions:
        await session.close()
