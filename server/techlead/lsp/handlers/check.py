"""`techlead.check` and `techlead.keepTest`: check the user's changes, and keep a counterexample."""

from techlead.core.errors import InputError
from techlead.core.request import CheckRequest
from techlead.lsp.flow import start_keeping_test, start_run
from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.runs import Run
from techlead.lsp.session import Session
from techlead.lsp.uris import folder_of, path_of


def check(session: Session, *given: object) -> dict[str, str]:
    arguments = Arguments(given, "uri", "against", "sameBehavior", "judge")
    uri = arguments.required("uri", str)
    path = path_of(uri)
    request = CheckRequest(
        folder_of(path),
        against=arguments.optional("against", "") or None,
        same_behavior=arguments.optional("sameBehavior", False),
        judge=arguments.optional("judge", False),
    )
    # An earlier check was of earlier text, and its findings would stand beside the new ones.
    for earlier in session.runs:
        if earlier.result is not None and earlier.result.in_place:
            session.forget(earlier)
    run = Run("Check my changes", uri, session.buffers.documents(uri).get(path))
    start_run(session, run, lambda engine, host: engine.check(request, host))
    return {"run": run.id}


def keep_test(session: Session, *given: object) -> dict[str, str]:
    run = session.runs.get(Arguments(given, "run").required("run", str))
    if not run.has_test:
        raise InputError("That run has no counterexample that can be written as a test.")
    return {"run": start_keeping_test(session, run).id}
