"""What each line of Python source is, even in code that does not parse.

`tokenize` stops at the first error and knows only its own interpreter's syntax, while a broken
file, a model's reply and a project on a newer Python are all ordinary input here.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

from techlead.core.document import split_lines, with_line_feeds
from techlead.syntax.tokenizer import STRING, parts_at

_STRING_OR_COMMENT = re.compile(rf"\#[^\n]* | {STRING}", re.VERBOSE | re.DOTALL)
# No expression can go on with one of these, so they end the reach of a bracket left open.
_ONLY_STARTS_A_STATEMENT = re.compile(
    r"\s*(?:async\s+def|def|class|return|raise|(?:lazy\s+)?import|while|try|with|elif|except|pass)\b"
)
_NOT_A_LINE_FEED = re.compile(r"[^\n]")


class Kind(Enum):
    BLANK = auto()
    COMMENT = auto()
    START = auto()
    """The first line of a statement."""
    CONTINUATION = auto()
    """A line that goes on from an open bracket or a backslash."""
    IN_STRING = auto()
    """A line that begins inside a string, so its leading space is data."""


@dataclass(frozen=True)
class Line:
    kind: Kind
    text: str
    """The line without its line end."""
    code: str
    """`text` without its comment, and with each character of a string replaced by a quote."""
    comment: str

    @property
    def indent(self) -> str:
        """The leading space that counts: Python starts again after a form feed."""
        lead = self.text[: len(self.text) - len(self.text.lstrip(" \t\f"))]
        return lead.rpartition("\f")[2]

    @property
    def without_comment(self) -> str:
        return self.text[: len(self.code)]


def scan(text: str) -> list[Line]:
    """One `Line` for each of `split_lines(text)`."""
    text = with_line_feeds(text)
    codes, in_string = _without_strings_and_comments(text)
    lines = []
    depth, joined = 0, False
    for index, (raw, code) in enumerate(zip(split_lines(text), codes, strict=False)):
        if index in in_string:
            kind = Kind.IN_STRING
        elif joined or (depth and not _ONLY_STARTS_A_STATEMENT.match(code)):
            kind = Kind.CONTINUATION
        elif code.strip():
            kind, depth = Kind.START, 0
        else:
            kind = Kind.COMMENT if raw.strip() else Kind.BLANK
        depth = max(0, depth + sum(map(code.count, "([{")) - sum(map(code.count, ")]}")))
        joined = code.endswith("\\")
        raw = raw.removesuffix("\n")
        lines.append(Line(kind, raw, code, raw[len(code) :]))
    return lines


def _without_strings_and_comments(text: str) -> tuple[list[str], set[int]]:
    """The code of each line, and the numbers of the lines that begin inside a string."""
    kept: list[str] = []
    in_string: set[int] = set()
    number = counted = position = 0
    while match := _STRING_OR_COMMENT.search(text, position):
        token, start = match[0], match.start()
        kept.append(text[position:start])
        position = match.end()
        if token.startswith("#"):
            continue
        if "{" in token and (parts := parts_at(text, start)):
            token, position = text[start : parts.end], parts.end
        if "\n" not in token:
            kept.append('"' * len(token))
            continue
        number += text.count("\n", counted, start)
        counted = start
        in_string.update(range(number + 1, number + 1 + token.count("\n")))
        kept.append(_NOT_A_LINE_FEED.sub('"', token))
    return "".join([*kept, text[position:]]).split("\n"), in_string
