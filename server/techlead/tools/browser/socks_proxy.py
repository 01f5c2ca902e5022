"""A SOCKS5 proxy on loopback, which lets the browser reach only approved sites.

Playwright's own interception misses redirects and WebSockets, and a proxy does not.
"""

import asyncio
import contextlib
import ipaddress
from collections.abc import Sequence

_WEB_PORTS = (80, 443)
_NO_LOGIN, _IPV4, _NAME = b"\x05\x00", 1, 3
_GRANTED, _NOT_ALLOWED = (bytes([5, code, 0, _IPV4, *[0] * 6]) for code in (0, 2))
Site = tuple[str, int]


def site_of(host: str, port: int) -> Site:
    """The key that a site is approved under. http and https are one site."""
    return host.lower(), 0 if port in _WEB_PORTS else port


class SocksProxy:
    def __init__(self) -> None:
        self.allowed: dict[Site, Sequence[str]] = {}
        """The approved sites, with the addresses that each had when it was approved."""
        self._server: asyncio.Server | None = None
        self._streams: set[asyncio.StreamWriter] = set()

    async def open(self) -> int:
        """Start listening, and return the port."""
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        return int(self._server.sockets[0].getsockname()[1])

    def close(self) -> None:
        for resource in (self._server, *self._streams):
            if resource is not None:
                resource.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._streams.add(writer)
        # Python 3.11 logs a traceback for a handler that ends in a cancellation.
        ends = contextlib.suppress(OSError, EOFError, ValueError, asyncio.CancelledError)
        with ends, contextlib.closing(writer):
            host, port = await _read_destination(reader, writer)
            for address in self.allowed.get(site_of(host, port), ()):
                try:
                    remote_reader, remote_writer = await asyncio.open_connection(address, port)
                except OSError:
                    continue
                writer.write(_GRANTED)
                await asyncio.gather(
                    _forward(reader, remote_writer), _forward(remote_reader, writer)
                )
                break
            else:
                writer.write(_NOT_ALLOWED)
        self._streams.discard(writer)


async def _read_destination(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> tuple[str, int]:
    _, logins = await reader.readexactly(2)
    await reader.readexactly(logins)
    writer.write(_NO_LOGIN)
    *_, kind = await reader.readexactly(4)
    if kind == _NAME:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode()
    else:
        host = str(ipaddress.ip_address(await reader.readexactly(4 if kind == _IPV4 else 16)))
    return host, int.from_bytes(await reader.readexactly(2))


async def _forward(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while chunk := await reader.read(65536):
            writer.write(chunk)
            await writer.drain()
