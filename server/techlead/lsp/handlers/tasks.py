from typing import TYPE_CHECKING

from lsprotocol import types

from techlead.core.errors import InputError, suggestion
from techlead.core.host import Host
from techlead.core.outcome import Outcome
from techlead.core.tasks import VERBS, TaskRequest
from techlead.lsp.applying import apply_change
from techlead.lsp.flow import start_query
from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.places import place_of
from techlead.lsp.progress import EditorHost
from techlead.lsp.runs import Run
from techlead.lsp.session import Session
from techlead.lsp.uris import folder_of, path_of

if TYPE_CHECKING:
    from techlead.engine import Engine

_NUMBERS = ("objective", "task", "steps", "position")
_TEXTS = ("text", "first", "until")
_TO_READ = ("list", "show", "export", "map")


def tasks(session: Session, *given: object) -> dict[str, str]:
    arguments = Arguments(given, "uri", "do", "range", *_NUMBERS, *_TEXTS)
    uri, verb = arguments.required("uri", str), arguments.required("do", str)
    if verb not in VERBS:
        raise InputError(f"Tasks have no command `{verb}`: {suggestion(verb, VERBS)}")
    path = path_of(uri)
    document = session.buffers.documents(uri).get(path)
    objective, task, steps, position = (
        arguments.required(key, int) if arguments.has(key) else None for key in _NUMBERS
    )
    text, first, until = (arguments.optional(key, "") for key in _TEXTS)
    about = (path, place_of(arguments.range("range"), document)) if arguments.has("range") else None
    folder = folder_of(path)
    order = TaskRequest(folder, verb, objective, task, text, first, until, steps, position, about)
    run = Run(f"Tasks: {verb}", uri, None)
    start_tasks(session, run, order)
    return {"run": run.id}


def start_tasks(session: Session, run: Run, order: TaskRequest) -> None:
    uri = run.uri

    async def work(engine: "Engine", host: Host) -> Outcome:
        assert isinstance(host, EditorHost)
        # The loop runs for minutes, and each step must see the buffers as they are then.
        live = EditorHost(host.reporter, lambda: session.buffers.documents(uri))

        async def apply(outcome: Outcome) -> None:
            applying = Run(run.title, uri, None, id=run.id)
            # An edit that has been sent cannot be called back, so cancelling must not seem to.
            job, run.job = run.job, None
            try:
                result = await apply_change(session, applying, outcome, live.reporter, force=False)
            finally:
                run.job = job
            if not applying.applied:
                raise InputError(result.reason)

        outcome = await engine.tasks(order, live, apply)
        if outcome.changes and not outcome.in_place:
            await apply(outcome)
            return await engine.tasks(TaskRequest(order.folder, "list"), live, apply)
        return outcome

    start_query(
        session,
        run,
        work,
        lambda outcome: _report(session, run, order, outcome),
        is_quiet=order.verb == "list",
    )


def _report(session: Session, run: Run, order: TaskRequest, outcome: Outcome) -> None:
    editor = session.editor
    if outcome.board is not None and editor.capabilities.proposals:
        files = [
            {
                "name": editor.name_of(each.before.path),
                "before": each.before.text,
                "after": each.after,
            }
            for each in outcome.changes
        ]
        text = outcome.reply if order.verb in ("show", "export") else ""
        more = {
            "run": run.id,
            "uri": run.uri,
            "do": order.verb,
            "reason": outcome.reason,
            "text": text,
            "files": files,
        }
        editor.notify("techlead/tasks", outcome.board.as_object() | more)
    elif outcome.board is not None and order.verb in _TO_READ:
        suffix = ".md" if order.verb in ("show", "export") else ".txt"
        session.spawn(session.previews.show(f"tasks-{run.id}", suffix, outcome.reply))
    if outcome.status == "error":
        editor.show(outcome.reason, types.MessageType.Error)
    elif outcome.reason and order.verb not in _TO_READ:
        kind = types.MessageType.Warning if outcome.status == "refused" else types.MessageType.Info
        editor.show(outcome.reason, kind)
