"""Edits that are seldom without effect, so that agreement means that the effect was not seen.

A refactoring trades some code for other code. An edit that only takes a call, an option or a
constant away, only adds one, or only swaps constants, either touches dead code or changes behavior.
"""

import ast
from collections.abc import Collection, Iterator
from dataclasses import replace

from techlead.guard.analysis.symbols import Symbols
from techlead.guard.checks.behavior.constants import fold
from techlead.guard.checks.behavior.moves import risky_moves
from techlead.guard.checks.behavior.plan import Plan

_SPELLING = {
    *("list", "tuple", "set", "dict", "iter", "next", "len", "bool", "str", "range", "enumerate"),
    *("zip", "map", "filter", "any", "all", "sum", "super", "object", "isinstance", "cast"),
    *("append", "extend", "join", "format", "keys", "items", "values", "get", "getattr", "hasattr"),
    *("repr", "suppress", "closing", "type", "frozenset", "update", "add", "setdefault", "chain"),
}
"""Calls that come and go with the way in which a loop, a test or a text is spelled."""
_NAMED = 3
_PLAIN = (None, 0, 1, -1, "")
_Part = tuple[str, str]
"""Its kind, and its source."""


def unobserved_edits(plan: Plan, seen: Collection[str] = ()) -> list[str]:
    """A clause that names such edits, if there are any. The variables in `seen` were compared."""
    plan = replace(plan, changed=tuple(name for name in plan.changed if name not in seen))
    edits = [*_bare_edits(plan), *risky_moves(plan)][:_NAMED]
    return [f"no input showed the effect of {' and '.join(edits)}"] if edits else []


def _bare_edits(plan: Plan) -> list[str]:
    old, new = (_parts(side, plan) for side in (plan.old, plan.new))
    # A function may also be passed to `map` or the like.
    lost, gained = (
        sorted(part for part in parts if part[1].removesuffix("()") not in _names(other, plan))
        for parts, other in ((old - new, plan.new), (new - old, plan.old))
    )
    if lost and gained and any(kind != "constant" for kind, _ in (*lost, *gained)):
        return []
    return [
        f"{verb} {', '.join(f'`{source[:40]}`' for _, source in parts[:_NAMED])}"
        for verb, parts in (("dropping", lost), ("adding", gained))
        if parts
    ]


def _names(symbols: Symbols, plan: Plan) -> set[str]:
    return {word.lstrip(".") for name in plan.changed for word in symbols.mentions(name)}


def _parts(symbols: Symbols, plan: Plan) -> set[_Part]:
    functions = [symbols.functions[name] for name in plan.changed if name in symbols.functions]
    own = {name.rpartition(".")[2] for name in plan.changed}
    found = {
        part
        for function in functions
        for node in (*function.body, *function.args.defaults)
        for part in _parts_in(node)
    }
    # What was moved into a new constant or a new function is still there.
    for name in symbols.variables.intersection(plan.changed):
        found.update(part for node in symbols.parts[name] for part in _parts_in(node))
    return {part for part in found if part[1].removesuffix("()") not in own | _SPELLING}


def _parts_in(node: ast.AST) -> Iterator[_Part]:
    match node:
        case ast.Raise(ast.Call(kind)):
            yield "call", f"raise {ast.unparse(kind)}"
            return
        case ast.Assign([ast.Name("msg" | "message")], ast.Constant(str())):
            return  # Linters ask for an error's wording to be put there first.
        case ast.AnnAssign(value=value) | ast.arg(type_comment=value):
            yield from _parts_in(value) if isinstance(value, ast.AST) else ()
            return
        case ast.JoinedStr():
            inner = (part for part in node.values if isinstance(part, ast.FormattedValue))
            yield from (found for part in inner for found in _parts_in(part.value))
            return
        case ast.BinOp() if (number := fold(node)) is not None:
            yield from _parts_in(ast.Constant(number))
            return
        case ast.BinOp(ast.Constant(str()), ast.Mod(), value):
            yield from _parts_in(value)
            return
        case ast.Call(ast.Attribute(ast.Constant(str()), "format"), given, named):
            values = (*given, *(option.value for option in named))
            yield from (found for value in values for found in _parts_in(value))
            return
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), _, named):
            yield "call", f"{name}()"
            if name != "dict":
                yield from (("option", f"{option.arg}=") for option in named if option.arg)
        case ast.Constant(value) if value not in _PLAIN and value is not ...:
            yield "constant", repr(value)
    for field, child in ast.iter_fields(node):
        for part in child if isinstance(child, list) else [child]:
            if isinstance(part, ast.AST) and field != "returns":
                yield from _parts_in(part)
