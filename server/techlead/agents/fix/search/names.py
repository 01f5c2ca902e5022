"""Small edits of names and calls: another variable or method, other arguments, a missing call."""

import ast
import math
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import combinations

from techlead.agents.fix.search.edits import Rewrite, grouped, operand
from techlead.agents.fix.search.operators import is_a_condition, is_a_value
from techlead.agents.fix.search.units import Unit, names_read

_FAMILIES = (
    "min max, any all, sum len max, int float round, sorted reversed list, list set tuple, "
    "floor ceil, str repr, ord chr, zip zip_longest, copy deepcopy, bisect_left bisect_right, "
    "lower upper casefold, title capitalize, strip lstrip rstrip, lstrip removeprefix, "
    "rstrip removesuffix, startswith endswith, find rfind index, index rindex, split rsplit, "
    "split splitlines, partition rpartition, ljust rjust center, isdigit isalpha isalnum, "
    "islower isupper, append extend, append appendleft, pop popleft, add update, remove discard, "
    "get pop setdefault, keys values items, sort reverse, match search fullmatch, "
    "union intersection difference symmetric_difference, issubset issuperset, "
    "permutations combinations, nlargest nsmallest, mean median, weekday isoweekday, "
    "encode decode, basename dirname, days seconds, "
    "KeyError IndexError ValueError TypeError AttributeError"
)
_RELATED = [family.split() for family in _FAMILIES.split(", ")]
_OPTIONS = {
    "sorted sort": ("reverse=True", "key=len", "key=str.lower", "key=abs", "key=int"),
    "min max": ("key=len", "key=abs", "default=0", "default=None"),
    "enumerate": ("start=1",),
    "split rsplit replace": ("1",),
    "pop": ("0", "None"),
    "get": ("0", "[]", '""'),
    "next getattr": ("None",),
    "round": ("2", "1"),
    "range": ("-1", "2"),
    "popitem move_to_end": ("last=False",),
    "match search fullmatch findall compile": ("re.IGNORECASE",),
}
_ERRORS = (
    "ValueError TypeError KeyError IndexError AttributeError ZeroDivisionError OverflowError "
    "OSError StopIteration ImportError"
)
_AROUND_ANY = ("abs", "list", "sorted", "int", "str", "float", "len", "set", "dict", "round")
_AROUND_A_SEQUENCE = ("sorted", "reversed", "list", "set", "enumerate")
_MOST_OTHER_NAMES = 12


def rewrites_of_names(unit: Unit, node: ast.expr) -> Iterator[Rewrite]:
    match node:
        case ast.Name(name):
            yield from _variables(unit, node, name)
        case ast.Attribute(value, name):
            whole, known = operand(unit, value), unit.attributes.get(unit.source(value), [])
            for cost, other in (*_related(name), *_others(name, known, 2)):
                yield cost, f"{whole}.{other}"
            if is_a_value(unit, node):
                yield 2.4, f"{whole}.{name}()"
            if name in unit.variables:
                yield 2.4, name
        case ast.Call():
            yield from _calls(unit, node)
        case ast.Tuple(parts) | ast.List(parts) if 1 < len(parts) < 5:
            yield from _swaps(unit, node, parts)
    if isinstance(unit.parents[node], ast.ExceptHandler):
        caught = ", ".join(map(unit.source, node.elts if isinstance(node, ast.Tuple) else [node]))
        yield from ((2.2, f"({caught}, {error})") for error in _ERRORS.split())
    elif is_a_value(unit, node) and not is_a_condition(unit, node):
        yield from _missing_calls(unit, node)


def _related(name: str) -> Iterator[Rewrite]:
    return ((1.8, other) for family in _RELATED if name in family for other in family)


def _others(name: str, names: Sequence[str], cost: float) -> list[Rewrite]:
    """Each costs more the more there are, and the less it looks like `name`."""
    base = cost + math.log(len(names) or 1) / 2
    found = ((base - SequenceMatcher(None, name, other).ratio() / 2, other) for other in names)
    return sorted(found)[:_MOST_OTHER_NAMES]


def _variables(unit: Unit, node: ast.Name, name: str) -> Iterator[Rewrite]:
    functions, constants = unit.neighbors
    yield from _related(name) if name not in unit.variables else ()
    if name in functions:
        yield from _others(name, functions, 2.2)
    elif name in constants:
        yield from _others(name, constants, 2)
    elif name in unit.variables:
        yield from _others(name, unit.variables, 1.8 if isinstance(node.ctx, ast.Load) else 2.6)
        if name in unit.attributes.get("self", ()):
            yield 2.2, f"self.{name}"
        if is_a_value(unit, node):
            yield from ((4.2, other) for other in ("0", "1"))
    else:  # It may be a misspelling.
        known = [*unit.variables, *functions, *constants]
        yield from (own for own in _others(name, known, 2) if _is_like(name, own[1]))
        if name in unit.attributes.get("self", ()):
            yield 1.6, f"self.{name}"


