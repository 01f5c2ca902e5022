"""`techlead.showDiff`: show a run's change in a plain client."""

from techlead.core.errors import InputError
from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.question import show_change
from techlead.lsp.session import Session


def show_diff(session: Session, *given: object) -> dict[str, str]:
    run = session.runs.get(Arguments(given, "run").required("run", str))
    if run.result is None or not run.result.changes:
        raise InputError("That run has no change to show: wait for it, or ask for it again.")
    session.spawn(show_change(session, run, run.result))
    return {"run": run.id}
