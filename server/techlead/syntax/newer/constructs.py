"""Finding each construct that this interpreter cannot parse, and building its nodes.

To support another, write a function that is given the tokens and the index of one, and list it in
`_FINDERS` under the token that starts the construct.
"""

import ast
import keyword
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from techlead.syntax.newer.nodes import add_field, verbatim
from techlead.syntax.newer.pieces import Pieces, end_of, is_native, start_of
from techlead.syntax.newer.strings import joined_string, prefix_of
from techlead.syntax.tokenizer import CLOSING, OPENING, Token, tokens_in

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp)
_ENDS = ("\n", ";")
_LOOSER_THAN_A_STAR = (ast.BoolOp, ast.Compare, ast.IfExp, ast.Lambda)
"""In a list or a set, these need parentheses to be unpacked."""


@dataclass(frozen=True)
class Construct:
    """A range of text to hide from the parser, and how to put it back in the tree."""

    start: int
    end: int
    stand_in: str
    """The character that the parser is shown at both ends of the range, with spaces between."""
    kinds: tuple[type[ast.AST], ...]
    node_start: int
    """The node to restore is the outermost one of `kinds` that starts here."""
    restore: Callable[[Any], ast.AST | None]
    """The true node, given that one. None if the construct cannot stand where it does."""


def constructs_in(pieces: Pieces) -> Iterator[Construct]:
    """The outermost constructs, in order. A broken one is left for the parser to report."""
    tokens = [Token("\n", 0, 0), *tokens_in(pieces.text)]
    tokens += [Token("\n", len(pieces.text), len(pieces.text))] * 3
    hidden_up_to = 0
    for index, token in enumerate(tokens):
        find = _strings if token.is_string else _FINDERS.get(token.text)
        if find and token.start >= hidden_up_to:
            with suppress(SyntaxError):
                if construct := find(pieces, tokens, index):
                    hidden_up_to = construct.end
                    yield construct


def _strings(pieces: Pieces, tokens: list[Token], index: int) -> Construct | None:
    if tokens[index - 1].is_string:
        return None
    stop = next(stop for stop in range(index, len(tokens)) if not tokens[stop].is_string)
    strings = tokens[index:stop]
    has_fields = any({"f", "t"} & set(prefix_of(string)) for string in strings)
    if not has_fields or is_native(f"({pieces.source(strings)})"):
        return None
    return _replacing(pieces, strings, joined_string(pieces, strings))


def _generic(pieces: Pieces, tokens: list[Token], index: int) -> Construct | None:
    """`def first[T]` and `class Box[T]`."""
    if tokens[index + 2].text != "[":
        return None
    brackets = _bracketed(tokens, index + 2)
    if is_native(f"class C{pieces.source(brackets)}: pass"):
        return None
    parameters = _type_parameters(pieces, brackets)

    def restore(definition: ast.AST) -> ast.AST:
        add_field(definition, "type_params", parameters)
        return definition

    first = tokens[index - (tokens[index - 1].text == "async")]
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    return Construct(brackets[0].start, brackets[-1].end, " ", kinds, first.start, restore)


def _type_statement(pieces: Pieces, tokens: list[Token], index: int) -> Construct | None:
    if not _starts_a_statement(tokens, index) or not _is_name(name := tokens[index + 1]):
        return None
    brackets = _bracketed(tokens, index + 2) if tokens[index + 2].text == "[" else []
    equals = index + 2 + len(brackets)
    if tokens[equals].text != "=" or is_native(f"{pieces.source(tokens[index:equals])} = int"):
        return None
    value = _up_to(tokens, equals + 1, _ENDS)
    target = pieces.place(ast.Name(normalize("NFKC", name.text), ast.Store()), name.start, name.end)
    node = ast.Assign([target], pieces.expression(value))
    add_field(node, "type_params", _type_parameters(pieces, brackets) if brackets else [])
    return _replacing(pieces, [tokens[index], *value], node)


def _lazy_import(pieces: Pieces, tokens: list[Token], index: int) -> Construct | None:
    if not _starts_a_statement(tokens, index) or tokens[index + 1].text not in ("import", "from"):
        return None
    statement = _up_to(tokens, index, _ENDS)
    if is_native(pieces.source(statement)):
        return None
    node = pieces.statement(statement[1:])
    add_field(node, "is_lazy", 1)
    return _replacing(pieces, statement, node)


def _exceptions(pieces: Pieces, tokens: list[Token], index: int) -> Construct | None:
    """`except A, B:`."""
    types = _up_to(tokens, index + 1 + (tokens[index + 1].text == "*"), (":", "\n"))
    groups = _split(types)
    if len(groups) == 1 or any(group[0].text == "*" for group in groups if group):
        return None
    return _replacing(pieces, types, pieces.expression(types, bare=(ast.Tuple,)))


