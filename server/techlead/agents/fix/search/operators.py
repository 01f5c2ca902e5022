"""Small edits of operators, conditions, constants and indexes. Each undoes a common slip."""

import ast
from collections.abc import Iterator
from difflib import SequenceMatcher

from techlead.agents.fix.search.edits import Rewrite, grouped, operand
from techlead.agents.fix.search.units import Unit

SIGNS: dict[type, str] = {
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not"},
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Pow: "**", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.MatMult: "@"},
    **{ast.LShift: "<<", ast.RShift: ">>", ast.And: "and", ast.Or: "or"},
}
MEANT: dict[str, dict[str, float]] = {
    "<": {"<=": 1, ">": 1.6, ">=": 2.4, "!=": 3.2, "==": 3.4},
    "<=": {"<": 1, ">=": 1.6, ">": 2.4, "==": 3, "!=": 3.4},
    ">": {">=": 1, "<": 1.6, "<=": 2.4, "!=": 3, "==": 3.4},
    ">=": {">": 1, "<=": 1.6, "<": 2.4, "==": 3, "!=": 3.4},
    "==": {"!=": 1.6, "<=": 2, ">=": 2, "is": 3, "in": 3, "<": 3, ">": 3},
    "!=": {"==": 1.6, "<": 2.4, ">": 2.4, "is not": 3, "not in": 3},
    "in": {"not in": 1.6, "==": 2.6},
    "not in": {"in": 1.6, "!=": 2.6},
    "is": {"is not": 1.6, "==": 1.2},
    "is not": {"is": 1.6, "!=": 1.2},
    "+": {"-": 1.5, "*": 2.4, "|": 3.6},
    "-": {"+": 1.5, "/": 3, "%": 3.4, "^": 3.6, "&": 3.6},
    "*": {"/": 2, "+": 2.4, "**": 2.4, "//": 3},
    "/": {"//": 1.2, "*": 2, "%": 3, "-": 3.4},
    "//": {"/": 1.2, "%": 2, "*": 3},
    "%": {"//": 2, "/": 3},
    "**": {"*": 2},
    "&": {"|": 1.6, "^": 2.2, "-": 2.6},
    "|": {"&": 1.6, "^": 2.2},
    "^": {"&": 2, "|": 2, "**": 1.6, "-": 2.6},
    "<<": {">>": 1.6},
    ">>": {"<<": 1.6},
}
"""For each sign, those that may have been meant, with the cost of that edit."""
_MAY_BE_NUMBERS = (ast.Name, ast.Call, ast.BinOp, ast.Attribute, ast.Subscript)


def rewrites_of_operators(unit: Unit, node: ast.expr) -> Iterator[Rewrite]:
    match node:
        case ast.Compare():
            yield from _comparisons(unit, node)
        case ast.BinOp():
            yield from _arithmetic(unit, node)
        case ast.BoolOp():
            yield from _logic(unit, node)
        case ast.UnaryOp(op, inner):
            yield 1.8, operand(unit, inner)
            if isinstance(op, ast.Not) and isinstance(inner, _MAY_BE_NUMBERS):
                yield 1.6, grouped(f"{operand(unit, inner)} is None")
        case ast.IfExp(test, first, second):
            one, when, other = (operand(unit, part) for part in (first, test, second))
            yield 2, f"{other} if {when} else {one}"
        case ast.Constant(value):
            yield from _constants(unit, node, value)
        case ast.Subscript(ctx=ast.Load()):
            yield from _subscripts(unit, node)
    if is_a_condition(unit, node):
        yield from _conditions(unit, node)
    elif isinstance(node, _MAY_BE_NUMBERS) and is_a_value(unit, node):
        yield from _off_by_one(unit, node)


def is_a_condition(unit: Unit, node: ast.expr) -> bool:
    parent = unit.parents[node]
    is_test = node is getattr(parent, "test", None) or node in getattr(parent, "ifs", ())
    return is_test or (isinstance(parent, ast.BoolOp) and is_a_condition(unit, parent))


def is_a_value(unit: Unit, node: ast.expr) -> bool:
    """Whether it is read and used, and not just called."""
    parent = unit.parents[node]
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return is_read and not isinstance(parent, ast.Expr) and node is not getattr(parent, "func", 0)


