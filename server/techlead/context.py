"""What lives as long as the process, and what lives as long as one run."""

import asyncio
from dataclasses import dataclass, replace
from typing import Self

from techlead.analyzers.ty.pool import TyPool
from techlead.core.host import Host
from techlead.core.project import Project, load_project
from techlead.core.user_settings import UserSettings
from techlead.llm.gateway import Gateway
from techlead.llm.models import Models
from techlead.retrieval import Retriever
from techlead.workspace.snapshot import Snapshot


class Services:
    """The connections, processes and indexes that stay warm between runs."""

    def __init__(self, settings: UserSettings) -> None:
        self.settings = settings
        self.models = Models(settings)
        self.ty = TyPool()
        self.retriever = Retriever(settings)

    def configure(self, settings: UserSettings) -> None:
        self.settings = settings
        self.models.configure(settings)
        self.retriever.configure(settings)

    async def close(self) -> None:
        await asyncio.gather(self.models.close(), self.ty.close(), self.retriever.close())


@dataclass(frozen=True)
class RunContext:
    """One run's project, its view of the files, its budget and its user."""

    services: Services
    project: Project
    snapshot: Snapshot
    gateway: Gateway
    host: Host

    @property
    def settings(self) -> UserSettings:
        return self.services.settings

    def renewed(self) -> Self:
        """The same run, with the files and the project's settings as they are now."""
        snapshot = Snapshot(self.host.current_buffers())
        return replace(self, project=load_project(self.project.root), snapshot=snapshot)
