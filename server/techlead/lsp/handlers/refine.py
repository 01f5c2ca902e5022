"""`techlead.refine` and `techlead.chooseIdea`: refine a selection, and pick another idea."""

from techlead.core.actions import REFINE
from techlead.core.errors import InputError
from techlead.lsp.flow import start_choosing, start_run
from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.handlers.edit import prepare
from techlead.lsp.session import Session


def refine(session: Session, *given: object) -> dict[str, str]:
    arguments = Arguments(given, "uri", "range", "instruction", "diagnostics", "ideas", "fast")
    ideas = arguments.required("ideas", int) if arguments.has("ideas") else None
    fast = arguments.optional("fast", False)
    run, request = prepare(session, arguments, REFINE)
    start_run(session, run, lambda engine, host: engine.refine(request, host, ideas, fast))
    return {"run": run.id}


def choose_idea(session: Session, *given: object) -> dict[str, str]:
    arguments = Arguments(given, "run", "idea", "apply")
    run = session.runs.get(arguments.required("run", str))
    label, apply = arguments.required("idea", str), arguments.optional("apply", False)
    if run.activity is not None or run.applied:
        raise InputError("That run is under way, or applied already: there is nothing to choose.")
    refinement = run.result and run.result.refinement
    if not refinement or not any(i.label == label and i.changes for i in refinement.ideas):
        raise InputError(f"That run has no idea `{label}` with a change: choose one that it lists.")
    start_choosing(session, run, label, apply)
    return {"run": run.id}
