"""`techlead.edit`: run an action on a selection."""

from dataclasses import replace
from typing import Any

from techlead.core.actions import ACTIONS, Action
from techlead.core.document import Span
from techlead.core.errors import InputError, suggestion
from techlead.core.request import Cursor, EditRequest, KnownProblem
from techlead.lsp.diagnostics import PROPOSED
from techlead.lsp.flow import start_run
from techlead.lsp.handlers.arguments import Arguments, read_range
from techlead.lsp.places import definition_at, place_of
from techlead.lsp.runs import Run
from techlead.lsp.session import Session
from techlead.lsp.uris import path_of


def edit(session: Session, *given: object) -> dict[str, str]:
    arguments = Arguments(
        given, "uri", "range", "action", "instruction", "diagnostics", "rule", "agent"
    )
    name = arguments.optional("action", "edit")
    if (action := ACTIONS.get(name)) is None:
        raise InputError(f"Unknown action `{name}`: {suggestion(name, ACTIONS)}")
    run, request = prepare(session, arguments, action)
    request = replace(request, defer_warnings=True)
    agent = arguments.optional("agent", False)
    start_run(session, run, lambda engine, host: engine.edit(request, host, agent=agent))
    return {"run": run.id}


def prepare(session: Session, arguments: Arguments, action: Action) -> tuple[Run, EditRequest]:
    uri = arguments.required("uri", str)
    path = path_of(uri)
    instruction = arguments.optional("instruction", "").strip()
    if action.needs_instruction and not instruction:
        raise InputError("There is no instruction: say what to change.")
    document = session.buffers.documents(uri).get(path)
    place = place_of(arguments.range("range"), document)
    diagnostics: list[Any] = arguments.optional("diagnostics", [])
    problems = tuple(problem for entry in diagnostics if (problem := _problem(entry)))
    rules = (arguments.required("rule", str),) if arguments.has("rule") else ()
    request = EditRequest(path, place, action, instruction, problems, rules_to_mend=rules)

    line = place.line if isinstance(place, Cursor) else place.start
    for mark in session.diagnostics.shown(uri, Span(line, line + 1)):
        if mark.rule in rules and mark.finding and (proof := mark.finding.proof):
            request = replace(request, rules_to_mend=(), bug=(proof.problem, proof.test))
    subject = definition_at(document, line) if document else None
    return Run(f"{action.title}: {subject or path.name}", uri, document), request


def _problem(diagnostic: object) -> KnownProblem | None:
    match diagnostic:
        # Known by its words, since not every client sends a diagnostic's `data` back.
        case {"message": str(message)} if message.startswith(PROPOSED):
            return None
        case {"range": where, "message": str(message) | {"value": str(message)}}:
            return KnownProblem(read_range(where).start.line, message)
    raise InputError("A diagnostic is wrong: give each a `range` and a `message`.")
