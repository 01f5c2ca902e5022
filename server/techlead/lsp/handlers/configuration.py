"""`workspace/didChangeConfiguration`: take up the editor's settings."""

from lsprotocol import types

from techlead.lsp.session import Session


def did_change_configuration(session: Session, params: types.DidChangeConfigurationParams) -> None:
    ours = params.settings.get("techlead") if isinstance(params.settings, dict) else None
    # Many editors send an empty notification at the start, which says nothing about ours.
    if ours is not None:
        # Lua has one kind of empty table, and Neovim sends it as a list.
        session.settings.from_editor = {} if ours == [] else ours
    session.spawn(session.settings.reload())
