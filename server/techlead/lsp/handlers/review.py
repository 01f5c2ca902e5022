"""Reviewing code, on request or on save, and explaining or ignoring a finding."""

from functools import partial

from lsprotocol import types

from techlead.core.document import Span
from techlead.core.errors import InputError, TechLeadError
from techlead.core.results import ExplanationResult, ReviewResult
from techlead.core.review import ReviewFinding, ReviewRequest
from techlead.lsp.flow import start_query
from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.places import place_of
from techlead.lsp.runs import Run
from techlead.lsp.session import Session
from techlead.lsp.settings_faults import unsaved_settings
from techlead.lsp.text_edits import text_edits
from techlead.lsp.uris import folder_of, path_of

_UNREVIEWED_NAMED = 3


def review(session: Session, *given: object) -> dict[str, str]:
    arguments = Arguments(given, "uri", "range", "since", "bugs")
    uri = arguments.required("uri", str)
    path, since = path_of(uri), arguments.optional("since", "") or None
    document = session.buffers.documents(uri).get(path)
    place = place_of(arguments.range("range"), document) if arguments.has("range") else None
    folder = folder_of(path)
    bugs = arguments.optional("bugs", False)
    request = ReviewRequest(folder, () if since else ((path, place),), since, bugs=bugs)
    subject = f"changes since {since}" if since else path.name
    run = Run(f"{'Find bugs' if bugs else 'Review'}: {subject}", uri, document)
    report = partial(report_review, session, run)
    start_query(
        session, run, ReviewResult, lambda engine, host: engine.review(request, host), report
    )
    return {"run": run.id}


def review_saved(session: Session, uri: str) -> None:
    """Review a file that was saved. It shows no summary, since the diagnostics say it all."""
    path = path_of(uri)
    run = Run(f"Review on save: {path.name}", uri, None)
    for earlier in session.runs:
        if (earlier.title, earlier.uri) == (run.title, uri):
            earlier.cancel()

    def report(result: ReviewResult) -> None:
        if result.status == "error" or result.unreviewed:
            session.editor.log(_summary(session, run, result))
        if result.status == "error" and result.reason != session.last_save_error:
            report_review(session, run, result)
        session.last_save_error = result.reason if result.status == "error" else None

    request = ReviewRequest(path.parent, ((path, None),))
    start_query(
        session, run, ReviewResult, lambda engine, host: engine.review(request, host), report
    )


def explain(session: Session, *given: object) -> dict[str, str]:
    arguments = Arguments(given, "uri", "line", "rule", "inline")
    uri, finding = finding_at(session, arguments)
    is_inline = arguments.optional("inline", False)
    run = Run(f"Explain: {finding.rule}", uri, None)

    def report(result: ExplanationResult) -> None:
        if result.status == "ok" and is_inline:
            told = {"title": run.title, "markdown": result.markdown}
            place = {"run": run.id, "uri": uri, "line": finding.end[0]}
            session.editor.notify("techlead/explanation", place | told)
        elif result.status == "ok":
            session.spawn(session.previews.show(f"{run.id}-explained", ".md", result.markdown))
        else:
            session.editor.show_failure(result)

    start_query(
        session,
        run,
        ExplanationResult,
        lambda engine, host: engine.explain_finding(finding, host),
        report,
    )
    return {"run": run.id}


def ignore(session: Session, *given: object) -> dict[str, None]:
    uri, finding = finding_at(session, Arguments(given, "uri", "line", "rule"))
    if (buffer := session.buffers.get(uri)) is None:
        raise InputError("That file is not open: open it first.")

    async def add_the_comment() -> None:
        editor = session.editor
        try:
            text = (await session.settings.engine()).waive(
                buffer.document, finding.start[0], finding.rule
            )
            edits = text_edits(buffer.text, buffer.mark + text, editor.capabilities.codec)
            target = types.OptionalVersionedTextDocumentIdentifier(uri, buffer.version)
            edit = (
                types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(target, edits)])
                if editor.capabilities.versioned_edits
                else types.WorkspaceEdit(changes={uri: edits})
            )
            await editor.apply(f"Tech Lead: Ignore {finding.rule}", edit)
        except TechLeadError as error:
            editor.show(str(error), types.MessageType.Error)

    session.spawn(add_the_comment())
    return {"run": None}


def finding_at(session: Session, arguments: Arguments) -> tuple[str, ReviewFinding]:
    uri, line = arguments.required("uri", str), arguments.required("line", int)
    for mark in session.diagnostics.shown(uri, Span(line, line + 1)):
        if mark.rule == arguments.required("rule", str) and (finding := mark.finding_now):
            return uri, finding
    raise InputError("That line has no such finding now: review the file again.")


def report_review(session: Session, run: Run, result: ReviewResult) -> None:
    kinds = types.MessageType
    unsaved = unsaved_settings(session, run.uri)
    is_partial = result.unreviewed or unsaved
    message = f"{unsaved} {_summary(session, run, result)}".lstrip()
    if result.error:
        session.editor.show_failure(result, message)
    else:
        session.editor.show(message, kinds.Warning if is_partial else kinds.Info)
    for suspect in result.unproven:
        session.editor.log(f"Suspected at {suspect.path}:{suspect.line}: {suspect.message}")
    for file in result.unreviewed[_UNREVIEWED_NAMED:]:
        session.editor.log(f"Not reviewed in full: {file.path}: {file.reason}")


def _summary(session: Session, run: Run, result: ReviewResult) -> str:
    left = result.unreviewed[:_UNREVIEWED_NAMED]
    named = (f"{session.editor.name_of(file.path)}: {file.reason}" for file in left)
    more = ["The log names the others."] if len(result.unreviewed) > len(left) else []
    more += ["The log lists the suspicions."] if result.unproven else []
    return " ".join((f"{run.title}. {result.reason}", *named, *more))
