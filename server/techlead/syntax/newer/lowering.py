"""Parsing newer syntax with this interpreter's parser.

Each newer construct is covered with a stand-in of the same size, so that everything else keeps its
position. The parser judges what is left, and then each construct's nodes are put in the tree.
"""

import ast
from collections.abc import Callable, Sequence

from techlead.core.document import with_line_feeds
from techlead.syntax.newer.constructs import COMPREHENSIONS, Construct, constructs_in
from techlead.syntax.newer.pieces import Pieces, start_of


def parse_any_version(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError:
        pieces = Pieces(with_line_feeds(text).removeprefix("\ufeff"), parse_any_version)
        if "\0" in text or not (constructs := list(constructs_in(pieces))):
            raise
    try:
        tree = ast.parse(_covered(pieces.text, constructs))
    except SyntaxError as error:
        raise _quoting(error, pieces.text) from None
    _restore(tree, pieces, constructs)
    return tree


def make_compilable(tree: ast.Module) -> None:
    """Put older syntax in the place of newer, so that the compiler can judge the tree's scopes.

    It no longer means the same, so it must never be run.
    """

    def older(parent: ast.AST, node: ast.AST) -> ast.AST:
        while isinstance(node, ast.Starred) and isinstance(parent, COMPREHENSIONS):
            node = node.value
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.UAdd):
            return node.operand if isinstance(node.operand, ast.Constant) else node
        return parts[0] if (parts := getattr(node, "parts", None)) else node

    for node in ast.walk(tree):
        if hasattr(node, "type_params"):
            node.type_params = []
    _replace_nodes(tree, older)


def _covered(text: str, constructs: Sequence[Construct]) -> str:
    kept, position = [], 0
    for construct in constructs:
        *above, last = text[construct.start : construct.end].split("\n")
        mark = construct.stand_in
        closing = mark.rjust(len(last.encode()))
        cover = mark + ("\\\n" * len(above) + closing if above else closing[1:])
        kept += [text[position : construct.start], cover]
        position = construct.end
    return "".join([*kept, text[position:]])


def _restore(tree: ast.Module, pieces: Pieces, constructs: Sequence[Construct]) -> None:
    waiting = {pieces.position(construct.node_start): construct for construct in constructs}

    def restored(parent: ast.AST, node: ast.AST) -> ast.AST:
        construct = waiting.get(start_of(node))
        # Where a pattern wants a literal, the stand-in for a string would pass for one.
        is_literal = isinstance(parent, ast.pattern) and isinstance(node, ast.Constant)
        fits = construct and isinstance(node, construct.kinds) and not is_literal
        if construct and fits and (true_node := construct.restore(node)):
            del waiting[start_of(node)]
            return true_node
        return node

    _replace_nodes(tree, restored)
    for line, column in waiting:
        error = SyntaxError("invalid syntax", ("<unknown>", line, column + 1, ""))
        raise _quoting(error, pieces.text)


def _replace_nodes(tree: ast.AST, replace: Callable[[ast.AST, ast.AST], ast.AST]) -> None:
    """Replace each node, given its parent. `ast.NodeTransformer` overflows on a deep tree."""
    parents = [tree]
    for parent in parents:
        for name, value in ast.iter_fields(parent):
            if isinstance(value, ast.AST):
                setattr(parent, name, replace(parent, value))
            elif isinstance(value, list):
                value[:] = [
                    replace(parent, item) if isinstance(item, ast.AST) else item for item in value
                ]
        parents += ast.iter_child_nodes(parent)


def _quoting(error: SyntaxError, text: str) -> SyntaxError:
    """The error with its line as it was written."""
    if error.lineno:
        error.text = "".join(text.split("\n")[error.lineno - 1 : error.lineno])
    return error
