"""Work beside the event loop that never holds up an exit."""

import asyncio
import concurrent.futures
import os
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import psutil

from techlead.core.child import Child

Result = TypeVar("Result")


async def in_thread(work: Callable[[], Result]) -> Result:
    """Run `work` in a daemon thread. Exiting would wait for those of `asyncio.to_thread`."""
    future: concurrent.futures.Future[Result] = concurrent.futures.Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, name="retrieval", daemon=True).start()
    return await asyncio.wrap_future(future)


async def cancel(*tasks: asyncio.Task[Any] | None) -> None:
    running = [task for task in tasks if task]
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)


async def start_worker(module: str, **arguments: object) -> Child:
    """Start a child process for long work.

    A thread of low priority would still hold the interpreter's lock while it waited for a core.
    """
    one_thread = {"TOKENIZERS_PARALLELISM": "false", "OPENBLAS_NUM_THREADS": "1"}
    return await Child.start(f"{__package__}.{module}", arguments, **one_thread)


def lower_priority() -> None:
    """Lower the priority of this thread on Linux, and of the whole process elsewhere."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        # Not the lowest, so that a command whose chat model takes every core still gets on.
        os.nice(10)
