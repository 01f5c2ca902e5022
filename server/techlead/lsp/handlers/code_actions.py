"""The code actions. Editors ask for them at every cursor move, so this reads two lines at most."""

import re
import textwrap
from collections.abc import Iterator

from lsprotocol import types

from techlead.core.actions import ACTIONS, REFINE
from techlead.core.directives import directive_in
from techlead.core.document import Span
from techlead.core.tests_naming import is_test_file
from techlead.lsp.diagnostics import proposal_of
from techlead.lsp.runs import Run
from techlead.lsp.session import Session

_QUICK_FIX = types.CodeActionKind.QuickFix.value
_REWRITE = types.CodeActionKind.RefactorRewrite.value
_SOURCE = types.CodeActionKind.Source.value
_SPENDS_COMMENT = f"{_QUICK_FIX}.techlead.comment"
"""Choosing it takes out the comment that gave it, which would otherwise stand in a change's way."""
_TO_DO = re.compile(r"#\s*(?:TODO|FIXME)\b(?:\([^)]*\))?+\W*(\w.*)")
_TASK_COMMANDS = (
    ("List tasks", "list"),
    ("Run tasks", "run"),
    ("Show the tasks' results", "export"),
    ("Accept the tasks' changes", "accept"),
)
_ONE_TASK_VERBS = ("show", "accept", "reject", "retry", "undo")
_MOST_ROWS = 3
Offer = tuple[str, types.Command, list[types.Diagnostic]]
"""A code action: its kind, its command, and the diagnostics that it is for."""


def code_actions(
    session: Session, params: types.CodeActionParams
) -> list[types.CodeAction | types.Command]:
    buffer = session.buffers.get(params.text_document.uri)
    if buffer is None or not buffer.is_python:
        return []
    # The one chance that LSP gives to see what other servers are showing.
    if any(
        (diagnostic.source or "").lower() == "ruff" for diagnostic in params.context.diagnostics
    ):
        session.diagnostics.editor_shows_ruff = True
    only = [str(getattr(kind, "value", kind)) for kind in params.context.only or [""]]
    literals = session.editor.capabilities.action_literals
    return [
        types.CodeAction(
            command.title,
            kind,
            diagnostics or None,
            edit=_without_comment(session, params) if kind == _SPENDS_COMMENT else None,
            command=command,
        )
        if literals
        else command
        for kind, command, diagnostics in _offers(session, params)
        if any(not wanted or f"{kind}.".startswith(f"{wanted}.") for wanted in only)
    ]


def _offers(session: Session, params: types.CodeActionParams) -> Iterator[Offer]:
    uri, in_context = params.text_document.uri, params.context.diagnostics
    is_rich = session.editor.capabilities.proposals
    waiting = [] if is_rich else _waiting(session, uri)
    yield from _for_a_directive(session, uri, params.range.start)
    yield from (offer for run in waiting for offer in _for_a_waiting_change(run))
    yield from _for_findings(session, uri, params.range)
    yield from _for_a_failure(session, uri, params.range.start.line)
    # A critique of a proposed change says nothing about the code as it stands.
    to_fix = [diagnostic for diagnostic in in_context if proposal_of(diagnostic.data) is None]
    selection = {"uri": uri, "range": params.range}
    for action in ACTIONS.values():
        # Standard LSP has no way to ask for a line of text.
        if action.needs_instruction and not is_rich:
            continue
        target = {**selection, "action": action.name}
        if action.name == "fix":
            yield _QUICK_FIX, _command(action.title, "edit", **target, diagnostics=to_fix), to_fix
        else:
            yield f"{_REWRITE}.techlead.{action.name}", _command(action.title, "edit", **target), []
    yield f"{_REWRITE}.techlead.refine", _command(REFINE.title, "refine", **selection), []
    yield from _for_tasks(session, uri, params.range)
    if not is_rich:
        for title, verb in _TASK_COMMANDS:
            yield f"{_SOURCE}.techlead.tasks", _command(title, "tasks", uri=uri, do=verb), []
        yield f"{_SOURCE}.techlead.explain", _command("Explain", "ask", **selection), []
        yield f"{_SOURCE}.techlead.listen", _command("Listen", "do", **selection, listen=True), []
        yield f"{_SOURCE}.techlead.review", _command("Review", "review", uri=uri), []
        yield f"{_SOURCE}.techlead.bugs", _command("Find bugs", "review", uri=uri, bugs=True), []
        yield f"{_SOURCE}.techlead.check", _command("Check my changes", "check", uri=uri), []
        if session.accepted:
            title = f"Undo ({session.accepted[-1][0].title})"
            yield f"{_SOURCE}.techlead.undo", _command(title, "undo"), []
    # The way to be rid of a proposal's diagnostics after its question was dismissed.
    for run in dict.fromkeys(proposal_of(diagnostic.data) for diagnostic in in_context):
        if run is not None and all(other.id != run for other in waiting):
            yield _QUICK_FIX, _command("Discard the proposed change", "discard", run=run), []


