"""Handing a message to its handler, and its failure back to the client."""

import logging
from collections.abc import Callable
from pkgutil import resolve_name

from pygls.exceptions import JsonRpcException, JsonRpcInternalError, JsonRpcInvalidParams

from techlead.core.errors import TechLeadError
from techlead.lsp import routes
from techlead.lsp.editor import OUR_BUG
from techlead.lsp.handlers.notebooks import taking_cells
from techlead.lsp.session import Session

log = logging.getLogger(__name__)


def _handler(name: str) -> Callable[..., object]:
    handler: Callable[..., object] = resolve_name(f"techlead.lsp.handlers.{name}")
    return handler


_HANDLERS = {method: _handler(name) for method, name in routes.FEATURES.items()} | {
    command: taking_cells(_handler(name)) for command, name in routes.COMMANDS.items()
}


def dispatch(session: Session, name: str, *arguments: object) -> object:
    """The answer to a method or command. Failures become errors that carry no traceback."""
    try:
        return _HANDLERS[name](session, *arguments)
    except TechLeadError as error:
        failure: JsonRpcException = JsonRpcInvalidParams(str(error))
    except Exception:
        log.exception("The handler of %s failed", name)
        failure = JsonRpcInternalError(OUR_BUG)
    raise failure
