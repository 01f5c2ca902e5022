"""Parsing newer syntax with this interpreter's parser.

Each newer construct is covered with a stand-in of the same size, so that everything else keeps its
position. The parser judges what is left, and then each construct's nodes are put in the tree.
"""

import ast
from collections.abc import Sequence

from techlead.core.document import with_line_feeds
from techlead.syntax.newer.constructs import Construct, constructs_in
from techlead.syntax.newer.pieces import Pieces, start_of


def parse_any_version(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError:
        pieces = _pieces_of(text)
        if "\0" in text or not (constructs := list(constructs_in(pieces))):
            raise
    try:
        tree = ast.parse(_covered(pieces.text, constructs))
    except SyntaxError as error:
        raise _quoting(error, pieces.text) from None
    _restore(tree, pieces, constructs)
    return tree


def lowered(text: str) -> str:
    """`text` with a stand-in for each newer construct: to be compiled, and never to be run."""
    pieces = _pieces_of(text)
    return _covered(pieces.text, list(constructs_in(pieces)))


def _pieces_of(text: str) -> Pieces:
    return Pieces(with_line_feeds(text).removeprefix("\ufeff"), parse_any_version)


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

    def restored(node: object) -> object:
        if isinstance(node, ast.AST) and (construct := waiting.get(start_of(node))):
            true_node = construct.restore(node) if isinstance(node, construct.kinds) else None
            if true_node:
                del waiting[start_of(node)]
                return true_node
        return node

    for parent in ast.walk(tree):
        # No newer construct is a literal, so none can be a pattern or a pattern's key.
        is_pattern = isinstance(parent, ast.pattern)
        for name, value in ast.iter_fields(parent):
            children = value if isinstance(value, list) else [value]
            children[:] = [
                child if is_pattern and isinstance(child, ast.Constant) else restored(child)
                for child in children
            ]
            setattr(parent, name, children if isinstance(value, list) else children[0])
    for line, column in waiting:
        error = SyntaxError("invalid syntax", ("<unknown>", line, column + 1, ""))
        raise _quoting(error, pieces.text)


def _quoting(error: SyntaxError, text: str) -> SyntaxError:
    """The error with its line as it was written."""
    if error.lineno:
        error.text = "".join(text.split("\n")[error.lineno - 1 : error.lineno])
    return error
