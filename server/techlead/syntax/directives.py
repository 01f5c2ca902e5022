"""The code that a `# techlead do:` comment is about, and taking the comment out once it is done."""

from dataclasses import replace

from techlead.core.changes import FileChange
from techlead.core.directives import directive_in
from techlead.core.document import Document, Span
from techlead.core.request import Cursor, Place
from techlead.syntax.lexing import Kind
from techlead.syntax.outline import outline
from techlead.syntax.rewrite import plain_lines, rewrite
from techlead.syntax.target import Target


def gives(comment: str, instruction: str) -> bool:
    """Whether the comment is where `instruction`, or its first line, came from."""
    directive = directive_in(comment)
    return directive is not None and directive.text == instruction.strip().partition("\n")[0]


def directed_place(document: Document, place: Place, instruction: str) -> Place:
    """With the cursor on the comment that gives `instruction`: what is below it, or around it."""
    file = outline(document.text)
    if not isinstance(place, Cursor) or not 0 <= (line := place.line) < len(file.lines):
        return place
    if file.lines[line].kind is not Kind.COMMENT or not gives(
        file.lines[line].comment, instruction
    ):
        return place
    definitions = [each for _, each in file.definitions()]
    for each in (*definitions, *file.statements):
        if file.with_comments_above(each).start <= line < each.span.start:
            return Span(line, each.span.stop)
    depth = len(file.lines[line].indent)
    around = [
        each
        for each in definitions
        if each.span.start < line
        and len(each.indent) < depth
        and all(between.kind is not Kind.START for between in file.lines[each.span.stop : line])
    ]
    if around:
        return Span(around[-1].span.start, max(around[-1].span.stop, line + 1))
    return Span(line, line + 1)


def spent_comment(target: Target, instruction: str) -> str:
    """The comment in the selection that gives `instruction`, if there is one."""
    comments = (line.comment for line in target.file.lines[target.span.start : target.span.stop])
    comment = next((each for each in comments if gives(each, instruction)), "")
    directive = directive_in(comment)
    return comment[directive.column :].rstrip() if directive else ""


def without_comment(change: FileChange, spent: str) -> FileChange:
    """An answer that changes nothing else has not carried the comment out, so then it stays."""
    before = change.before
    old, _ = _without(before, change.old_span, spent)
    new, span = _without(replace(before, text=change.after), change.new_span, spent)
    if new == old:
        return replace(change, after=before.text, new_span=change.old_span)
    return rewrite(before, new, change.old_span, span)


def _without(document: Document, span: Span, spent: str) -> tuple[str, Span]:
    lines, texts = outline(document.text).lines, plain_lines(document)
    for number in range(span.start, span.stop):
        if lines[number].comment.rstrip().endswith(spent):
            rest = texts[number].rstrip().removesuffix(spent).rstrip()
            texts[number] = f"{rest}\n" if rest else ""
            return "".join(texts), Span(span.start, span.stop - (not rest))
    return "".join(texts), span