def _unpacking(pieces: Pieces, tokens: list[Token], index: int) -> Construct | None:
    """`[*row for row in rows]` and `{**row for row in rows}`."""
    bracket, star = tokens[index - 1], tokens[index]
    if bracket.text not in (OPENING if star.text == "*" else ("{",)):
        return None
    operand = _up_to(tokens, index + 1, ("for", "async", ","))
    if tokens[index + 1 + len(operand)].text not in ("for", "async"):
        return None
    value = pieces.expression(operand)
    is_loose = isinstance(value, _LOOSER_THAN_A_STAR) or operand[0].text == "not"
    is_bare = start_of(value) == pieces.position(operand[0].start)
    if is_loose and is_bare and star.text == "*" and bracket.text != "(":
        return None

    def restore(node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> ast.AST:
        for start in reversed(range(star.start, star.end)):
            node.elt = pieces.place(ast.Starred(node.elt, ast.Load()), start, operand[-1].end)
        return node

    return Construct(star.start, star.end, " ", COMPREHENSIONS, bracket.start, restore)


def _positive_number(_: Pieces, tokens: list[Token], index: int) -> Construct | None:
    """`case +1:`, which is read as `case -1:`."""
    if tokens[index - 1].text not in ("case", ",", "|", ":", "=", *OPENING):
        return None
    first = next(first for first in range(index, 0, -1) if tokens[first - 1].text == "\n")
    if tokens[first].text != "case":
        return None
    stop = first + len(_up_to(tokens, first, (":", "if", "\n")))
    if index > stop or tokens[stop].text == "\n":
        return None

    def restore(node: ast.UnaryOp) -> ast.AST:
        node.op = ast.UAdd()
        return node

    plus = tokens[index]
    return Construct(plus.start, plus.end, "-", (ast.UnaryOp,), plus.start, restore)


_FINDERS: dict[str, Callable[[Pieces, list[Token], int], Construct | None]] = {
    "def": _generic,
    "class": _generic,
    "type": _type_statement,
    "lazy": _lazy_import,
    "except": _exceptions,
    "*": _unpacking,
    "**": _unpacking,
    "+": _positive_number,
}


def _replacing(pieces: Pieces, tokens: Sequence[Token], node: ast.expr | ast.stmt) -> Construct:
    """A whole expression or statement, for which the parser is shown a plain string."""
    start, end = tokens[0].start, tokens[-1].end
    pieces.place(node, start, end)

    def restore(string: ast.AST) -> ast.AST | None:
        return (
            node if (start_of(string), end_of(string)) == (start_of(node), end_of(node)) else None
        )

    kind = ast.Expr if isinstance(node, ast.stmt) else ast.Constant
    return Construct(start, end, '"', (kind,), start, restore)


def _type_parameters(pieces: Pieces, brackets: Sequence[Token]) -> list[ast.expr]:
    *groups, last = _split(brackets[1:-1])
    groups += [last] if last or not groups else []
    return [_type_parameter(pieces, group) for group in groups]


def _type_parameter(pieces: Pieces, tokens: list[Token]) -> ast.expr:
    stars = tokens[0].text if tokens and tokens[0].text in ("*", "**") else ""
    head = _up_to(tokens, bool(stars), ("=",))
    default = tokens[bool(stars) + len(head) :]
    if not head or not _is_name(head[0]) or (head[1:] and (stars or head[1].text != ":")):
        raise SyntaxError("invalid type parameter")
    source, parts = stars + head[0].text, []
    if head[1:]:
        parts.append(pieces.expression(head[2:]))
        source += f": {ast.unparse(parts[-1])}"
    if stars == "*" and default[1:] and default[1].text == "*":
        starred = ast.Starred(pieces.expression(default[2:]), ast.Load())
        parts.append(pieces.place(starred, default[1].start, default[-1].end))
    elif default:
        parts.append(pieces.expression(default[1:]))
    source += f" = {ast.unparse(parts[-1])}" if default else ""
    return pieces.place(verbatim(source, parts), tokens[0].start, tokens[-1].end)


def _up_to(tokens: list[Token], index: int, stops: tuple[str, ...]) -> list[Token]:
    """The tokens from `index` to one of `stops` at that level, or to the end of their brackets."""
    depth = lambdas = 0
    for stop in range(index, len(tokens)):
        text = tokens[stop].text
        if text == "\n" or (not depth and (text in CLOSING or (text in stops and not lambdas))):
            return tokens[index:stop]
        depth += (text in OPENING) - (text in CLOSING)
        if not depth:
            lambdas = max(0, lambdas + (text == "lambda") - (text == ":"))
    return tokens[index:]


def _split(tokens: Sequence[Token]) -> list[list[Token]]:
    """The groups between the commas."""
    rest, groups, index = list(tokens), [], 0
    while index <= len(rest):
        groups.append(_up_to(rest, index, (",",)))
        index += len(groups[-1]) + 1
    return groups


def _bracketed(tokens: list[Token], index: int) -> list[Token]:
    """The square bracket at `index`, its partner, and all between."""
    stop = index + 1 + len(_up_to(tokens, index + 1, ()))
    if tokens[stop].text != "]":
        raise SyntaxError("'[' was never closed")
    return tokens[index : stop + 1]


def _starts_a_statement(tokens: list[Token], index: int) -> bool:
    return tokens[index - 1].text in (*_ENDS, ":")


def _is_name(token: Token) -> bool:
    return token.text.isidentifier() and not keyword.iskeyword(token.text)
