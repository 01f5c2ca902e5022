"""Putting a snippet from an answer into a file, through the guard."""

import asyncio
from dataclasses import replace

from techlead.agents.edit.examine import examine
from techlead.agents.edit.job import prepare_job
from techlead.agents.proposal import propose_changes
from techlead.context import RunContext
from techlead.core.changes import FileChange
from techlead.core.document import Document, Span
from techlead.core.errors import InputError
from techlead.core.proposal import Proposal
from techlead.core.request import Cursor, EditRequest
from techlead.guard.intent import settle_intent
from techlead.llm.messages import Reply
from techlead.prompts import render
from techlead.syntax.errors import SpliceError
from techlead.syntax.fences import fence
from techlead.syntax.imports import add_import, parse_imports
from techlead.syntax.indentation import dedent, indent, indent_unit
from techlead.syntax.outline import outline, walk
from techlead.syntax.rewrite import plain_lines, rewrite
from techlead.syntax.splice.definitions import namesake
from techlead.syntax.splice.placement import trim_blank_lines, without


async def place_snippet(request: EditRequest, code: str, context: RunContext) -> Proposal:
    """Propose `code` in place of the selection or of its namesake, or else at the cursor."""
    if not code.strip():
        raise InputError("The snippet is empty: choose one that holds code.")
    document, code = context.snapshot.read(request.path), dedent(code.rstrip() + "\n")
    request = replace(request, instruction=render("apply_snippet"))
    if isinstance(cursor := request.place, Cursor):
        file = outline(document.text)
        namesakes = (
            namesake(file, statement) for statement in outline(code).statements if statement.name
        )
        if (existing := next(filter(None, namesakes), None)) is None:
            change = _inserted(document, code, cursor.line)
            intent = settle_intent(request.action, [request.instruction])
            return await propose_changes([change], intent, context)
        request = replace(request, place=existing)
    job = await asyncio.to_thread(prepare_job, request, context)
    return job.proposal(await examine(job, Reply(fence(code), cut_off=False)))


def _inserted(document: Document, code: str, line: int) -> FileChange:
    file, snippet = outline(document.text), outline(code)
    imports = [statement for statement in snippet.statements if statement.is_import]
    body = trim_blank_lines(without(snippet, Span(0, len(snippet.lines)), imports))
    defines = any(statement.name for statement in snippet.statements)
    around = [
        statement
        for statement in (file.statements if defines else walk(file.statements))
        if line in statement.span
    ]
    lines, margin = plain_lines(document), ""
    position = min(line, len(lines))
    if around and not defines and around[-1].children:
        # On a line that opens a block, or between its statements: inside that block.
        position, margin = max(position, around[-1].head.stop), around[-1].children[0].indent
    elif around:
        position, margin = around[-1].span.stop, around[-1].indent
    gap = "\n\n" if defines and position and lines[position - 1].strip() else ""
    lines.insert(
        position, gap + (indent(body, margin, indent_unit(file.statements)) if body.strip() else "")
    )
    text = "".join(lines)
    try:
        for imported in parse_imports([statement.source for statement in imports]):
            text = add_import(text, imported)
    except SpliceError as error:
        raise InputError(f"{error} Copy the snippet instead.") from error
    return rewrite(document, text, Span(0, len(document.lines)), Span(0, text.count("\n")))
