"""The start of a session, `initialized` and `shutdown`."""

from collections.abc import Mapping
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from techlead.lsp.capabilities import resolve_capabilities
from techlead.lsp.session import Session


def start_session(
    server: LanguageServer, params: types.InitializeParams, flags: Mapping[str, Any]
) -> Session:
    session = Session(server, flags)
    session.editor.capabilities = resolve_capabilities(params, server.workspace.position_encoding)
    session.diagnostics.editor_shows_ruff = session.editor.capabilities.shows_ruff
    if isinstance(params.initialization_options, dict):
        session.settings.from_editor = params.initialization_options.get("settings") or None
    return session


def initialized(session: Session, _params: types.InitializedParams) -> None:
    session.spawn(session.settings.reload())


def shutdown(session: Session, _params: None) -> None:
    session.stop()
