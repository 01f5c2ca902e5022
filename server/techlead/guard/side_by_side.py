"""Work that goes on beside a block of code, and never outlives it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import TypeVar

Result = TypeVar("Result")


@asynccontextmanager
async def side_by_side(*work: Awaitable[Result]) -> AsyncIterator[list[asyncio.Task[Result]]]:
    """Start each, and stop what is still running when the block ends.

    Unlike in a `TaskGroup`, an error counts only if the block awaits that result.
    """
    tasks = [asyncio.ensure_future(one) for one in work]
    try:
        yield tasks
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
