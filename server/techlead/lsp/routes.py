"""What the server announces, and which of `lsp.handlers` answers it.

Handlers are given by name, so that `initialize` can be answered before they are imported.
"""

from lsprotocol import types

FEATURES = {
    types.INITIALIZED: "lifecycle:initialized",
    types.SHUTDOWN: "lifecycle:shutdown",
    types.TEXT_DOCUMENT_DID_OPEN: "documents:did_open",
    types.TEXT_DOCUMENT_DID_CHANGE: "documents:did_change",
    types.TEXT_DOCUMENT_DID_SAVE: "documents:did_save",
    types.TEXT_DOCUMENT_DID_CLOSE: "documents:did_close",
    types.NOTEBOOK_DOCUMENT_DID_OPEN: "notebooks:did_open",
    types.NOTEBOOK_DOCUMENT_DID_CHANGE: "notebooks:did_change",
    types.NOTEBOOK_DOCUMENT_DID_SAVE: "notebooks:did_save",
    types.NOTEBOOK_DOCUMENT_DID_CLOSE: "notebooks:did_close",
    types.TEXT_DOCUMENT_CODE_ACTION: "notebooks:actions",
    types.TEXT_DOCUMENT_DIAGNOSTIC: "notebooks:diagnostics",
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: "configuration:did_change_configuration",
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL: "cancel:cancel_progress",
}
COMMANDS = {
    "techlead.edit": "edit:edit",
    "techlead.fixFailure": "fix:fix_failure",
    "techlead.refine": "refine:refine",
    "techlead.chooseIdea": "refine:choose_idea",
    "techlead.check": "check:check",
    "techlead.keepTest": "check:keep_test",
    "techlead.ask": "ask:ask",
    "techlead.applySnippet": "ask:apply_snippet",
    "techlead.conversations": "ask:conversations",
    "techlead.models": "models:models",
    "techlead.tasks": "tasks:tasks",
    "techlead.do": "do:do",
    "techlead.stopListening": "do:stop_listening",
    "techlead.review": "review:review",
    "techlead.explainFinding": "review:explain",
    "techlead.ignoreFinding": "review:ignore",
    "techlead.cancel": "cancel:cancel",
    "techlead.showDiff": "show_diff:show_diff",
    "techlead.accept": "accept:accept",
    "techlead.trust": "trust:trust",
    "techlead.revise": "revise:revise",
    "techlead.discard": "discard:discard",
    "techlead.undo": "undo:undo",
    "techlead.restore": "restore:restore",
}
OPTIONS = {
    types.TEXT_DOCUMENT_CODE_ACTION: types.CodeActionOptions(
        code_action_kinds=[
            types.CodeActionKind.QuickFix,
            types.CodeActionKind.RefactorRewrite,
            types.CodeActionKind.Source,
        ]
    )
}
NOTEBOOK_SYNC = types.NotebookDocumentSyncOptions(
    [
        types.NotebookDocumentFilterWithNotebook(
            types.NotebookDocumentFilterPattern(pattern="**/*.ipynb", scheme="file"),
            [types.NotebookCellLanguage("python")],
        )
    ],
    save=True,
)