def _waiting(session: Session, uri: str) -> list[Run]:
    """The runs on `uri` whose change waits for a decision, newest first.

    They are offered here since not every editor can show a question, and any can dismiss one.
    """
    runs = [run for run in session.runs if run.uri == uri and run.activity is None]
    return [run for run in reversed(runs) if run.offer]


def _for_a_waiting_change(run: Run) -> Iterator[Offer]:
    is_refused = run.result is not None and run.result.status == "refused"
    yield _QUICK_FIX, _command(f"Show diff ({run.title})", "showDiff", run=run.id), []
    if not is_refused:
        yield _QUICK_FIX, _command(f"Apply ({run.title})", "accept", run=run.id), []
    yield _QUICK_FIX, _command(f"Discard ({run.title})", "discard", run=run.id), []
    if refinement := run.result and run.result.refinement:
        for side in refinement.other_sides:
            title = f"Pick: {refinement.split} {side.in_short}"
            yield _QUICK_FIX, _command(title, "chooseIdea", run=run.id, idea=side.best), []
    rows = run.result.diff.rows[:_MOST_ROWS] if run.result and not is_refused else ()
    for number, row in enumerate(rows, 1):
        kind, told = f"{_SOURCE}.techlead.row", textwrap.shorten(row.text, 80, placeholder=" ...")
        if run.is_revisable:
            yield kind, _command(f"Wrong: {told}", "revise", run=run.id, wrongRow=number), []
        if row.test:
            yield kind, _command(f"Keep as a test: {told}", "keepTest", run=run.id, row=number), []
    if is_refused:
        title = f"Apply although refused ({run.title})"
        yield f"{_SOURCE}.techlead.force", _command(title, "accept", run=run.id, force=True), []


def _line_at(session: Session, uri: str, at: types.Position) -> tuple[str, bool]:
    """The line's text, and whether it is about code: False for a comment that stands apart."""
    buffer = session.buffers.get(uri)
    line, below = [*(buffer.document.lines[at.line : at.line + 2] if buffer else ()), "", ""][:2]
    return line, not line.startswith("#") or bool(below.strip())


def _for_a_failure(session: Session, uri: str, line: int) -> Iterator[Offer]:
    if (buffer := session.buffers.get(uri)) and is_test_file(buffer.path):
        title = "Fix what makes this test fail"
        yield _QUICK_FIX, _command(title, "fixFailure", uri=uri, line=line), []


