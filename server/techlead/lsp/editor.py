"""What the server says to the editor, and asks of it."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from techlead.core.errors import ApiKeyError, InputError
from techlead.core.results import Result
from techlead.lsp.capabilities import Capabilities
from techlead.lsp.uris import path_of

OUR_BUG = "Tech Lead met a bug of its own: its log has the details, so please report them."
_LINK = re.compile(r"\]\((?=(?:https?|command|file):)", re.IGNORECASE)


def as_text(message: str) -> str:
    """`message` with its Markdown links disabled.

    VS Code turns them into buttons, and a model may have written them.
    """
    return _LINK.sub("] (", message)


def needs_key(result: Result) -> bool:
    return isinstance(result.error, ApiKeyError)


class Editor:
    def __init__(self, server: LanguageServer) -> None:
        self.server = server
        self.capabilities = Capabilities()

    def show(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.server.window_show_message(types.ShowMessageParams(kind, as_text(message)))

    def show_failure(self, result: Result, message: str = "") -> None:
        """Say why a run failed: with `message`, or else its reason."""
        if self.capabilities.mends_keys and needs_key(result):
            self.notify("techlead/keyError", {"message": message or result.reason})
        else:
            self.show(message or result.reason, types.MessageType.Error)

    def log(self, message: str) -> None:
        self.server.window_log_message(types.LogMessageParams(types.MessageType.Info, message))

    def notify(self, method: str, params: dict[str, object]) -> None:
        self.server.protocol.notify(method, params)

    def publish(self, uri: str, version: int | None, found: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(uri=uri, diagnostics=found, version=version)
        self.server.text_document_publish_diagnostics(params)

    def ask_to_pull_diagnostics(self) -> None:
        self.server.workspace_diagnostic_refresh(None)

    async def ask(
        self, message: str, kind: types.MessageType, choices: Sequence[str], otherwise: str = ""
    ) -> str | None:
        """The user's choice, if they make one. An editor that cannot ask says `otherwise`."""
        items = [types.MessageActionItem(choice) for choice in choices]
        # Our own client shows a question in a dialog, where it is text already, and exact.
        shown = message if self.capabilities.proposals else as_text(message)
        try:
            chosen = await self.server.window_show_message_request_async(
                types.ShowMessageRequestParams(kind, shown, items)
            )
        except JsonRpcException:
            self.show(otherwise or message, kind)
            return None
        return chosen.title if chosen and chosen.title in choices else None

    async def open(self, uri: str, at: types.Position | None = None) -> bool:
        """Open a file in the editor, and return whether that worked."""
        params = types.ShowDocumentParams(
            uri, take_focus=True, selection=types.Range(at, at) if at else None
        )
        try:
            result = await self.server.window_show_document_async(params)
        except JsonRpcException:
            return False
        return bool(result and result.success)

    async def apply(self, label: str, edit: types.WorkspaceEdit) -> None:
        """Have the editor make `edit`, or raise an InputError."""
        params = types.ApplyWorkspaceEditParams(edit, label)
        try:
            result = await self.server.workspace_apply_edit_async(params)
        except JsonRpcException as error:
            why: str | None = error.message
        else:
            if result and result.applied:
                return
            why = result.failure_reason if result else None
        raise InputError(
            f"The editor did not apply the change{f' ({why})' if why else ''}: "
            "check that the file can be edited, and try again."
        )

    def name_of(self, path: Path) -> str:
        """`path` from the nearest workspace folder that holds it; for a lone file, its name."""
        workspace = self.server.workspace
        names = []
        for uri in [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri]:
            with contextlib.suppress(InputError, ValueError):
                names.append(path.relative_to(path_of(uri or "")).as_posix())
        return min(names, key=len, default=path.name)
