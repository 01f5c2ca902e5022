"""`initialize`, `initialized` and `shutdown`."""

from lsprotocol import types

from techlead.lsp.capabilities import resolve_capabilities
from techlead.lsp.session import Session


def initialize(session: Session, params: types.InitializeParams) -> None:
    encoding = session.editor.server.workspace.position_encoding
    session.editor.capabilities = resolve_capabilities(params, encoding)
    session.diagnostics.editor_shows_ruff = session.editor.capabilities.shows_ruff
    if isinstance(params.initialization_options, dict):
        session.settings.from_editor = params.initialization_options.get("settings") or None


def initialized(session: Session, _params: types.InitializedParams) -> None:
    session.spawn(session.settings.reload())


def shutdown(session: Session, _params: None) -> None:
    session.stop()