def _for_a_directive(session: Session, uri: str, at: types.Position) -> Iterator[Offer]:
    line, is_about_code = _line_at(session, uri, at)
    if (directive := directive_in(line)) is None:
        return
    text, here = directive.text, {"range": types.Range(at, at)}
    title = f"{directive.verb.capitalize()}: {text}"
    match directive.verb:
        case "do" | "refine":
            name = "edit" if directive.verb == "do" else "refine"
            command = _command(title, name, uri=uri, instruction=text, **here)
        case "ask":
            about = here if is_about_code else {}
            command = _command(title, "ask", uri=uri, question=text, **about)
        case "revise":
            for run in reversed([run for run in session.runs if run.is_revisable]):
                if run.uri == uri and run.activity is None and not run.applied:
                    title = f"Revise ({run.title}): {text}"
                    command = _command(title, "revise", run=run.id, instruction=text)
                    yield _SPENDS_COMMENT, command, []
            return
        case "task":
            for verb in _ONE_TASK_VERBS if re.fullmatch(r"[0-9]{1,9}", text) else ():
                title = f"{verb.capitalize()} task {text}"
                command = _command(title, "tasks", uri=uri, do=verb, task=int(text))
                yield _QUICK_FIX if verb == "show" else _SPENDS_COMMENT, command, []
            return
        case _:
            command = _command(title, "tasks", uri=uri, do="new", text=text)
    yield _QUICK_FIX, command, []


def _without_comment(session: Session, params: types.CodeActionParams) -> types.WorkspaceEdit:
    uri, number = params.text_document.uri, params.range.start.line
    buffer = session.buffers.get(uri)
    line, _ = _line_at(session, uri, params.range.start)
    directive = directive_in(line)
    assert buffer is not None and directive is not None
    start, end = types.Position(number, 0), types.Position(number + 1, 0)
    if code := line[: directive.column].rstrip():
        mark, width = buffer.mark if number == 0 else "", session.editor.capabilities.codec.width
        start = types.Position(number, width(mark + code))
        end = types.Position(number, width(mark + line.rstrip("\r\n")))
    return types.WorkspaceEdit(changes={uri: [types.TextEdit(types.Range(start, end), "")]})


def _for_tasks(session: Session, uri: str, where: types.Range) -> Iterator[Offer]:
    buffer = session.buffers.get(uri)
    line, is_about_code = _line_at(session, uri, where.start)
    to_do = _TO_DO.search(line[:1000])
    if buffer and (to_do or where.start != where.end):
        title = (
            to_do[1].strip()
            if to_do
            else f"Improve the code at {buffer.path.name}:{where.start.line + 1}"
        )
        about = {"range": where} if is_about_code or where.start != where.end else {}
        command = _command("Create task", "tasks", uri=uri, do="add", text=title[:500], **about)
        yield _QUICK_FIX if to_do else f"{_REWRITE}.techlead.task", command, []


def _for_findings(session: Session, uri: str, where: types.Range) -> Iterator[Offer]:
    lines = Span(where.start.line, where.end.line + 1)
    for mark, diagnostic in session.diagnostics.shown(uri, lines).items():
        if mark.finding is None:
            continue
        cursor = types.Range(diagnostic.range.start, diagnostic.range.start)
        fix = {"uri": uri, "range": cursor, "action": "fix", "diagnostics": [diagnostic]}
        finding = {"uri": uri, "line": mark.line, "rule": mark.rule}
        offers = [(f"Fix with Tech Lead ({mark.rule})", "edit", {**fix, "rule": mark.rule})]
        if mark.finding.proof:
            offers.append(("Show the reproduction", "explainFinding", finding))
            offers.append(("Keep the reproduction as a test", "keepTest", finding))
        elif mark.finding.is_from_bug_search:
            offers = [(offers[0][0], "edit", fix)]
        else:
            offers.append((f"Explain {mark.rule}", "explainFinding", finding))
            offers.append((f"Ignore {mark.rule} on this line", "ignoreFinding", finding))
        for title, name, argument in offers:
            yield (
                _QUICK_FIX,
                types.Command(title, f"techlead.{name}", arguments=[argument]),
                [diagnostic],
            )


def _command(title: str, name: str, **argument: object) -> types.Command:
    return types.Command(f"Tech Lead: {title}", f"techlead.{name}", arguments=[argument])