def _is_like(name: str, other: str) -> bool:
    return SequenceMatcher(None, name, other).ratio() > 0.7


def _swaps(unit: Unit, node: ast.expr, parts: Sequence[ast.expr]) -> Iterator[Rewrite]:
    start, stop = unit.range_of(node)
    for (a, b), (c, d) in combinations(map(unit.range_of, parts[:5]), 2):
        pieces = ((start, a), (c, d), (b, c), (a, b), (d, stop))
        yield 2, "".join(unit.text[first:last] for first, last in pieces)


def _calls(unit: Unit, node: ast.Call) -> Iterator[Rewrite]:
    function = unit.source(node.func)
    name = function.rpartition(".")[2]
    plain = [unit.source(argument) for argument in node.args]
    named = [unit.source(keyword) for keyword in node.keywords]

    def called(*arguments: str) -> str:
        return f"{function}({', '.join(arguments)})"

    def adding(argument: str) -> str:
        return (
            called(*plain, *named, argument)
            if "=" in argument
            else called(*plain, argument, *named)
        )

    yield from _swaps(unit, node, [*node.args, *(keyword.value for keyword in node.keywords)])
    every = [*plain, *named]
    for index in range(len(every)):
        yield 2.8, called(*every[:index], *every[index + 1 :])
    for names, options in _OPTIONS.items():
        yield from ((2.6, adding(option)) for option in options if name in names.split())
    unread = set(unit.parameters) - names_read(unit.node)
    for parameter in (own for own in unit.parameters if own not in names_read(node)):
        cost = 2.4 if parameter in unread or name == unit.name else 4
        yield cost, adding(f"{parameter}={parameter}")
        yield cost + 0.1, adding(parameter)
    if name == "range" and len(plain) == 1:
        yield 2.2, called("1", *plain)
        yield 2.2, called("1", f"{operand(unit, node.args[0])} + 1")
    if name == "int" and len(plain) == 1 and "math." in unit.document.text:
        yield from ((2.6, f"math.{other}({plain[0]})") for other in ("floor", "ceil"))
    if isinstance(node.func, ast.Attribute):
        whole = operand(unit, node.func.value)
        yield 3.2, whole
        yield from [(2.6, f"{whole}.insert(0, {plain[0]})")] if name == "append" and plain else []
        yield from [(2.4, f"{whole}.append({plain[1]})")] if name == "insert" and plain[1:] else []
    if node.args and is_a_value(unit, node):
        yield 3.2, operand(unit, node.args[0])


def _missing_calls(unit: Unit, node: ast.expr) -> Iterator[Rewrite]:
    kinds = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp | ast.ListComp
    parent, text, whole = unit.parents[node], unit.source(node), operand(unit, node)
    if not isinstance(node, kinds) or text in ("self", "cls"):
        return
    if isinstance(parent, ast.Attribute) and isinstance(
        unit.parents.get(unit.parents[parent]), ast.Expr
    ):
        return  # The statement would alter a copy, and so do nothing.
    if node is getattr(parent, "iter", None):
        yield from ((2.8, f"{function}({text})") for function in _AROUND_A_SEQUENCE)
        yield from ((2.8, whole + end) for end in (".items()", ".values()", "[1:]", "[:-1]"))
        yield 3.4, f"{whole}.split()"
    # The whole of what is returned or kept is likelier to lack a call than a part of it.
    cost = 3.2 if isinstance(parent, ast.stmt) else 3.8
    yield from ((cost + n / 20, f"{call}({text})") for n, call in enumerate(_AROUND_ANY))
    if not isinstance(node, ast.BinOp | ast.ListComp):
        yield from ((cost - 0.2, f"{whole}.{call}()") for call in ("lower", "strip", "copy"))
        yield from ((cost + 0.4, whole + end) for end in (".upper()", "[0]", "[-1]", "[1]"))
    yield cost + 0.2, f"max({text}, 0)"
    if isinstance(parent, ast.stmt):
        yield cost + 0.2, f"{whole}[::-1]"
        yield cost + 0.4, f"round({text}, 2)"
        yield from ((4.4, grouped(f"{whole} or {empty}")) for empty in ("0", "[]", '""', "None"))
        for name in unit.variables:
            yield from ((4.6, f"{call}({name}, {text})") for call in ("max", "min"))
            yield from ((5, grouped(f"{whole} {sign} {name}")) for sign in "+-*%")
