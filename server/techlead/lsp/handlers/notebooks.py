"""Keeping track of open notebooks, and taking a request about a cell as one about its notebook."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from lsprotocol import types

from techlead.core.cells import is_notebook
from techlead.core.errors import InputError
from techlead.lsp.buffers import Buffer, Cell, edited_text
from techlead.lsp.cell_edits import in_cells
from techlead.lsp.handlers import code_actions, documents
from techlead.lsp.handlers.arguments import read_range
from techlead.lsp.notebook_editor import by_cell, moved
from techlead.lsp.session import Session
from techlead.lsp.uris import path_of


def did_open(session: Session, params: types.DidOpenNotebookDocumentParams) -> None:
    notebook = params.notebook_document
    try:
        path = path_of(notebook.uri)
    except InputError:
        return  # It is no file. The user is told so if they ask for a change to it.
    known = _opened(params.cell_text_documents)
    cells = [known[cell.document] for cell in notebook.cells]
    documents.put_buffer(session, Buffer.of_cells(notebook.uri, path, 1, cells))


def did_change(session: Session, params: types.DidChangeNotebookDocumentParams) -> None:
    buffer, change = session.buffers.get(params.notebook_document.uri), params.change.cells
    if buffer is None or change is None or not (change.structure or change.text_content):
        return  # Running a cell changes no code.
    order, known = [cell.uri for cell in buffer.cells], {cell.uri: cell for cell in buffer.cells}
    if change.structure:
        array = change.structure.array
        added = [cell.document for cell in array.cells or ()]
        order[array.start : array.start + array.delete_count] = added
        known |= _opened(change.structure.did_open or ())
    for typed in change.text_content or ():
        if cell := known.get(typed.document.uri):
            text = edited_text(cell.text, typed.changes, session.editor.capabilities.codec)
            known[cell.uri] = replace(cell, text=text, version=typed.document.version)
    # The notebook's own version need not rise with its cells' texts.
    cells = [known[uri] for uri in order]
    documents.put_buffer(
        session, Buffer.of_cells(buffer.uri, buffer.path, buffer.version + 1, cells)
    )


def did_save(session: Session, params: types.DidSaveNotebookDocumentParams) -> None:
    saved = types.TextDocumentIdentifier(params.notebook_document.uri)
    documents.did_save(session, types.DidSaveTextDocumentParams(saved))


def did_close(session: Session, params: types.DidCloseNotebookDocumentParams) -> None:
    closed = types.TextDocumentIdentifier(params.notebook_document.uri)
    documents.did_close(session, types.DidCloseTextDocumentParams(closed))


def actions(
    session: Session, params: types.CodeActionParams
) -> list[types.CodeAction | types.Command]:
    """The code actions of a file, or of a cell. A cell's commands are about its notebook."""
    if (place := session.buffers.place_of_cell(params.text_document.uri)) is None:
        return code_actions.code_actions(session, params)
    notebook, first = place
    params.text_document.uri, params.range = notebook.uri, moved(params.range, first)
    for diagnostic in params.context.diagnostics:
        diagnostic.range = moved(diagnostic.range, first)
    offers = code_actions.code_actions(session, params)
    for offer in offers:
        if isinstance(offer, types.CodeAction) and offer.edit:
            offer.edit = in_cells(offer.edit, session.buffers, session.editor.capabilities.codec)
        if isinstance(offer, types.CodeAction) and offer.diagnostics:
            cells = by_cell(notebook, list(offer.diagnostics))
            offer.diagnostics = [diagnostic for _, own in cells for diagnostic in own]
    return offers


def diagnostics(
    session: Session, params: types.DocumentDiagnosticParams
) -> types.RelatedFullDocumentDiagnosticReport:
    """The diagnostics of a file, or of a cell."""
    uri = params.text_document.uri
    if (place := session.buffers.place_of_cell(uri)) is None:
        return documents.diagnostics(session, params)
    cells = by_cell(place[0], list(session.diagnostics.shown(place[0].uri).values()))
    own = next((found for cell, found in cells if cell.uri == uri), [])
    return types.RelatedFullDocumentDiagnosticReport(own)


def taking_cells(command: Callable[..., object]) -> Callable[..., object]:
    """`command`, whose `uri` may also be a cell's, with lines that count from that cell's top."""

    def run(session: Session, *given: object) -> object:
        if (
            len(given) == 1
            and isinstance(own := given[0], dict)
            and isinstance(own.get("uri"), str)
        ):
            return command(session, _about_the_notebook(session, own["uri"], dict(own)))
        return command(session, *given)

    return run


def _about_the_notebook(session: Session, uri: str, arguments: dict[str, Any]) -> dict[str, Any]:
    place = session.buffers.place_of_cell(uri)
    if place or session.buffers.notebook(uri):
        arguments.pop("inline", None)  # VS Code can show no explanation under a cell's line.
    if place is None:
        is_json = arguments.get("range") and not session.buffers.notebook(uri)
        if is_json and is_notebook(path := path_of(uri)):
            raise InputError(
                f"{path.name} is not open as a notebook: open it as one, "
                f"or name `{path.name}::function` on the command line."
            )
        return arguments
    notebook, first = place

    def shifted(holder: Any) -> Any:
        if not isinstance(holder, dict) or holder.get("range") is None:
            return holder
        where = moved(read_range(holder["range"]), first)
        ends = {"start": where.start, "end": where.end}
        plain = {end: {"line": at.line, "character": at.character} for end, at in ends.items()}
        return holder | {"range": plain}

    if isinstance(arguments.get("diagnostics"), list):
        arguments["diagnostics"] = list(map(shifted, arguments["diagnostics"]))
    if isinstance(arguments.get("line"), int):
        arguments["line"] += first
    return {**shifted(arguments), "uri": notebook.uri}


def _opened(items: Iterable[types.TextDocumentItem]) -> dict[str, Cell]:
    return {item.uri: Cell(item.uri, item.version, item.text) for item in items}
