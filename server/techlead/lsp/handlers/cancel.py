"""Cancelling a run, by `techlead.cancel` or from its progress bar."""

from lsprotocol import types

from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.progress import run_id_in
from techlead.lsp.session import Session


def cancel(session: Session, *given: object) -> dict[str, str]:
    run = session.runs.get(Arguments(given, "run").required("run", str))
    run.cancel()
    return {"run": run.id}


def cancel_progress(session: Session, params: types.WorkDoneProgressCancelParams) -> None:
    if run := session.runs.find(run_id_in(params.token)):
        run.cancel()