def _comparisons(unit: Unit, node: ast.Compare) -> Iterator[Rewrite]:
    parts = [operand(unit, part) for part in (node.left, *node.comparators)]
    signs = [SIGNS[type(op)] for op in node.ops]

    def joined(new: list[str]) -> str:
        return parts[0] + "".join(f" {s} {part}" for s, part in zip(new, parts[1:], strict=True))

    for index, sign in enumerate(signs):
        for other, cost in MEANT[sign].items():
            yield cost, joined([*signs[:index], other, *signs[index + 1 :]])
    if len(signs) > 1:
        yield 1.4, joined([next(iter(MEANT[sign])) for sign in signs])
    elif signs[0] in ("in", "not in"):
        yield 2.4, f"{parts[1]} {signs[0]} {parts[0]}"
    elif parts[1] == "None":
        yield 2.2, parts[0] if signs[0] in ("is not", "!=") else f"not {parts[0]}"


def _arithmetic(unit: Unit, node: ast.BinOp) -> Iterator[Rewrite]:
    left, sign, right = operand(unit, node.left), SIGNS[type(node.op)], operand(unit, node.right)
    for other, cost in MEANT.get(sign, {}).items():
        yield cost, grouped(f"{left} {other} {right}")
    if sign not in ("*", "&", "|", "^"):
        yield 2.2, f"{right} {sign} {left}"
    yield 1.5 if right == "1" else 3.2, left
    yield 1.8 if left == "1" else 3.4, right
    if isinstance(inner := node.right, ast.BinOp):
        first, second = operand(unit, inner.left), operand(unit, inner.right)
        yield 2, grouped(f"{grouped(f'{left} {sign} {first}')} {SIGNS[type(inner.op)]} {second}")
    if isinstance(inner := node.left, ast.BinOp):
        first, second = operand(unit, inner.left), operand(unit, inner.right)
        yield 2, grouped(f"{first} {SIGNS[type(inner.op)]} {grouped(f'{second} {sign} {right}')}")
    if sign == "//":
        yield 3, grouped(f"({left} + {right} - 1) // {right}")
    if sign == "*" and isinstance(node.left, ast.List) and len(node.left.elts) == 1:
        yield 2, f"[{unit.source(node.left.elts[0])} for _ in range({unit.source(node.right)})]"


def _logic(unit: Unit, node: ast.BoolOp) -> Iterator[Rewrite]:
    parts, sign = [operand(unit, part) for part in node.values], SIGNS[type(node.op)]
    other = "or" if sign == "and" else "and"
    yield 1.4, grouped(f" {other} ".join(parts))
    yield 2.4, f" {sign} ".join(reversed(parts))
    for index in range(len(parts)):
        yield 3.6, f" {sign} ".join(parts[:index] + parts[index + 1 :])
    if len(parts) == 2 and isinstance(inner := node.values[1], ast.BoolOp):
        first, *rest = (operand(unit, part) for part in inner.values)
        yield 2, grouped(f" {other} ".join((f"({parts[0]} {sign} {first})", *rest)))
    if len(parts) == 2 and isinstance(inner := node.values[0], ast.BoolOp):
        *rest, last = (operand(unit, part) for part in inner.values)
        yield 2, grouped(f" {other} ".join((*rest, f"({last} {sign} {parts[1]})")))
    if len(parts) == 2 and sign == "or" and not is_a_condition(unit, node):
        yield 2, grouped(f"{parts[1]} if {parts[0]} is None else {parts[0]}")


def _conditions(unit: Unit, node: ast.expr) -> Iterator[Rewrite]:
    text = operand(unit, node)
    if not isinstance(node, ast.Compare | ast.UnaryOp | ast.Constant):
        yield 2, f"not {text}"
    if isinstance(node, _MAY_BE_NUMBERS):
        yield 1.6, f"{text} is not None"
        yield 3, f"{text} > 0"
        yield 3.2, f"{text} >= 0"
    if isinstance(node, ast.BoolOp):
        return
    # What the condition takes for granted: that there is an object, an item, or a key.
    for part in ast.walk(node):
        if isinstance(part, ast.Subscript | ast.Attribute):
            whole = operand(unit, part.value)
            guards = [whole, f"{whole} is not None"] if whole != "self" else []
            if isinstance(part, ast.Subscript) and not isinstance(part.slice, ast.Slice):
                index = operand(unit, part.slice)
                guards += [f"{index} < len({whole})", f"{index} in {whole}", f"{index} >= 0"]
            for number, guard in enumerate(guards):
                yield 3 + number / 20, grouped(f"{guard} and {text}")
            yield from [(3.2, grouped(f"not {whole} or {text}"))] if guards else []
    for name in unit.parameters:
        yield 4.6, grouped(f"{text} and {name}")
        yield 4.8, grouped(f"{text} and not {name}")
        yield 4.8, grouped(f"{text} or {name}")
        yield 4.8, grouped(f"{text} or not {name}")


