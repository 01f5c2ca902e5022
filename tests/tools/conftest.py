"""A harness that calls tools as the agent does, in a scratch project."""

import sys
import venv
from pathlib import Path

import pytest

from techlead.context import RunContext, Services
from techlead.core.document import Document
from techlead.core.host import Notice
from techlead.core.project import load_project
from techlead.core.user_settings import load_user_settings
from techlead.llm.messages import Message
from techlead.llm.models import Models
from techlead.tools.catalog import available_tools
from techlead.tools.context import ToolContext
from techlead.tools.errors import ToolError
from techlead.workspace.snapshot import Snapshot


class Harness:
    """A scratch project with its tools, which also stands in for the user as their host."""

    def __init__(self, root):
        self.root = root
        self.services = Services(load_user_settings())
        self.notices, self.questions, self.answers = [], [], []
        self.models, self.tools = [], None

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else content.encode()
            (self.root / name).write_bytes(data)

    def open(self, files=None, buffers=None, **flags):
        self.write({"pyproject.toml": ""} if not (self.root / "pyproject.toml").exists() else {})
        self.write(files or {})
        documents = {
            self.root / name: Document(self.root / name, text, version=1)
            for name, text in (buffers or {}).items()
        }
        settings = load_user_settings(flags=flags)
        self.services.settings = settings
        self.models.append(Models(settings))
        project, gateway = load_project(self.root), self.models[-1].open(self)
        self.context = ToolContext(
            RunContext(self.services, project, Snapshot(documents), gateway, self)
        )
        self.tools = None
        return self.context

    def make_environment(self, files):
        venv.create(self.root / ".venv", symlinks=True)
        site = Path(".venv", "lib", f"python3.{sys.version_info.minor}", "site-packages")
        self.write({site / name: text for name, text in files.items()})

    async def use(self, tool, /, **arguments):
        self.tools = self.tools or await available_tools(self.context, edits=True)
        return await self.tools[tool].call(self.context, self.tools[tool].arguments(**arguments))

    async def refusal(self, tool, /, **arguments):
        with pytest.raises(ToolError) as caught:
            await self.use(tool, **arguments)
        assert " broke (" not in str(caught.value)
        return str(caught.value)

    def as_sent(self, text):
        return self.context.gateway._through_gate([Message("user", text)])[0]["content"]

    def emit(self, event):
        if isinstance(event, Notice):
            self.notices.append(event.message)

    def buffers(self):
        return {}

    async def confirm(self, question):
        self.questions.append(question)
        return self.answers.pop(0) if self.answers else False


@pytest.fixture
async def harness(tmp_path, monkeypatch):
    monkeypatch.delenv("SERPAPI_API_KEY", raising=False)
    harness = Harness(tmp_path.resolve() / "shop")
    yield harness
    await harness.services.close()
    for models in harness.models:
        await models.close()
