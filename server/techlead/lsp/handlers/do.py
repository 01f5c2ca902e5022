"""`techlead.do` and `techlead.stopListening`: typed and spoken commands."""

from techlead.core.command import DoRequest
from techlead.core.extras import MissingExtraError
from techlead.core.results import CommandResult
from techlead.lsp.flow import start_query
from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.handlers.command_steps import carry_out
from techlead.lsp.installing import offer_to_install
from techlead.lsp.places import place_of
from techlead.lsp.runs import Run
from techlead.lsp.session import Session
from techlead.lsp.uris import folder_of, path_of


def do(session: Session, *given: object) -> dict[str, str]:
    arguments = Arguments(given, "uri", "range", "text", "audio", "listen")
    uri = arguments.required("uri", str)
    path = path_of(uri)
    document = session.buffers.documents(uri).get(path)
    place = place_of(arguments.range("range"), document) if arguments.has("range") else None
    request = DoRequest(
        folder_of(path),
        arguments.optional("text", ""),
        path_of(arguments.required("audio", str)) if arguments.has("audio") else None,
        arguments.optional("listen", False),
        None if path.is_dir() else (path, place),
    )
    run = Run("Listen" if request.listen else "Do", uri, document)

    def report(result: CommandResult) -> None:
        if result.command is not None:
            session.spawn(carry_out(session, result, uri))
        elif isinstance(result.error, MissingExtraError):
            session.spawn(offer_to_install(session, result.error.extra))
        else:
            session.editor.show_failure(result)

    start_query(
        session,
        run,
        CommandResult,
        lambda engine, host: engine.understand(request, run.stop_recording, host),
        report,
    )
    return {"run": run.id}


def stop_listening(session: Session, *given: object) -> dict[str, str]:
    """End a run's recording. If the run has ended, that is no error: silence may have ended it."""
    run_id = Arguments(given, "run").required("run", str)
    if run := session.runs.find(run_id):
        run.stop_recording.set()
    return {"run": run_id}
