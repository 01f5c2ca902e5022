from functools import partial

from lsprotocol import types

from techlead.core.document import Span
from techlead.core.errors import InputError, TechLeadError
from techlead.core.outcome import Outcome
from techlead.core.review import Remark, ReviewRequest
from techlead.lsp.flow import start_query
from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.places import place_of
from techlead.lsp.runs import Run
from techlead.lsp.session import Session
from techlead.lsp.text_edits import text_edits
from techlead.lsp.uris import folder_of, path_of

_UNREVIEWED_NAMED = 3


def review(session: Session, *given: object) -> dict[str, str]:
    arguments = Arguments(given, "uri", "range", "since")
    uri = arguments.required("uri", str)
    path, since = path_of(uri), arguments.optional("since", "") or None
    document = session.buffers.documents(uri).get(path)
    place = place_of(arguments.range("range"), document) if arguments.has("range") else None
    folder = folder_of(path)
    request = ReviewRequest(folder, () if since else ((path, place),), since)
    run = Run(f"Review: changes since {since}" if since else f"Review: {path.name}", uri, document)
    start_review(session, run, request)
    return {"run": run.id}


def start_review(session: Session, run: Run, request: ReviewRequest) -> None:
    start_query(
        session,
        run,
        lambda engine, host: engine.review(request, host),
        partial(_report, session, run),
    )


def review_saved(session: Session, uri: str) -> None:
    """Quietly: the diagnostics say what there is to say."""
    path = path_of(uri)
    run = Run(f"Review on save: {path.name}", uri, None)
    for earlier in session.runs:
        if (earlier.title, earlier.uri) == (run.title, uri):
            earlier.cancel()

    def report(outcome: Outcome) -> None:
        if outcome.status == "error" or outcome.unreviewed:
            session.editor.log(_summary(session, run, outcome))
        if outcome.status == "error" and outcome.reason != session.last_save_error:
            _report(session, run, outcome)
        session.last_save_error = outcome.reason if outcome.status == "error" else None

    request = ReviewRequest(path.parent, ((path, None),))
    start_query(session, run, lambda engine, host: engine.review(request, host), report)


def explain(session: Session, *given: object) -> dict[str, str]:
    uri, remark = _remark(session, given)
    run = Run(f"Explain: {remark.rule}", uri, None)

    def report(outcome: Outcome) -> None:
        if outcome.status == "ok":
            session.spawn(session.previews.show(f"{run.id}-explained", ".md", outcome.reply))
        else:
            session.editor.show(outcome.reason, types.MessageType.Error)

    start_query(session, run, lambda engine, host: engine.explain_remark(remark, host), report)
    return {"run": run.id}


def ignore(session: Session, *given: object) -> dict[str, None]:
    uri, remark = _remark(session, given)
    if (buffer := session.buffers.get(uri)) is None:
        raise InputError("That file is not open: open it first.")

    async def add_the_comment() -> None:
        editor = session.editor
        try:
            text = (await session.settings.engine()).waive(
                buffer.document, remark.start[0], remark.rule
            )
            edits = text_edits(buffer.text, buffer.mark + text, editor.capabilities.codec)
            target = types.OptionalVersionedTextDocumentIdentifier(uri, buffer.version)
            edit = (
                types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(target, edits)])
                if editor.capabilities.versioned_edits
                else types.WorkspaceEdit(changes={uri: edits})
            )
            await editor.apply(f"Tech Lead: Ignore {remark.rule}", edit)
        except TechLeadError as error:
            editor.show(str(error), types.MessageType.Error)

    session.spawn(add_the_comment())
    return {"run": None}


def _remark(session: Session, given: tuple[object, ...]) -> tuple[str, Remark]:
    arguments = Arguments(given, "uri", "line", "rule")
    uri, line = arguments.required("uri", str), arguments.required("line", int)
    for mark in session.diagnostics.shown(uri, Span(line, line + 1)):
        if mark.rule == arguments.required("rule", str) and (remark := mark.remark_now):
            return uri, remark
    raise InputError("That line has no such finding now: review the file again.")


def _report(session: Session, run: Run, outcome: Outcome) -> None:
    kinds = types.MessageType
    kind = kinds.Error if outcome.error else kinds.Warning if outcome.unreviewed else kinds.Info
    session.editor.show(_summary(session, run, outcome), kind)
    for each in outcome.unreviewed[_UNREVIEWED_NAMED:]:
        session.editor.log(f"Not reviewed in full: {each.path}: {each.reason}")


def _summary(session: Session, run: Run, outcome: Outcome) -> str:
    left = outcome.unreviewed[:_UNREVIEWED_NAMED]
    named = (f"{session.editor.name_of(each.path)}: {each.reason}" for each in left)
    more = ["The log names the others."] * (len(outcome.unreviewed) > len(left))
    return " ".join((f"{run.title}. {outcome.reason}", *named, *more))
