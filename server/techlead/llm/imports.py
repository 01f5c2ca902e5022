"""Importing a slow module without holding up the event loop."""

import asyncio
import importlib
import threading

# Two threads that enter a package with circular imports can each see it half made.
_one_at_a_time = threading.Lock()
_loaded: set[str] = set()


async def import_off_loop(name: str) -> None:
    """Import a module in a thread, so that a later `import` of it is instant."""
    if name not in _loaded:
        await asyncio.to_thread(_import, name)


def _import(name: str) -> None:
    with _one_at_a_time:
        importlib.import_module(name)
        _loaded.add(name)
