"""`techlead.discard`: forget a run and its change."""

from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.session import Session


def discard(session: Session, *given: object) -> dict[str, str]:
    run_id = Arguments(given, "run").required("run", str)
    # A run that is already forgotten is what the user asked for.
    if run := session.runs.find(run_id):
        session.forget(run)
    return {"run": run_id}
