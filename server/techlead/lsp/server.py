"""The server's process: how it starts, answers `initialize`, and ends.

An editor waits for that answer, so the handlers are imported after it, and the engine after them.
"""

import asyncio
import contextlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from techlead import __version__
from techlead.lsp import routes
from techlead.lsp.capabilities import resolve_capabilities
from techlead.lsp.connection import Connection
from techlead.lsp.stdio import Stdio

if TYPE_CHECKING:
    from techlead.lsp.session import Session

log = logging.getLogger(__name__)

_SECONDS_TO_EXIT = 5
_THREAD_SWITCH_SECONDS = 0.0002
"""How long a busy thread keeps the others waiting. One reply needs several switches."""


def serve(flags: Mapping[str, Any]) -> int:
    """Speak LSP on stdio until the client leaves, and return the exit status."""
    logging.basicConfig(stream=sys.stderr, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("techlead").setLevel(logging.INFO)
    # pygls logs whole messages, even among its errors, and they hold keys and code.
    logging.getLogger("pygls").setLevel(logging.CRITICAL + 1)
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    return asyncio.run(_serve(flags))


async def _serve(flags: Mapping[str, Any]) -> int:
    ended = asyncio.Event()
    stdio = Stdio(on_lost=ended.set)
    with contextlib.suppress(NotImplementedError):  # Windows has no such handlers.
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, ended.set)

    server = _Server(flags)
    connection = Connection(server.protocol, stdio)
    stdio.listen(connection.receive)
    await ended.wait()

    status = 0 if connection.was_shut_down else 1
    # Python waits for worker threads, and one may be in the middle of a download.
    deadline = threading.Timer(_SECONDS_TO_EXIT, os._exit, [status])
    deadline.daemon = True
    deadline.start()
    await server.close()
    return status


class _Server(LanguageServer):
    def __init__(self, flags: Mapping[str, Any]) -> None:
        super().__init__(
            "techlead", __version__, types.TextDocumentSyncKind.Full, routes.NOTEBOOK_SYNC
        )
        self._flags = flags
        self._params: types.InitializeParams | None = None
        self._session: Session | None = None
        self.feature(types.INITIALIZE)(lambda params: self._initialize(params))
        for method in routes.FEATURES.keys() - {types.TEXT_DOCUMENT_DIAGNOSTIC}:
            self._offer(method)
        for command in routes.COMMANDS:
            self.command(command)(self._passing_on(command))

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()

    def report_server_error(self, error: Exception, source: object) -> None:
        """Log only the error's type. pygls would show its text, which can quote a message."""
        log.debug("pygls reported %s", type(error).__name__)

    def _initialize(self, params: types.InitializeParams) -> None:
        self._params = params
        # pygls announces what is registered by the end of `initialize`. Any client may pull
        # diagnostics, but only some are invited to, since the others would show each twice.
        if resolve_capabilities(params, self.workspace.position_encoding).pulls:
            self._offer(types.TEXT_DOCUMENT_DIAGNOSTIC)

    def _start_session(self) -> "Session":
        from techlead.lsp.handlers.lifecycle import start_session

        assert self._params is not None, "The connection lets nothing through before `initialize`."
        self._offer(types.TEXT_DOCUMENT_DIAGNOSTIC)
        return start_session(self, self._params, self._flags)

    def _offer(self, method: str) -> None:
        if method not in self.protocol.fm.features:
            self.feature(method, routes.OPTIONS.get(method))(self._passing_on(method))

    def _passing_on(self, name: str) -> Callable[..., object]:
        def answer(*arguments: Any) -> object:
            from techlead.lsp.dispatch import dispatch

            self._session = self._session or self._start_session()
            return dispatch(self._session, name, *arguments)

        return answer
