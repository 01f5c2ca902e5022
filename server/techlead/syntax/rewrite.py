"""Turning new text into a change that keeps every byte it can."""

from collections import Counter

from techlead.core.changes import FileChange, find_hunks
from techlead.core.document import Document, Span, split_lines, with_line_feeds


def plain_lines(document: Document) -> list[str]:
    """The document's lines, each ending in a line feed: the form in which code is worked on."""
    return [line.rstrip("\r\n") + "\n" for line in document.lines]


def rewrite(document: Document, text: str, old_span: Span, new_span: Span) -> FileChange:
    """A change to `text` that keeps the line ends, and the final newline or its absence."""
    old, new = document.lines, split_lines(with_line_feeds(text))
    endings = Counter(line[len(line.rstrip("\r\n")) :] for line in old)
    del endings[""]
    newline = endings.most_common(1)[0][0] if endings else "\n"
    lines: list[str] = []
    position = 0
    for hunk in find_hunks(plain_lines(document), new):
        lines += old[position : hunk.old.start]
        lines += [line.removesuffix("\n") + newline for line in new[hunk.new.start : hunk.new.stop]]
        position = hunk.old.stop
    lines += old[position:]
    if old and not old[-1].endswith(("\r", "\n")) and lines:
        lines = [line if line.endswith(("\r", "\n")) else line + newline for line in lines]
        lines[-1] = lines[-1].rstrip("\r\n")
    return FileChange(document, "".join(lines), old_span, new_span)


def stretch(span: Span, old: str, new: str) -> Span:
    """Where `span` of the text `old` is in `new`, with any lines that were added inside it."""
    start, stop = span.start, span.stop
    for hunk in find_hunks(split_lines(old), split_lines(new)):
        growth = len(hunk.new) - len(hunk.old)
        if hunk.old.stop <= span.start:
            start += growth
        if hunk.old.start < span.stop or hunk.old.stop <= span.start:
            stop += growth
    return Span(start, max(start, stop))
