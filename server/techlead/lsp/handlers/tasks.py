"""`techlead.tasks`: run a command on the task list."""

from dataclasses import replace
from functools import partial

from lsprotocol import types

from techlead.core.errors import InputError, suggestion
from techlead.core.results import TasksResult
from techlead.core.tasks import VERBS, TaskRequest
from techlead.lsp.flow import start_query
from techlead.lsp.handlers.arguments import Arguments
from techlead.lsp.places import place_of
from techlead.lsp.runs import Run
from techlead.lsp.session import Session
from techlead.lsp.uris import folder_of, path_of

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
    request = TaskRequest(folder, verb, objective, task, text, first, until, steps, position, about)
    run = Run(f"Tasks: {verb}", uri, None)
    report = partial(report_tasks, session, run, request)
    start_query(
        session,
        run,
        TasksResult,
        lambda engine, host: engine.tasks(request, host),
        report,
        is_quiet=verb == "list",
    )
    return {"run": run.id}


def report_tasks(session: Session, run: Run, request: TaskRequest, result: TasksResult) -> None:
    if result.change and not result.change.applied:
        session.editor.show_failure(result.change, result.reason)
        return
    if result.change:
        result = replace(result, status="ok", reason="")  # The editor shows the change itself.
    editor = session.editor
    if result.board is not None and editor.capabilities.proposals:
        files = [
            {
                "name": editor.name_of(change.before.path),
                "before": change.before.text,
                "after": change.after,
            }
            for change in result.shown_changes
        ]
        text = result.text if request.verb in ("show", "export") else ""
        more = {
            "run": run.id,
            "uri": run.uri,
            "do": request.verb,
            "reason": result.reason,
            "text": text,
            "files": files,
        }
        editor.notify("techlead/tasks", result.board.as_object() | more)
    elif result.board is not None and request.verb in _TO_READ:
        suffix = ".md" if request.verb in ("show", "export") else ".txt"
        session.spawn(session.previews.show(f"tasks-{run.id}", suffix, result.text))
    # A rich client says this itself, beside a button that takes it back.
    is_said = editor.capabilities.proposals and request.verb in ("reject", "retry")
    if result.status == "error":
        editor.show_failure(result)
    elif result.reason and request.verb not in _TO_READ and not is_said:
        kind = types.MessageType.Warning if result.status == "refused" else types.MessageType.Info
        editor.show(result.reason, kind)
