"""Make a reply that loses code, by dropping a statement that both releases have."""

import ast
import random
from dataclasses import dataclass

from benchmarks.releases import Function


@dataclass(frozen=True)
class Drop:
    statement: ast.stmt
    code: str
    """The newer function without the statement."""


def drop_statement(old: Function, new: Function, seed: str) -> Drop | None:
    """Drop one statement at random, if any can go with no other change to the text."""
    # Where the newer function has more copies, the one that is dropped may be a new one.
    statements = [
        node
        for node in ast.walk(new.node)
        if _is_simple(node) and copies(node, old) >= copies(node, new)
    ]
    random.Random(seed).shuffle(statements)
    for statement in statements:
        if code := _without(statement, new):
            return Drop(statement, code)
    return None


def copies(statement: ast.stmt, function: Function) -> int:
    """How often a statement occurs in a function."""
    tree = ast.dump(statement)
    nodes = (node for node in ast.walk(function.node) if type(node) is type(statement))
    return sum(ast.dump(node) == tree for node in nodes)


def _is_simple(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Call() | ast.Await(ast.Call())) | ast.Assert() | ast.AugAssign():
            return True
        case ast.If(body=[ast.Raise()], orelse=[]):
            return True
        case ast.Assign(targets):
            return any(isinstance(target, ast.Attribute | ast.Subscript) for target in targets)
    return False


def _without(statement: ast.stmt, function: Function) -> str | None:
    """The function's code, or None if the statement shares a line or is all of a block."""
    lines = function.file_text.split("\n")
    # A node's columns count bytes.
    before = lines[statement.lineno - 1].encode()[: statement.col_offset].strip()
    after = lines[statement.end_lineno - 1].encode()[statement.end_col_offset :].strip()
    if before or (after and not after.startswith(b"#")):
        return None
    dropped = range(statement.lineno, statement.end_lineno + 1)
    code = "".join(f"{lines[number - 1]}\n" for number in function.lines if number not in dropped)
    try:
        ast.parse(f"class Owner:\n{code}" if function.node.col_offset else code)
    except SyntaxError:
        return None
    return code
