"""The ty servers that are kept warm: a few, and not for long."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from techlead.analyzers.ty.rpc import TyError, TyStoppedError
from techlead.analyzers.ty.server import TyServer

T = TypeVar("T")


@dataclass
class _Slot:
    server: TyServer
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0
    timer: asyncio.TimerHandle | None = None


class TyPool:
    def __init__(self, most: int = 3, idle_seconds: float = 600, seconds: float = 60) -> None:
        self._most, self._idle_seconds, self.seconds = most, idle_seconds, seconds
        self._slots: dict[tuple[Path, Path], _Slot] = {}
        self._closing: set[asyncio.Task[None]] = set()

    async def use(self, root: Path, python: Path, work: Callable[[TyServer], Awaitable[T]]) -> T:
        """Give `work` the project's server to itself, within the time limit."""
        key = (root, python)
        # Putting it back last keeps the slots in order of use.
        slot = self._slots.pop(key) if key in self._slots else _Slot(TyServer(root))
        self._slots[key] = slot
        slot.users += 1
        if slot.timer:
            slot.timer.cancel()
        try:
            async with slot.lock:
                if self._slots.get(key) is not slot:
                    raise TyError("Tech Lead is closing")
                try:
                    return await self._attempt(slot.server, work)
                except TyStoppedError:
                    return await self._attempt(slot.server, work)
        finally:
            slot.users -= 1
            if not slot.users and self._slots.get(key) is slot:
                loop = asyncio.get_running_loop()
                slot.timer = loop.call_later(self._idle_seconds, self._retire, key)
            idle = [idle_key for idle_key, other in self._slots.items() if not other.users]
            for idle_key in idle[: max(len(self._slots) - self._most, 0)]:
                self._retire(idle_key)

    async def close(self) -> None:
        for key in list(self._slots):
            self._retire(key)
        if self._closing:
            await asyncio.wait(self._closing)

    async def _attempt(self, server: TyServer, work: Callable[[TyServer], Awaitable[T]]) -> T:
        try:
            async with asyncio.timeout(self.seconds):
                return await work(server)
        except TimeoutError:
            await server.stop()
            raise TyError(f"ty did not finish in {self.seconds:g} seconds") from None
        except TyError:
            await server.stop()
            raise

    def _retire(self, key: tuple[Path, Path]) -> None:
        slot = self._slots.pop(key)
        if slot.timer:
            slot.timer.cancel()

        async def close() -> None:
            async with slot.lock:
                await slot.server.close()

        task = asyncio.create_task(close())
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)
