"""Small questions about the nodes of a syntax tree."""

import ast
import copy
from typing import TypeVar

from techlead.analyzers.ty.server import Position

Function = ast.FunctionDef | ast.AsyncFunctionDef
_Node = TypeVar("_Node", bound=ast.AST)
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def start_of(node: ast.expr | ast.stmt | ast.alias | ast.keyword) -> Position:
    return node.lineno - 1, node.col_offset


def end_of(node: ast.expr | ast.stmt | ast.alias | ast.keyword) -> Position:
    return (node.end_lineno or node.lineno) - 1, node.end_col_offset or 0


def last_name(node: ast.AST) -> str:
    """The `c` of `c`, `a.b.c`, `c(x)` and `c[x]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


def without_docstrings(node: _Node) -> _Node:
    """A copy of `node` without docstrings. It shares its simple statements and expressions."""
    blocks = [name for name in _BLOCKS if hasattr(node, name)]
    if not blocks:
        return node
    result = copy.copy(node)
    for name in blocks:
        setattr(result, name, [without_docstrings(child) for child in getattr(node, name)])
    if isinstance(result, ast.Module | ast.ClassDef | Function):
        match result.body:
            case [ast.Expr(ast.Constant(str())), *rest]:
                result.body = rest
    return result
