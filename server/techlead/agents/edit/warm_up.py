"""Getting the checks ready while the model writes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from techlead.agents.edit.job import Job
from techlead.guard.checks.types.check import warm_types


@asynccontextmanager
async def warming_checks(job: Job) -> AsyncIterator[None]:
    """It runs none of the project's code, and decides nothing."""
    if job.project.settings.checks.types == "off":
        yield
        return
    path = (job.test_file or job.target.document).path
    warming = asyncio.create_task(warm_types(job.shop.rig, job.project.root, path))
    try:
        yield
    finally:
        warming.cancel()
