"""pygls's client on a `ty server` process. Slow to import, so loaded off the loop on first need."""

import asyncio
import contextlib
import logging
import os
from pathlib import Path
from typing import Any

from lsprotocol.converters import get_converter
from lsprotocol.types import WINDOW_SHOW_MESSAGE, LSPErrorCodes, MessageType
from pygls.client import JsonRPCClient
from pygls.exceptions import JsonRpcException
from ty import find_ty_bin

from techlead.analyzers.ty.rpc import TyError, TyStoppedError

# Anything more could choose ty's settings or search path, or give it a program to run.
_VARIABLES = ("HOME", "XDG_CACHE_HOME", "TMPDIR", "TEMP", "SYSTEMROOT", "LOCALAPPDATA")

# pygls logs whole messages, even among its errors, and they hold code.
logging.getLogger("pygls").setLevel(logging.CRITICAL + 1)


class TyClient(JsonRPCClient):
    """Requests and notifications to one ty process, as plain JSON values.

    ty ends when its input closes, so it cannot outlive this process, however that ends.
    """

    def __init__(self) -> None:
        # pygls's own converter would turn each object in a reply into a new namedtuple class.
        super().__init__(converter_factory=get_converter)
        self._shown_error = ""

        @self.feature(WINDOW_SHOW_MESSAGE)
        def note_error(params: dict[str, Any]) -> None:
            if params["type"] == MessageType.Error:
                self._shown_error = _brief(params["message"])

    async def start(self, folder: Path) -> None:
        environment = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
        try:
            await self.start_io(find_ty_bin(), "server", cwd=folder, env=environment)
        except OSError as error:
            raise TyError("ty could not be started, so install Tech Lead again") from error
        # pygls gives ty's log a pipe and never reads it. Once that was full, ty would hang.
        assert self._server and self._server.stderr
        self._async_tasks.append(asyncio.create_task(_discard(self._server.stderr)))

    def notify(self, method: str, params: object) -> None:
        if not self.stopped:
            self.protocol.notify(method, params)

    async def request(self, method: str, params: object) -> Any:
        while not self.stopped:
            try:
                result = await self.protocol.send_request_async(method, params)
            except RuntimeError:  # How pygls fails a request when the process exits.
                break
            except JsonRpcException as error:
                self._raise_shown_error()
                if error.code != LSPErrorCodes.ContentModified:
                    raise TyError(f"ty failed ({_brief(error.message)})") from None
            else:
                self._raise_shown_error()
                return result
        raise TyStoppedError("ty stopped unexpectedly")

    async def close(self) -> None:
        assert self._server
        with contextlib.suppress(ProcessLookupError):
            self._server.kill()
        # Not pygls's `stop`, which raises if the kill cut a message short.
        await asyncio.gather(*self._async_tasks, return_exceptions=True)

    def _raise_shown_error(self) -> None:
        # After showing an error ty carries on with default settings, and its answers mislead.
        if self._shown_error:
            raise TyError(f"ty said: {self._shown_error}")


async def _discard(stream: asyncio.StreamReader) -> None:
    while await stream.read(65536):
        pass


def _brief(text: str) -> str:
    return " ".join(text.split())[:200].rstrip(".")
