"""The parts that a statement would still be a statement without, found in its syntax tree."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from techlead.syntax.losses.steps import Step
from techlead.syntax.parsing import parse_python

Form = Literal["call", "slice", "condition", "flag", "term", "context", "exception", "cause"]
Slot = tuple[str, str, str]
"""Where an expression stands: its parent's type and name, and the field that holds it."""


@dataclass(frozen=True, eq=False)
class Fragment:
    form: Form
    node: ast.expr
    rest: tuple[ast.expr, ...] = ()
    """What may stand there without it: a call's object and arguments, or the other operands."""


@dataclass(frozen=True)
class Tree:
    root: ast.AST

    @cached_property
    def places(self) -> dict[ast.AST, tuple[ast.AST, Slot]]:
        """The parent and the slot of each node."""
        return {
            child: (parent, (type(parent).__name__, name_of(parent), field))
            for parent in ast.walk(self.root)
            for field, value in ast.iter_fields(parent)
            for child in (value if isinstance(value, list) else [value])
            if isinstance(child, ast.AST)
        }

    @cached_property
    def fragments(self) -> list[Fragment]:
        return [found for node in ast.walk(self.root) for found in _fragments(node)]

    @cached_property
    def by_slot(self) -> dict[Slot, list[ast.AST]]:
        found: dict[Slot, list[ast.AST]] = {}
        for node, (_, slot) in self.places.items():
            found.setdefault(slot, []).append(node)
        return found

    def slots_of(self, node: ast.AST) -> Iterator[Slot]:
        """Its own slot, and those that it would get if the calls and slices around it went."""
        parent, slot = self.places[node]
        yield slot
        outer = self.places[parent][0] if isinstance(parent, ast.Attribute) else parent
        if node in operands_of(outer):
            yield from self.slots_of(outer)


def tree_of(step: Step) -> Tree | None:
    """None if the statement does not parse."""
    source = step.statement.source
    if step.statement.children:
        source = f"{source.removeprefix('el')} pass"
    if step.role == "except":
        source = f"try: pass\n{source}"
    elif step.role == "case":
        source = f"match _:\n {source}"
    try:
        return Tree(parse_python(source))
    except (SyntaxError, ValueError, MemoryError):
        return None


def name_of(node: ast.AST) -> str:
    """The last name of a variable, an attribute, a keyword argument or what is called."""
    match node:
        case ast.Call(func=function):
            return name_of(function)
        case ast.Attribute(attr=name) | ast.Name(id=name) | ast.keyword(arg=str(name)):
            return name
    return ""


def operands_of(node: ast.AST) -> tuple[ast.expr, ...]:
    """What a call or a slice works on."""
    match node:
        case ast.Call(func=ast.Attribute(value=receiver), args=arguments):
            return (receiver, *arguments)
        case ast.Call(args=arguments, keywords=named):
            return (*arguments, *(option.value for option in named if option.arg == "default"))
        case ast.Subscript(value=value, slice=ast.Slice()):
            return (value,)
    return ()


def _fragments(node: ast.AST) -> Iterator[Fragment]:
    match node:
        case ast.Call() if name_of(node):
            yield Fragment("call", node, operands_of(node))
        case ast.Subscript(slice=ast.Slice()):
            yield Fragment("slice", node, operands_of(node))
        case ast.BoolOp(values=values):
            yield from _each("condition", values)
        case ast.comprehension(ifs=[_, _, *_] as values):
            yield from _each("condition", values)
        case ast.BinOp(op=ast.BitOr() | ast.BitAnd()):
            yield from _each("flag", [node.left, node.right])
        case ast.BinOp(op=ast.Add() | ast.Sub()):
            terms = _each("term", [node.left, node.right])
            yield from (term for term in terms if not isinstance(term.node, ast.Constant))
        case ast.With(items=items) | ast.AsyncWith(items=items):
            yield from _each("context", [item.context_expr for item in items])
        case ast.ExceptHandler(type=ast.Tuple(elts=types)):
            yield from _each("exception", types)
        case ast.Raise(exc=ast.expr() as error, cause=ast.expr() as cause):
            yield Fragment("cause", cause, (error,))


def _each(form: Form, operands: list[ast.expr]) -> Iterator[Fragment]:
    for operand in operands:
        if not isinstance(operand, ast.BoolOp | ast.BinOp) or not any(_fragments(operand)):
            yield Fragment(form, operand, tuple(other for other in operands if other != operand))
