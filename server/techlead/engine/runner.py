"""Running one request with a budget of its own. However it ends, it ends in a result."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from techlead.agents.inputs import project_of
from techlead.context import RunContext, Services
from techlead.core.errors import TechLeadError
from techlead.core.host import Host
from techlead.core.project import Project, load_project
from techlead.core.results import Result
from techlead.llm.gateway import Gateway
from techlead.workspace.snapshot import Snapshot, resolve

Done = TypeVar("Done", bound=Result)
Failed = TypeVar("Failed", bound=Result)
FindProject = Callable[[Snapshot], Project]
_NOTHING_CHANGED = "Cancelled. Nothing was changed."
_log = logging.getLogger(__name__)


def of_file(path: Path) -> FindProject:
    return lambda snapshot: project_of(snapshot.read(path))


def of_folder(folder: Path) -> FindProject:
    return lambda _: load_project(resolve(folder))


@dataclass(frozen=True)
class Runner:
    services: Services

    async def run(
        self,
        kind: type[Failed],
        host: Host,
        work: Callable[[Gateway], Awaitable[Done]],
        if_cancelled: str = _NOTHING_CHANGED,
    ) -> Done | Failed:
        """The result of `work`; or one of `kind`, if it raises or its task is cancelled."""
        gateway = self.services.models.open(host)
        result: Done | Failed
        try:
            result = await work(gateway)
        except asyncio.CancelledError:
            if task := asyncio.current_task():
                task.uncancel()
            result = kind("cancelled", if_cancelled)
        except TechLeadError as error:
            result = kind.failed(error)
        except Exception as error:
            _log.exception("A run failed")
            reason = (
                f"Tech Lead has a bug ({type(error).__name__}): please report it, with the log."
            )
            result = kind.failed(TechLeadError(reason))
        return replace(result, usage=result.usage + gateway.usage)

    async def in_project(
        self,
        kind: type[Failed],
        host: Host,
        find_project: FindProject,
        work: Callable[[RunContext], Awaitable[Done]],
        if_cancelled: str = _NOTHING_CHANGED,
    ) -> Done | Failed:
        """Like `run`, for work in one project."""
        snapshot = Snapshot(host.buffers())

        async def with_context(gateway: Gateway) -> Done:
            project = await asyncio.to_thread(find_project, snapshot)
            return await work(RunContext(self.services, project, snapshot, gateway, host))

        return await self.run(kind, host, with_context, if_cancelled)
