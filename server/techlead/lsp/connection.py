"""Validating messages before pygls, which leaves malformed and untimely ones unanswered."""

import json
import logging
from typing import Any

from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcParseError,
    JsonRpcServerNotInitialized,
)
from pygls.protocol import LanguageServerProtocol

from techlead.lsp.stdio import Stdio

log = logging.getLogger(__name__)


class Connection:
    def __init__(self, protocol: LanguageServerProtocol, stdio: Stdio) -> None:
        self._protocol = protocol
        self._stdio = stdio
        self._initialized = False
        self.was_shut_down = False
        protocol.set_writer(stdio)

    def receive(self, body: bytes) -> None:
        try:
            data = json.loads(body)
        except (ValueError, RecursionError):
            self._refuse(None, JsonRpcParseError("The message is not JSON."))
            return
        if not isinstance(data, dict) or not isinstance(data.get("id"), int | str | None):
            self._refuse(None, JsonRpcInvalidRequest("A message is one object, with a plain id."))
        elif "method" not in data and ("result" in data or "error" in data):
            self._receive_response(data)
        elif data.get("jsonrpc") != "2.0" or not isinstance(data.get("method"), str):
            error = JsonRpcInvalidRequest('A message needs `jsonrpc: "2.0"` and a `method`.')
            self._refuse(data.get("id"), error)
        else:
            try:
                self._receive_call(data)
            except JsonRpcException as error:
                if "id" in data:
                    self._refuse(data["id"], error)
                else:
                    log.warning("Ignored a notification: %s", error.message)

    def _receive_call(self, data: dict[str, Any]) -> None:
        method = data["method"]
        if method == types.EXIT:
            self._stdio.close()
            return
        if self.was_shut_down:
            raise JsonRpcInvalidRequest("The server has been shut down.")
        if not self._initialized and method != types.INITIALIZE:
            raise JsonRpcServerNotInitialized("Send `initialize` first.")
        if self._initialized and method == types.INITIALIZE:
            raise JsonRpcInvalidRequest("The server is already initialized.")
        if method == types.SHUTDOWN or method not in types.METHOD_TO_TYPES:
            # Nothing reads these, and pygls trips on them when they are absent or unexpected.
            data["params"] = None
        try:
            message: Any = self._protocol.structure_message(data)
        except JsonRpcException:
            raise JsonRpcInvalidParams(f"The parameters of `{method}` are malformed.") from None
        if hasattr(message, "id") != ("id" in data):
            raise JsonRpcInvalidRequest(f"`{method}` is a notification, and takes no id.")
        self._initialized = True
        self._protocol.handle_message(message)
        self.was_shut_down = method == types.SHUTDOWN
        # pygls 3.0 keeps a future for every notification that it has handled, so for every key.
        futures = self._protocol._request_futures
        for key in [key for key, future in futures.items() if future.done()]:
            del futures[key]

    def _receive_response(self, data: dict[str, Any]) -> None:
        if data.get("error") is None:
            data.pop("error", None)
        try:
            message: Any = self._protocol.structure_message({"id": None, **data, "jsonrpc": "2.0"})
        except JsonRpcException:
            # Whoever asked must not wait for ever.
            error = JsonRpcInvalidParams("its answer was malformed").to_response_error()
            message = types.ResponseErrorMessage(id=data.get("id"), error=error)
        self._protocol.handle_message(message)

    def _refuse(self, request: int | str | None, error: JsonRpcException) -> None:
        log.warning("Refused a message: %s", error.message)
        fault = {"code": error.code, "message": error.message}
        body = json.dumps({"jsonrpc": "2.0", "id": request, "error": fault}).encode()
        self._stdio.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
