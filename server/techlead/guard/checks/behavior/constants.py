"""The numbers and texts in code, which make the most telling inputs."""

import ast
import math
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from techlead.guard.analysis.symbols import Symbols

_MOST = 80
_MOST_REACHED = 30
_FOLDED = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}
_NOT_FINITE = ("isnan", "isinf", "isfinite", "inf", "nan")
_TYPE_TESTS = ("isinstance", "issubclass", "hasattr")
_CAUSES = {
    "OverflowError": (math.inf, "inf", "1e999"),
    "ValueError": ("\0", "nan"),
    "UnicodeError": ("\xff", "é"),
    "UnicodeDecodeError": ("\xff",),
    "UnicodeEncodeError": ("日本",),
}
"""Rare values that raise an error, for code that has begun or ceased to catch it."""
_literals: WeakKeyDictionary[ast.AST, list[Any]] = WeakKeyDictionary()


def code_of(names: Iterable[str], symbols: Symbols) -> list[ast.AST]:
    """The code of `names`, and of the functions and variables of the module that they use."""
    return [
        part
        for name in symbols.reached_from(names)[:_MOST_REACHED]
        if name in symbols.functions or name in symbols.variables
        for part in symbols.parts[name]
    ]


def constants_of(names: Sequence[str], tables: Sequence[Symbols]) -> list[Any]:
    """Those in the code of `names`, in any version."""
    parts = (part for symbols in tables for part in code_of(names, symbols))
    found = list(dict.fromkeys(literal for part in parts for literal in _literals_of(part)))
    return found[:_MOST] + found[_MOST:][-_MOST:]


def _literals_of(definition: ast.AST) -> list[Any]:
    if definition not in _literals:
        _literals[definition] = list(literals_in(definition))
    return _literals[definition]


def changed_code(names: Sequence[str], old: Symbols, new: Symbols) -> list[ast.AST]:
    """The statements and conditions that only one version of `names` has, and what only it uses."""
    found: list[ast.AST] = []
    for own, other in ((old, new), (new, old)):
        shared = set(map(ast.dump, _pieces(names, other)))
        found += (piece for piece in _pieces(names, own) if ast.dump(piece) not in shared)
        used_by_both = other.reached_from(names)
        only = [name for name in own.reached_from(names) if name not in used_by_both]
        found += (part for name in only[:_MOST_REACHED] for part in own.parts[name])
    return found


def changed_constants(code: Sequence[ast.AST]) -> list[Any]:
    found = list(dict.fromkeys(literal for node in code for literal in literals_in(node)))[:_MOST]
    operators = {type(inner) for node in code for inner in ast.walk(node)}
    errors = (getattr(node, "id", "") for part in code for node in _outside_raises(part))
    found += (cause for error in errors for cause in _CAUSES.get(error, ()))
    return found + [2**53 + 1] * ({ast.Div, ast.FloorDiv} <= operators)


def _outside_raises(node: ast.AST) -> Iterable[ast.AST]:
    return () if isinstance(node, ast.Raise) else ast.walk(node)


def optional_keys(code: Sequence[ast.AST]) -> list[str]:
    """The keys that `code` looks for in a mapping, and is ready not to find."""
    keys = []
    for node in (inner for part in code for inner in ast.walk(part)):
        match node:
            case ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn()]):
                keys.append(key)
            case ast.Call(ast.Attribute(attr=method), [ast.Constant(str(key)), *_]):
                keys += [key] * (method.startswith("get") or method == "setdefault")
    return [key for key in dict.fromkeys(keys) if re.fullmatch(r"[\w.-]+", key)]


def asks_other_types(names: Sequence[str], old: Symbols, new: Symbols) -> bool:
    """Whether the versions tell the types of values apart in different ways."""

    def questions(symbols: Symbols) -> set[str]:
        return {
            getattr(asked, "attr", None) or ast.unparse(asked)
            for piece in _pieces(names, symbols)
            for node in ast.walk(piece)
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in _TYPE_TESTS
            for argument in node.args[1:]
            for asked in getattr(argument, "elts", [argument])
        }

    return questions(old) != questions(new)


def _pieces(names: Sequence[str], symbols: Symbols) -> Iterator[ast.AST]:
    """The simple statements of `names`, and the expressions that head the other statements."""
    pending = [part for name in names for part in symbols.parts.get(name, ())]
    for node in pending:
        if isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case) and hasattr(
            node, "body"
        ):
            pending += ast.iter_child_nodes(node)
        elif isinstance(node, ast.Match):
            pending += (node.subject, *node.cases)
        elif isinstance(node, ast.arguments):
            yield from filter(None, (*node.defaults, *node.kw_defaults))
        else:
            yield node


def literals_in(node: ast.AST) -> Iterator[Any]:
    match node:
        case ast.Raise():
            # The wording of an error is never a telling input.
            return
        case ast.Constant(str(text)) if len(text) < 200:
            yield text
        case ast.Constant(bytes(data)) if len(data) < 200:
            yield data.decode("latin-1")
        case ast.Constant(int(number) | float(number)) if not isinstance(number, bool):
            yield from [number] * (abs(number) < 1e30)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
            yield from literals_in(ast.Constant(-number))
        case ast.BinOp() if (folded := fold(node)) is not None:
            yield folded
        case ast.Attribute(attr=name) | ast.Name(name) if name in _NOT_FINITE:
            yield from (math.nan, math.inf)
    for child in ast.iter_child_nodes(node):
        yield from literals_in(child)


def fold(node: ast.AST) -> int | None:
    """The value of arithmetic such as `24 * 60 * 60`."""
    match node:
        case ast.Constant(int(number)):
            return number if abs(number) < 10**18 else None
        case ast.BinOp(left, operation, right) if type(operation) in _FOLDED:
            a, b = fold(left), fold(right)
            if (
                a is not None
                and b is not None
                and (not isinstance(operation, ast.Pow | ast.LShift) or 0 <= b <= 64)
            ):
                result: int = _FOLDED[type(operation)](a, b)
                return result if abs(result) < 10**30 else None
    return None
