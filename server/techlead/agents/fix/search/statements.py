"""Small edits of whole statements: their keyword, their place, their margin, or a missing one."""

import ast
from collections.abc import Iterator
from functools import lru_cache

from techlead.agents.fix.search.edits import Edit, Rewrite
from techlead.agents.fix.search.operators import MEANT, SIGNS
from techlead.agents.fix.search.units import Function, Unit, assigned_by, names_read
from techlead.syntax.indentation import dedent, indent
from techlead.syntax.lexing import Kind, scan

_LOOPS = ast.For | ast.While | ast.AsyncFor
LEAVES = ast.Return | ast.Raise | ast.Break | ast.Continue
_MOST_BORROWED = 20
_EMPTY_RESULTS = ("None", "0", "[]", '""', "False", "True", "0.0", "{}")


def edits_of_statement(unit: Unit, node: ast.stmt) -> Iterator[Edit]:
    start, stop = unit.range_of(node)
    yield from (Edit(unit, start, stop, text, cost) for cost, text in _rewrites(unit, node))
    if node is unit.node:
        yield from _mutable_defaults(unit)
    elif unit.begins_its_line(node) and not unit.source(node).startswith("elif"):
        block = block_of(unit, node)
        yield from _moves(unit, node, block)
        yield from _additions(unit, node, block)


def block_of(unit: Unit, node: ast.stmt) -> list[ast.stmt]:
    fields = (value for _, value in ast.iter_fields(unit.parents[node]))
    return next(value for value in fields if isinstance(value, list) and node in value)


def _rewrites(unit: Unit, node: ast.stmt) -> Iterator[Rewrite]:
    text = unit.source(node)
    match node:
        case ast.AugAssign(target, op, value):
            name, new = unit.source(target), unit.source(value)
            for sign, cost in MEANT.get(SIGNS[type(op)], {}).items():
                yield cost, f"{name} {sign}= {new}"
            yield 2.2, f"{name} = {new}"
            yield 3, f"{name} = {new} + {name}"
        case ast.Assign([target], value) if node is not unit.node:
            name, new = unit.source(target), unit.source(value)
            yield 1.8, f"{name} += {new}"
            yield from ((3, f"{name} {sign}= {new}") for sign in "-*|")
            yield from ((3, f"{name} = {call}({name}, {new})") for call in ("max", "min"))
            yield 3.2, f"{name}.append({new})"
            yield from [(3, f"return {new}")] if isinstance(value, ast.Call) else []
        case ast.Expr(ast.Call(function, arguments)):
            yield 2, f"return {text}"
            yield from ((2.6, f"{word} {text}") for word in ("yield from", "await", "raise"))
            for given in (getattr(function, "value", None), *arguments[:1]):
                if isinstance(given, ast.Name | ast.Attribute):
                    yield 2, f"{unit.source(given)} = {text}"
        case ast.Expr(ast.Compare(left, [ast.Eq()], [right])):
            yield 1, f"{unit.source(left)} = {unit.source(right)}"
        case ast.Expr(ast.Yield(value)) if value:
            yield 2.4, f"yield from {unit.source(value)}"
        case ast.Expr():
            yield 1.6, f"return {text}"
        case ast.Break():
            yield 1.6, "continue"
        case ast.Continue() | ast.Pass():
            yield 1.8, "break"
            yield from ((2.4, word) for word in ("continue", "raise", "return"))
        case ast.Return(value):
            if any(isinstance(outer, _LOOPS) for outer in unit.around(node)):
                yield from ((2.6, word) for word in ("continue", "break"))
            if value is None or isinstance(value, ast.Constant):
                yield from ((3, f"return {name}") for name in unit.variables)
        case ast.If() if text.startswith("elif"):
            yield 2.2, text.removeprefix("el")
        case ast.If():
            yield 2.2, f"while{text.removeprefix('if')}"
            yield 2.4, f"el{text}"
        case ast.While():
            yield 3, f"if{text.removeprefix('while')}"


def _mutable_defaults(unit: Unit) -> Iterator[Edit]:
    """`items=[]` becomes `items=None`, with a new list for each call."""
    if not isinstance(function := unit.node, Function):
        return
    given, body = function.args, function.body[ast.get_docstring(function) is not None :]
    for argument, value in zip(reversed(given.args), reversed(given.defaults), strict=False):
        if body and unit.source(value) in ("[]", "{}", "set()"):
            (start, stop), first = unit.range_of(value), unit.lines_of(body[0])[0]
            fresh = f"if {argument.arg} is None:\n    {argument.arg} = {unit.source(value)}\n"
            new = f"None{unit.text[stop:first]}{_at(unit, body[0], fresh)}"
            yield Edit(unit, start, first, new, 1.6)