def _constants(unit: Unit, node: ast.expr, value: object) -> Iterator[Rewrite]:
    if isinstance(value, bool):
        yield 1.6, str(not value)
    elif value is None:
        yield from ((3.6, other) for other in ("0", "False", "[]", '""'))
    elif isinstance(value, int | float):
        yield from ((1.8, grouped(str(value + step))) for step in (1, -1))
        others = [own for own in unit.constants if isinstance(own, int | float)]
        yield from ((2.6, str(other)) for other in others)
        yield from ((3.4, grouped(str(other))) for other in (0, 1, -value))
        if isinstance(value, float):  # Its point may have slipped.
            yield from ((3.4, str(round(value * factor, 12))) for factor in (10, 0.1))
        if value in (0, 1):
            yield from ((3, other) for other in ("None", 'float("inf")', 'float("-inf")'))
            yield from ((3.4, f"{name}[0]") for name in unit.parameters)
        yield from ((3.6, name) for name in unit.variables)
    elif isinstance(value, str) and len(value) < 20:
        quote = unit.source(node)[-1:]
        for other in (*unit.constants, "", " "):
            if isinstance(other, str) and quote in "'\"" and quote not in other:
                likeness = SequenceMatcher(None, value, other).ratio()
                are_keys = value.isidentifier() and other.isidentifier()
                is_of_a_kind = are_keys or max(len(value), len(other)) < 3 or likeness > 0.6
                yield (
                    (3.4 if is_of_a_kind else 5.4) - likeness,
                    f"{quote}{repr(other)[1:-1]}{quote}",
                )


def _subscripts(unit: Unit, node: ast.Subscript) -> Iterator[Rewrite]:
    whole, index = operand(unit, node.value), node.slice
    if not isinstance(index, ast.Slice):
        key = unit.source(index)
        yield 2.6, f"{whole}.get({key})"
        yield from ((2.8, f"{whole}.get({key}, {default})") for default in ("0", "[]", '""'))
        yield from [(2, f"{whole}[{'-1' if key == '0' else '0'}]")] if key in ("0", "-1") else []
        yield 3.4, f"{whole}[{key}:]"
        yield 3.4, f"{whole}[:{key}]"
        yield 3.4, f"{whole}[{operand(unit, index)} % len({whole})]"
        if isinstance(inner := node.value, ast.Subscript):
            yield 2.4, f"{operand(unit, inner.value)}[{key}][{unit.source(inner.slice)}]"
        yield 4, whole
        return
    low, high = (unit.source(end) if end else "" for end in (index.lower, index.upper))
    step = f":{unit.source(index.step)}" if index.step else ""
    yield 2.4, f"{whole}[{high}:{low}{step}]"
    yield 2.6, f"{whole}[{'' if low else 1}:{high}{step}]"
    yield 2.6, f"{whole}[{low}:{'' if high else -1}{step}]"
    yield 2.8, whole
    if index.lower and index.upper:
        yield 2.6, f"{whole}[{low}:{low} + {operand(unit, index.upper)}{step}]"
    elif end := index.lower or index.upper:
        yield 3, f"{whole}[-{operand(unit, end)}:]"
        yield 3, f"{whole}[:-{operand(unit, end)}]"


def _off_by_one(unit: Unit, node: ast.expr) -> Iterator[Rewrite]:
    parent, text = unit.parents[node], operand(unit, node)
    if node is getattr(parent, "value", None) and isinstance(parent, ast.Attribute | ast.Subscript):
        return
    is_bound = isinstance(parent, ast.Slice | ast.Subscript) or (
        isinstance(parent, ast.Call) and unit.source(parent.func) == "range"
    )
    cost = 1.6 if is_bound else 2.4 if text.startswith("len(") else 3
    if not unit.source(node).endswith((" + 1", " - 1")):
        yield cost, grouped(f"{text} + 1")
        yield cost, grouped(f"{text} - 1")
    yield 3.8, grouped(f"-{text}")
