"""JSON-RPC with a `ty server` process, over its standard streams."""

import asyncio
import contextlib
import itertools
import json
import os
from pathlib import Path
from typing import Any

# Anything more could choose ty's settings or search path, or give it a program to run.
_VARIABLES = ("HOME", "XDG_CACHE_HOME", "TMPDIR", "TEMP", "SYSTEMROOT", "LOCALAPPDATA")
_ERROR = 1
_CONTENT_MODIFIED = -32801


class TyError(Exception):
    """ty could not do its job."""


class TyStoppedError(TyError):
    """The process has gone, so a new one may do better."""


class Connection:
    """ty ends when its input closes, so it cannot outlive this process, however that ends."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._input, self._output = process, process.stdin, process.stdout
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[dict[str, Any] | None]] = {}
        self._complaint = ""
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def start(cls, folder: Path) -> "Connection":
        from ty import find_ty_bin

        try:
            process = await asyncio.create_subprocess_exec(
                *(find_ty_bin(), "server"),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                cwd=folder,
                env={name: os.environ[name] for name in _VARIABLES if name in os.environ},
            )
        except OSError as error:
            raise TyError("ty could not be started, so install Tech Lead again") from error
        return cls(process)

    @property
    def is_alive(self) -> bool:
        return not self._reader.done()

    def notify(self, method: str, params: object) -> None:
        self._send({"method": method, "params": params})

    async def request(self, method: str, params: object) -> Any:
        while True:
            reply = await self._exchange(method, params)
            # After a complaint ty carries on with default settings, and its answers mislead.
            if self._complaint:
                raise TyError(f"ty said: {self._complaint}")
            if "error" not in reply:
                return reply.get("result")
            if reply["error"]["code"] != _CONTENT_MODIFIED:
                raise TyError(f"ty failed ({_brief(reply['error']['message'])})")

    async def close(self) -> None:
        self._input.close()
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()
        await asyncio.wait([self._reader])

    async def _exchange(self, method: str, params: object) -> dict[str, Any]:
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            self._send({"id": number, "method": method, "params": params})
            reply = await self._waiting[number] if self.is_alive else None
        finally:
            del self._waiting[number]
        if reply is None:
            raise TyStoppedError("ty stopped unexpectedly")
        return reply

    def _send(self, message: dict[str, object]) -> None:
        if self.is_alive and not self._input.is_closing():
            body = json.dumps({"jsonrpc": "2.0", **message}).encode()
            self._input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    async def _read(self) -> None:
        try:
            with contextlib.suppress(EOFError, OSError, ValueError, asyncio.LimitOverrunError):
                while True:
                    header = (await self._output.readuntil(b"\r\n\r\n")).lower()
                    length = int(header.partition(b"content-length:")[2].partition(b"\r")[0])
                    self._receive(json.loads(await self._output.readexactly(length)))
        finally:
            for future in self._waiting.values():
                if not future.done():
                    future.set_result(None)

    def _receive(self, message: dict[str, Any]) -> None:
        if "method" not in message:
            if (future := self._waiting.get(message["id"])) and not future.done():
                future.set_result(message)
        elif "id" in message:
            self._send({"id": message["id"], "result": None})
        elif message["method"] == "window/showMessage" and message["params"]["type"] == _ERROR:
            self._complaint = _brief(message["params"]["message"])


def _brief(text: str) -> str:
    return " ".join(text.split())[:200].rstrip(".")
