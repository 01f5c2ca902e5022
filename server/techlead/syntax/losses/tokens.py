"""A statement's tokens and brackets, for any syntax that `outline` can read."""

import keyword
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from techlead.syntax.outline import Statement

Tokens = tuple[str, ...]
"""A string is one token: a double quote, and then its contents."""

HIDDEN_STRING = re.compile(r'(?:\b[rRbBfFuUtT]{1,2})?"(?:"|\n+(?="))*')
"""A string in `Line.code`."""
_TOKEN = re.compile(
    rf"{HIDDEN_STRING.pattern}|\d[\w.]*|\w+|\.\.\.|->|(?:\*\*|//|<<|>>|[-+*/%&|^<>=!:])=|\*\*|[^\s\\]"
)
_WORD_IN_STRING = re.compile(r"\\.|%[-.\d]*[a-z]|(\w+)")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


def tokens_of(statement: Statement) -> Tokens:
    source = statement.source
    return tuple(
        '"' + source[match.start() : match.end()].lstrip("rRbBfFuUtT").strip("\"'")
        if match[0].endswith('"')
        else match[0]
        for match in _TOKEN.finditer(statement.code)
    )


def is_name(token: str) -> bool:
    return token.isidentifier() and not keyword.iskeyword(token)


def terms_of(tokens: Sequence[str]) -> list[str]:
    """The names and numbers, and the words in strings, which survive a change of formatting."""
    terms = []
    for token in tokens:
        if token.startswith('"'):
            terms += [word for word in _WORD_IN_STRING.findall(token) if word] or [token]
        elif is_name(token) or token[0].isdigit():
            terms.append(token)
    return terms


def calls_in(tokens: Tokens) -> list[str]:
    """The last name of everything that is called."""
    pairs = pairwise(tokens)
    return [name for name, following in pairs if following == "(" and is_name(name)]


def split(tokens: Tokens, *separators: str) -> list[Tokens]:
    """The parts between the separators that are outside all brackets."""
    parts, start, depth, in_lambda = [], 0, 0, False
    for index, token in enumerate(tokens):
        depth += (token in _OPENING) - (token in _CLOSING)
        if depth == 0 and (token == "lambda" or in_lambda):
            in_lambda = token != ":"
        elif depth == 0 and token in separators:
            parts.append(tokens[start:index])
            start = index + 1
    return [*parts, tokens[start:]]


@dataclass(frozen=True)
class Brackets:
    opening: str
    follows: str | None
    """The token that is called or subscripted. None for a literal."""
    inside: Tokens

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms_of(self.inside))

    @cached_property
    def is_comprehension(self) -> bool:
        return "for" in split(self.inside, ",")[0]

    @cached_property
    def items(self) -> list[Tokens]:
        return [item for item in split(self.inside, ",") if item]


def brackets_in(tokens: Tokens) -> Iterator[Brackets]:
    """Every pair of brackets, in the order in which they close."""
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token in _OPENING:
            opened.append(index)
        elif token in _CLOSING and opened:
            start = opened.pop()
            before = tokens[start - 1] if start else ""
            follows = before if is_name(before) or before in _CLOSING else None
            yield Brackets(tokens[start], follows, tokens[start + 1 : index])


def shown(tokens: Tokens) -> str:
    """The tokens as code, for a message."""
    text = " ".join(f'{token}"' if token.startswith('"') else token for token in tokens)
    return re.sub(r" (?=[.,:=)\]}])|(?<=[.(\[{=@]) |(?<=\w) (?=[(\[])|(?<=^\*) ", "", text)
