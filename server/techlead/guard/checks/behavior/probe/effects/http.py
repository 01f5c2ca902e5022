"""HTTP clients whose requests are recorded in one form, and answered without a network."""

from __future__ import annotations

import contextlib
import io
import json
from typing import Any
from urllib.parse import parse_qsl, unquote

from ..values import render
from .log import CALL, COMMAND, EFFECTS
from .surroundings import document

_OF_THE_CLIENT = ("accept-encoding", "connection", "content-length", "host", "user-agent")
_HEADERS = {"Content-Type": "application/json"}


def _exchange(
    method: str, url: str, headers: Any, body: Any, timeout: Any, errors: tuple[Any, Any]
) -> tuple[int, bytes]:
    """Record a request, and give its status and body, or raise one of the client's `errors`."""
    address, _, query = url.partition("?")
    with contextlib.suppress(ValueError, TypeError):
        body = json.loads(body)
    details = {
        "query": sorted(parse_qsl(query, keep_blank_values=True), key=lambda field: field[0]),
        "headers": {
            name.lower(): value
            for name, value in sorted(headers.items())
            if name.lower() not in _OF_THE_CLIENT and value != "*/*"
        },
        "body": body,
    }
    details = {name: value for name, value in details.items() if value}
    question = render(EFFECTS.call(method, unquote(address), **details))
    event = EFFECTS.call(f"http.{method.lower()}", unquote(address), timeout=timeout, **details)
    fails = EFFECTS.fails(question, EFFECTS.repeats(question))
    EFFECTS.note(CALL if method == "GET" and not fails else COMMAND, event)
    status = EFFECTS.pick(f"status {question}", (200,) * 8 + (201, 400, 404, 429))
    if fails:
        status = EFFECTS.pick(f"failure {question}", (500, 503, *errors))
    if not isinstance(status, int):
        raise EFFECTS.inject(status, "the request")
    if status != 200:
        EFFECTS.tell(f"the server answers {status}")
    return status, json.dumps(document(question), default=str).encode()


def replace_requests(module: Any) -> None:
    def send(_self: Any, request: Any, timeout: Any = None, verify: Any = True, **_: Any) -> Any:
        headers = {**request.headers, **({} if verify else {"verify": False})}
        errors = (module.ConnectionError, module.ReadTimeout)
        status, body = _exchange(
            request.method, request.url, headers, request.body, timeout, errors
        )
        response = module.Response()
        response.status_code, response.raw = status, io.BytesIO(body)
        response.url, response.request = request.url, request
        response.headers.update(_HEADERS)
        return response

    module.HTTPAdapter.send = send


def replace_httpx(module: Any) -> None:
    def handle(_self: Any, request: Any) -> Any:
        timeout = request.extensions.get("timeout", {}).get("read")
        errors = (module.ConnectError, module.ReadTimeout)
        status, body = _exchange(
            request.method, str(request.url), request.headers, request.read(), timeout, errors
        )
        return module.Response(status, headers=_HEADERS, stream=module.ByteStream(body))

    async def handle_later(self: Any, request: Any) -> Any:
        return handle(self, request)

    module.HTTPTransport.handle_request = handle
    module.AsyncHTTPTransport.handle_async_request = handle_later


def replace_urllib(module: Any) -> None:
    def do_open(_self: Any, _connection: Any, request: Any, **_: Any) -> Any:
        timeout = request.timeout if isinstance(request.timeout, (int, float)) else None
        headers, errors = dict(request.header_items()), (module.URLError, TimeoutError)
        status, body = _exchange(
            request.get_method(), request.full_url, headers, request.data, timeout, errors
        )
        fields = module.email.message_from_string("Content-Type: application/json")
        response = module.addinfourl(io.BytesIO(body), fields, request.full_url, status)
        response.msg = ""
        return response

    module.AbstractHTTPHandler.do_open = do_open
