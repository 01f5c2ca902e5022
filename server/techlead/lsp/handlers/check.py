"""`techlead.check` and `techlead.keepTest`: check the user's changes, and keep a test."""

from techlead.core.errors import InputError
from techlead.core.request import CheckRequest
from techlead.lsp.flow import start_keeping_test, start_run
from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.handlers.review import finding_at
from techlead.lsp.runs import Run
from techlead.lsp.session import Session
from techlead.lsp.uris import folder_of, path_of


def check(session: Session, *given: object) -> dict[str, str]:
    arguments = Arguments(given, "uri", "against", "sameBehavior", "judge", "intent")
    uri = arguments.required("uri", str)
    path = path_of(uri)
    request = CheckRequest(
        folder_of(path),
        against=arguments.optional("against", "") or None,
        same_behavior=arguments.optional("sameBehavior", False),
        judge=arguments.optional("judge", False),
        intent=arguments.optional("intent", ""),
    )
    # An earlier check was of earlier text, and its findings would stand beside the new ones.
    for earlier in session.runs:
        if earlier.result is not None and earlier.result.in_place:
            session.forget(earlier)
    run = Run("Check my changes", uri, session.buffers.documents(uri).get(path))
    start_run(session, run, lambda engine, host: engine.check(request, host))
    return {"run": run.id}


def keep_test(session: Session, *given: object) -> dict[str, str]:
    arguments = Arguments(given, "run", "row", "uri", "line", "rule")
    if arguments.has("uri"):
        uri, bug = finding_at(session, arguments)
        kept = Run(
            "Keep the reproduction as a test", uri, session.buffers.documents(uri).get(bug.path)
        )
        start_run(session, kept, lambda engine, host: engine.keep_reproduction(bug, host))
        return {"run": kept.id}
    run = session.runs.get(arguments.required("run", str))
    if arguments.has("row") and (shown := run.result):
        row = shown.row(arguments.required("row", int))
        kept = Run(
            f"{run.title}, with a test" if run.offer else "Keep the row as a test",
            run.uri,
            run.source,
        )
        start_run(session, kept, lambda engine, host: engine.keep_row(shown, row, host))
        return {"run": kept.id}
    if not run.has_test:
        raise InputError("That run has no counterexample that can be written as a test.")
    return {"run": start_keeping_test(session, run).id}
