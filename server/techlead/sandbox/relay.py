"""Carries connections from a sandbox's private network to the granted ports of the real one."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Sequence

_MOST_CONNECTIONS = 100
"""For one port at one time, so that a run cannot use up our file descriptors."""


@contextlib.asynccontextmanager
async def relay(ports: Sequence[int]) -> AsyncIterator[int]:
    """Yields the descriptor on which scripts/listen.py is to send a listener for each port."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        task = asyncio.create_task(_serve(ours, ports))
        try:
            yield theirs.fileno()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)


async def _serve(channel: socket.socket, ports: Sequence[int]) -> None:
    loop, arrived = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(channel, arrived.set)
    try:
        await arrived.wait()
    finally:
        loop.remove_reader(channel)
    descriptors = socket.recv_fds(channel, 1, len(ports))[1]
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.socket(fileno=fd)) for fd in descriptors]
        async with asyncio.TaskGroup() as tasks:
            # Where a connection goes is decided by our list, not by anything that was sent.
            for listener, port in zip(listeners, ports, strict=False):
                tasks.create_task(_accept(listener, port, tasks))


async def _accept(listener: socket.socket, port: int, tasks: asyncio.TaskGroup) -> None:
    listener.setblocking(False)
    slots = asyncio.Semaphore(_MOST_CONNECTIONS)
    while await slots.acquire():
        inner, _ = await asyncio.get_running_loop().sock_accept(listener)
        tasks.create_task(_connect(inner, port)).add_done_callback(lambda _: slots.release())


async def _connect(inner: socket.socket, port: int) -> None:
    with contextlib.suppress(OSError), inner, socket.socket() as outer:
        outer.setblocking(False)
        for end in (inner, outer):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.get_running_loop().sock_connect(outer, ("127.0.0.1", port))
        async with asyncio.TaskGroup() as pumps:
            pumps.create_task(_pump(inner, outer))
            pumps.create_task(_pump(outer, inner))


async def _pump(source: socket.socket, sink: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    with contextlib.suppress(OSError):
        while data := await loop.sock_recv(source, 65536):
            await loop.sock_sendall(sink, data)
            # Neither call yields while data keeps coming, which would starve the watchdog.
            await asyncio.sleep(0)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
