"""Cutting a file into passages: Python by definition, and prose by heading.

`workspace.outline` knows far more about each statement, and so reads under 2 MB a second: too
slow for a whole tree. Like it, this needs no valid syntax.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from techlead.core.document import Span, with_line_feeds
from techlead.workspace.snapshot import PYTHON_SUFFIXES

SUFFIXES = (*PYTHON_SUFFIXES, ".md", ".rst", ".txt")
_MOST_LINES = 60
_MOST_CHARACTERS = 2400
"""Five passages of this size fit a window of 4,096 tokens."""

# Strings and comments are matched only to be passed over.
_LANDMARK = re.compile(
    r"""
      \n(?P<indent>[ \t]*+)(?: (?:async[ \t]+)?(?P<kind>def|class)[ \t]+(?P<name>\w+)
                             | (?P<decorator>@)(?=\w) )
    | \n(?P<top>)(?=[^\s\#)\]}])
    | \#[^\n]*+
    | \"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\"
    | '''(?:[^'\\]++|\\.|'(?!''))*+'''
    | "(?:[^"\\\n]++|\\.)*+"?
    | '(?:[^'\\\n]++|\\.)*+'?
    """,
    re.VERBOSE | re.DOTALL,
)
_HASH_HEADING = re.compile(r"#{1,6}[ \t]+(\S.*)")
_RULE = re.compile(r"([=~^*+#-])\1{2,}\s*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")


@dataclass(frozen=True)
class Chunk:
    span: Span
    name: str
    text: str

    def described(self, file: str) -> str:
        """The text under its file and name, which often say more about its purpose."""
        return f"{file} {self.name}\n{self.text}"

    def key(self, file: str) -> int:
        """Hash the chunk. The hash survives a move within the file, so that its vector is kept."""
        return digest(self.described(file))


def digest(text: str) -> int:
    hashed = hashlib.blake2b(text.encode(errors="replace"), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)


def chunks_of(file: str, text: str) -> list[Chunk]:
    text = with_line_feeds(text)
    lines = text.split("\n")
    suffix = PurePath(file).suffix.lower()
    is_python = suffix in PYTHON_SUFFIXES
    found = _definitions(text, lines) if is_python else _headings(lines, suffix == ".md")
    starts = {0: "", **dict(found)}
    stops = [*list(starts)[1:], len(lines)]
    return [
        Chunk(span, name, "\n".join(lines[span.start : span.stop])[:_MOST_CHARACTERS] + "\n")
        for (start, name), stop in zip(starts.items(), stops, strict=True)
        for span in _pieces(lines, start, stop)
    ]


def _definitions(text: str, lines: list[str]) -> Iterator[tuple[int, str]]:
    """The line where each stretch begins, and its name. A function keeps those inside it."""
    text = "\n" + text
    around: list[tuple[int, str, str]] = []
    decorated_from: int | None = None
    line = position = 0
    for match in _LANDMARK.finditer(text):
        if match.lastgroup is None or (match.lastgroup == "top" and not around):
            continue
        line += text.count("\n", position, match.start())
        position = match.start()
        if match["decorator"]:
            decorated_from = line if decorated_from is None else decorated_from
            continue
        start, decorated_from = line if decorated_from is None else decorated_from, None
        width = len((match["indent"] or "").expandtabs())
        while around and around[-1][0] >= width:
            around.pop()
        if around and around[-1][1] == "def":
            continue
        if match["name"]:
            around.append((width, match["kind"], match["name"]))
        while start and lines[start - 1].startswith(f"{match['indent'] or ''}#"):
            start -= 1
        yield start, ".".join(name for _, _, name in around)


def _headings(lines: list[str], is_markdown: bool) -> Iterator[tuple[int, str]]:
    fence = ""
    start, has_body, underline = 0, True, -1
    for number, line in enumerate(lines):
        title, first = "", number
        if is_markdown and (mark := _FENCE.match(line)):
            fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
        elif fence or not line.strip() or number == underline or _RULE.fullmatch(line):
            continue
        elif is_markdown and (heading := _HASH_HEADING.match(line)):
            title = heading[1].rstrip("# \t")
        elif _is_underlined(lines, number, is_markdown):
            title, underline = line.strip(), number + 1
            first -= number > 0 and lines[number - 1] == lines[underline]
        if title:
            # A heading with nothing under it goes with the next.
            start = first if has_body else start
            yield start, title[:200]
        has_body = not title


def _is_underlined(lines: list[str], number: int, is_markdown: bool) -> bool:
    below = lines[number + 1] if number + 1 < len(lines) else ""
    above = lines[number - 1] if number else ""
    if not _RULE.fullmatch(below) or (is_markdown and below[0] not in "=-"):
        return False
    return not above.strip() or above == below


def _pieces(lines: list[str], start: int, stop: int) -> Iterator[Span]:
    """Spans of bounded size with no blank line at either end, cut between paragraphs if it can."""
    while start < stop:
        if not lines[start].strip():
            start += 1
            continue
        end = min(stop, start + _MOST_LINES)
        size = sum(map(len, lines[start:end])) + end - start
        while size > _MOST_CHARACTERS and end > start + 1:
            end -= 1
            size -= len(lines[end]) + 1
        if end < stop:
            later = range(end, start + (end - start) // 3, -1)
            end = next((number for number in later if not lines[number].strip()), end)
        while not lines[end - 1].strip():
            end -= 1
        yield Span(start, end)
        start = end
