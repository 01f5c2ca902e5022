"""What the client can do, worked out once."""

from dataclasses import dataclass

from lsprotocol import types

from techlead.lsp.positions import PositionCodec


@dataclass(frozen=True)
class Capabilities:
    codec: PositionCodec = PositionCodec.UTF16
    proposals: bool = False
    """Whether it shows `techlead/*` notifications, and asks for an instruction itself."""
    progress: bool = False
    action_literals: bool = False
    versioned_edits: bool = False
    creates_files: bool = False
    deletes_files: bool = False
    follows_freshness: bool = False
    """Whether it wants a proposal again when typing outdates it."""
    mends_keys: bool = False
    """Whether it can ask for an API key, and so wants `techlead/keyError`."""
    shows_documents: bool = False
    pulls: bool = False
    """Whether it is offered `textDocument/diagnostic`."""
    pulls_only: bool = False
    """Whether it can be told when to pull again, so that pushing would show everything twice."""
    shows_ruff: bool = False
    new_files_have_a_line: bool = False
    """Whether text inserted into a new file leaves an empty line after it, as in Neovim."""


def resolve_capabilities(params: types.InitializeParams, encoding: str | None) -> Capabilities:
    client, name = params.capabilities, params.client_info and params.client_info.name
    window = client.window or types.WindowClientCapabilities()
    edits = client.workspace.workspace_edit if client.workspace else None
    edits = edits or types.WorkspaceEditClientCapabilities()
    actions = client.text_document.code_action if client.text_document else None
    ours = client.experimental.get("techlead") if isinstance(client.experimental, dict) else None
    ours = ours if isinstance(ours, dict) else {}
    documents = client.text_document or types.TextDocumentClientCapabilities()
    pulling = client.workspace.diagnostics if client.workspace else None
    can_pull = documents.diagnostic is not None and ours.get("proposals") is not True
    pulls_only = can_pull and bool(pulling and pulling.refresh_support)
    return Capabilities(
        pulls=pulls_only or (can_pull and documents.publish_diagnostics is None),
        pulls_only=pulls_only,
        shows_ruff=ours.get("showsRuff") is True,
        new_files_have_a_line=name == "Neovim",
        codec=PositionCodec(encoding or "utf-16"),
        proposals=ours.get("proposals") is True,
        progress=bool(window.work_done_progress),
        action_literals=bool(actions and actions.code_action_literal_support),
        # Resource operations exist only inside `documentChanges`, so they imply it.
        versioned_edits=bool(edits.document_changes or edits.resource_operations),
        creates_files=types.ResourceOperationKind.Create in (edits.resource_operations or ()),
        deletes_files=types.ResourceOperationKind.Delete in (edits.resource_operations or ()),
        follows_freshness=ours.get("proposals") is True and ours.get("freshness") is True,
        mends_keys=ours.get("keyErrors") is True,
        # Helix 25.07 can, and does not say so.
        shows_documents=bool(window.show_document and window.show_document.support)
        or name == "helix",
    )
