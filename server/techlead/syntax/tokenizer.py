"""Python's tokens as 3.12 and later read them: a field of an f-string may hold any expression.

It reads text whose lines end in line feeds, and accepts anything. Judging is left to the parser.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

STRING = r"""
      \"\"\"(?:[^"\\]|\\.|"(?!""))*+\"\"\"
    | '''(?:[^'\\]|\\.|'(?!''))*+'''
    | "(?:[^"\\\n]|\\.)*+"?
    | '(?:[^'\\\n]|\\.)*+'?
"""
"""A verbose pattern for a string without its prefix, which takes no notice of fields."""
OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")

_SPACE = re.compile(r"(?:[ \t\f\n]|\\\n|\#[^\n]*)*+")
_TOKEN = re.compile(
    rf"""(?:[ \t\f]|\\\n|\#[^\n]*)*+
    (?P<token> (?i:[bft]r?|r[bft]?|u)?(?P<string>{STRING})
             | [\w\x80-\U0010ffff]+ | [=!<>:]= | \*\* | . )
    """,
    re.VERBOSE | re.DOTALL,
)
_PREFIX_OF_FIELDS = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_MARK = re.compile(r"""\\N\{[^{}\n]*\}|\\[^{}]|[{}"'\n]""")
_RAW_MARK = re.compile(r"""\\[^{}]|[{}"'\n]""")
_CONVERSION = re.compile(r"!([rsa])")
_DEEPEST = 50
_LONGEST_FIELD = 10_000
"""A brace that is left open must not have the rest of the file read again for it."""


class Token(NamedTuple):
    text: str
    start: int
    end: int

    @property
    def is_string(self) -> bool:
        return self.text[-1] in "\"'"


@dataclass(frozen=True)
class Field:
    """A replacement field, from its opening brace to its closing one."""

    start: int
    end: int
    expression: tuple[Token, ...]
    expression_end: int
    """After any space that follows it."""
    label_end: int | None
    """Where the text that `{x = }` prints before the value ends."""
    conversion: str
    spec: "Parts | None"


@dataclass(frozen=True)
class Parts:
    """The literal text and the fields of an f-string, a t-string or a format spec."""

    start: int
    end: int
    items: tuple[Token | Field, ...]


class _MalformedError(Exception):
    pass


def tokens_in(text: str, position: int = 0, nesting: int = 0) -> Iterator[Token]:
    """The tokens from `position` on. A line feed is one only outside brackets."""
    depth = 0
    while match := _TOKEN.match(text, position):
        start, position = match.span("token")
        if "{" in (match["string"] or ""):
            read = _read if nesting else parts_at
            if parts := read(text, match.start("string"), nesting):
                position = parts.end
        token = text[start:position]
        depth += (token in OPENING) - (token in CLOSING)
        if token != "\n" or depth <= 0:
            yield Token(token, start, position)


def parts_at(text: str, quote: int, nesting: int = 0) -> Parts | None:
    """The f-string or t-string whose first quote is at `quote`, unless it is broken."""
    try:
        return _read(text, quote, nesting)
    except _MalformedError:
        return None


def _read(text: str, quote: int, nesting: int) -> Parts | None:
    if not (prefix := _PREFIX_OF_FIELDS.search(text, max(quote - 2, 0), quote)):
        return None
    closer = text[quote] * (3 if text.startswith(text[quote] * 3, quote) else 1)
    reader = _Reader(text, closer, _RAW_MARK if "r" in prefix[0].lower() else _MARK)
    items, end = reader.items(quote + len(closer), nesting, in_spec=False)
    return Parts(prefix.start(), end + len(closer), items)


@dataclass(frozen=True)
class _Reader:
    text: str
    closer: str
    marks: re.Pattern[str]

    def items(
        self, start: int, nesting: int, *, in_spec: bool
    ) -> tuple[tuple[Token | Field, ...], int]:
        """The items, and where the quote or brace that ends them is."""
        text, position = self.text, start
        items: list[Token | Field] = []
        while nesting < _DEEPEST and (match := self.marks.search(text, position)):
            mark, (at, position) = match[0], match.span()
            is_closer = text.startswith(self.closer, at)
            if mark in ("{", "}") and not in_spec and text.startswith(mark, position):
                position += 1
            elif mark == "{" or (mark == "}" if in_spec else is_closer):
                if at > start:
                    items.append(Token(text[start:at], start, at))
                if mark != "{":
                    return tuple(items), at
                items.append(field := self._field(at, nesting + 1))
                start = position = field.end
            elif is_closer or mark == "}" or (mark == "\n" and len(self.closer) == 1):
                break
        raise _MalformedError

    def _field(self, start: int, nesting: int) -> Field:
        text = self.text
        expression, expression_end = self._expression(start + 1, nesting)
        position, label_end, spec = expression_end, None, None
        if text[position] == "=":
            label_end = position = self._after_space(position + 1)
        if conversion := _CONVERSION.match(text, position):
            position = self._after_space(conversion.end())
        if text.startswith(":", position):
            items, end = self.items(position + 1, nesting, in_spec=True)
            spec, position = Parts(position, end, items), end
        if not text.startswith("}", position):
            raise _MalformedError
        letter = conversion[1] if conversion else ""
        return Field(start, position + 1, expression, expression_end, label_end, letter, spec)

    def _expression(self, start: int, nesting: int) -> tuple[tuple[Token, ...], int]:
        found: list[Token] = []
        depth = 0
        for token in tokens_in(self.text, start, nesting):
            if found and not depth and token.text in ("}", "!", "=", ":", ":="):
                return tuple(found), token.start
            depth += (token.text in OPENING) - (token.text in CLOSING)
            is_unclosed = token.is_string and token.text.count(token.text[-1]) < 2
            if depth < 0 or is_unclosed or token.start - start > _LONGEST_FIELD:
                break
            if token.text != "\n":
                found.append(token)
        raise _MalformedError

    def _after_space(self, position: int) -> int:
        space = _SPACE.match(self.text, position)
        return space.end() if space else position
