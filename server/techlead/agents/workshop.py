"""What agents work with, and keep warm between runs."""

import asyncio

from techlead.core.host import Host
from techlead.core.project import Project
from techlead.core.user_settings import UserSettings
from techlead.guard.rig import Rig
from techlead.llm.gateway import Gateway
from techlead.retrieval import Retriever
from techlead.tools.context import ToolContext
from techlead.workspace.snapshot import Snapshot


class Workshop:
    def __init__(self, settings: UserSettings) -> None:
        self.settings = settings
        self.rig = Rig(settings.python)
        self.retriever = Retriever(settings)

    def configure(self, settings: UserSettings) -> None:
        self.settings = settings
        self.rig.python = settings.python
        self.retriever.configure(settings)

    def context(
        self, project: Project, snapshot: Snapshot, gateway: Gateway, host: Host
    ) -> ToolContext:
        """For one run's tools."""
        return ToolContext(
            project, snapshot, self.settings, self.rig, self.retriever, gateway, host
        )

    async def close(self) -> None:
        await asyncio.gather(self.rig.close(), self.retriever.close())
