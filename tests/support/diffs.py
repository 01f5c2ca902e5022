"""Changes written as diffs, for tests whose cases are data."""

from pathlib import Path

from techlead.core.changes import FileChange
from techlead.core.document import Document, Span


def change_from(diff: str, path: Path = Path("/project/app.py")) -> FileChange:
    """The change to a whole file, each of whose lines starts with `-`, `+` or a space."""
    lines = diff.splitlines()
    before, after = (
        "".join(f"{line[1:]}\n" for line in lines if not line.startswith(other)) for other in "+-"
    )
    spans = (Span(0, text.count("\n")) for text in (before, after))
    return FileChange(Document(path, before), after, *spans)