def _moves(unit: Unit, node: ast.stmt, block: list[ast.stmt]) -> Iterator[Edit]:
    (start, stop), parent, index = unit.lines_of(node), unit.parents[node], block.index(node)
    text, top = unit.text[start:stop], _above_comments(unit, start)

    def moved(to: int, beside: ast.AST, cost: float) -> Edit:
        new = indent(dedent(unit.text[top:stop]), unit.indent_of(beside))
        if to <= start:
            to = _above_comments(unit, to)
            return Edit(unit, to, stop, new + unit.text[to:top], cost)
        return Edit(unit, top, to, unit.text[stop:to] + new, cost)

    if len(block) > 1:
        yield Edit(unit, start, stop, "", 4.4)
        if isinstance(parent, ast.stmt) and not isinstance(parent, Function):
            yield moved(unit.lines_of(parent)[1], parent, 1.8 if node is block[-1] else 3.2)
            yield moved(unit.lines_of(parent)[0], parent, 2.2 if node is block[0] else 3.2)
    elif isinstance(parent, ast.If) and block is parent.orelse and len(unit.lines) > 2:
        # What an `else` does may have been meant for after the loop, or for every case.
        head = unit.lines_of(parent.body[-1])[1]
        for outer in (parent, *unit.around(parent)):
            if isinstance(outer, ast.If | _LOOPS) and unit.lines_of(outer)[1] == stop:
                yield Edit(unit, head, stop, indent(dedent(text), unit.indent_of(outer)), 2.4)
    for distance, other in enumerate(block[index + 1 : index + 4]):
        yield moved(unit.lines_of(other)[1], node, 2.4 + distance * 0.6)
    for distance, other in enumerate(reversed(block[max(index - 3, 0) : max(index - 1, 0)])):
        yield moved(unit.lines_of(other)[0], node, 3 + distance * 0.6)
    if index and isinstance(above := block[index - 1], ast.If | ast.With | _LOOPS):
        yield moved(unit.lines_of(above)[1], (getattr(above, "orelse", []) or above.body)[-1], 2.2)
    if isinstance(below := next(iter(block[index + 1 :]), None), ast.If | _LOOPS):
        yield moved(unit.lines_of(below.body[0])[0], below.body[0], 2.6)
    if isinstance(node, ast.Assign) and isinstance(below, ast.Assign):
        names = f"{unit.source(node.targets[0])}, {unit.source(below.targets[0])}"
        both = f"{names} = {unit.source(node.value)}, {unit.source(below.value)}\n"
        yield Edit(unit, start, unit.lines_of(below)[1], unit.indent_of(node) + both, 2.6)


def _above_comments(unit: Unit, start: int) -> int:
    """Where the comments begin that stand just above the line at `start`."""
    for line in reversed(scan(unit.text[:start])):
        if line.kind is not Kind.COMMENT:
            break
        start -= len(line.text) + 1
    return start


def _additions(unit: Unit, node: ast.stmt, block: list[ast.stmt]) -> Iterator[Edit]:
    (start, stop), parent = unit.lines_of(node), unit.parents[node]
    loops = [outer for outer in unit.around(node) if isinstance(outer, _LOOPS)]

    def adding(at: int, code: str, cost: float) -> Edit:
        return Edit(unit, at, at, _at(unit, node, f"{code}\n"), cost)

    if parent is unit.node and all(isinstance(own, ast.Expr) for own in block[: block.index(node)]):
        for name in unit.parameters:
            for result in (*_EMPTY_RESULTS, name):
                yield adding(start, f"if not {name}:\n    return {result}", 3.8)
    if loops and node is loops[0].body[0] and isinstance(loops[0], ast.For):
        for name in (own.id for own in ast.walk(loops[0].target) if isinstance(own, ast.Name)):
            yield adding(start, f"if not {name}:\n    continue", 3.7)
            yield adding(start, f"if {name} is None:\n    continue", 3.6)
    if isinstance(node, LEAVES):
        return
    if node is block[-1] and parent is unit.node:
        yield from (adding(stop, f"return {name}", 2.2) for name in unit.variables)
    elif node is block[-1] and loops:
        yield from (adding(stop, word, 2.8) for word in ("break", "continue"))
        tested = names_read(loops[0].test) if isinstance(loops[0], ast.While) else ()
        yield from (adding(stop, f"{name} {sign}= 1", 3.2) for name in tested for sign in "+-")
        for name in _never_updated(unit, loops[0]):
            others = (other for other in unit.variables if other != name)
            yield from (adding(stop, f"{name} = {other}", 3.4) for other in others)
            yield adding(stop, f"{name} += 1", 3.2)
    for code in _of_other_methods(unit):
        yield adding(stop, code, 3.4)
    # A statement that another branch has may have been forgotten in this one.
    for other in ast.walk(unit.node):
        is_plain = isinstance(other, ast.AugAssign) or assigned_by(other) or _is_a_call(other)
        if is_plain and other not in block and "\n" not in (code := unit.source(other)):
            yield adding(stop, code, 3.8 if node is block[-1] else 4.8)


def _never_updated(unit: Unit, loop: ast.AST) -> list[str]:
    """The variables that begin as a constant, and that the loop reads but leaves as they are."""
    names = (own for own in ast.walk(loop) if isinstance(own, ast.Name))
    fixed = names_read(loop) - {own.id for own in names if isinstance(own.ctx, ast.Store)}
    assignments = (own for own in ast.walk(unit.node) if isinstance(own, ast.Assign))
    constants = (assigned_by(own) for own in assignments if isinstance(own.value, ast.Constant))
    return [name for name in constants if name in fixed]


@lru_cache(maxsize=8)
def _of_other_methods(unit: Unit) -> list[str]:
    """The bookkeeping that the class does elsewhere, with names that this method has too."""
    known, found = {*unit.variables, "self"}, []
    for own in ast.walk(unit.owner) if unit.owner else ():
        if isinstance(own, ast.Assign | ast.AugAssign) or _is_a_call(own):
            assert isinstance(own, ast.stmt)
            if own.lineno == own.end_lineno and {"self"} <= names_read(own) <= known:
                line = unit.document.lines[own.lineno - 1].encode()
                found.append(line[own.col_offset : own.end_col_offset].decode())
    return [code for code in dict.fromkeys(found) if code not in unit.text][:_MOST_BORROWED]


def _is_a_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)


def _at(unit: Unit, node: ast.AST, code: str) -> str:
    """`code` at the margin of `node`."""
    margin = unit.indent_of(node)
    return indent(code.replace("\n    ", "\n\t") if "\t" in margin else code, margin)
