"""`techlead.trust`: make the grant that a run's checks need, if the user agrees, and recheck."""

from techlead.core.errors import InputError
from techlead.lsp.flow import start_granting
from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.session import Session


def trust(session: Session, *given: object) -> dict[str, str]:
    run = session.runs.get(Arguments(given, "run").required("run", str))
    if run.activity is not None:
        raise InputError("That run has not finished: wait for it, or cancel it.")
    if run.result is None or run.result.grant is None:
        raise InputError("That run's checks ask for no grant: use `techlead trust` in a terminal.")
    start_granting(session, run, run.result)
    return {"run": run.id}
