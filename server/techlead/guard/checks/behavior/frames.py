"""The shape of a DataFrame that a function takes, from the columns that it names."""

import ast
import re
from collections.abc import Iterator, Sequence

from techlead.guard.analysis.symbols import Symbols
from techlead.guard.checks.behavior.constants import code_of
from techlead.guard.checks.behavior.probe.shapes import INT, frame, of, slot
from techlead.guard.checks.behavior.probe.values import Node
from techlead.guard.checks.behavior.uses import Use

_GROUPING = ("groupby", "set_index", "drop_duplicates", "merge", "pivot_table", "value_counts")
_NAMING = (*_GROUPING, "sort_values", "dropna", "nlargest", "nsmallest")
_OF_A_FRAME = {*_NAMING, "iterrows", "itertuples", "loc", "iloc", "assign", "fillna", "empty"}
_DATE = re.compile(r"date|time|_at$|_on$|^day$")
_TEXT = re.compile(r"name|status|region|category|customer|email|product|city|country|kind|type|sku")
_DAYS = ("2024-01-31", "2024-02-01", "2024-02-29 23:30", "2024-03-04", "2023-02-15")
_AMOUNT = of("choice", 0.0, 1.0, 2.5, 19.99, 100.0, -3.0)
_MOST_COLUMNS = 12


def frame_for(use: Use, name: str, tables: Sequence[Symbols]) -> Node | None:
    """The shape of the parameter with this `use` in the function `name`, if it is a frame."""
    function = tables[0].functions[name]
    parameters = (node for node in ast.walk(function.args) if isinstance(node, ast.arg))
    hints = (node.annotation for node in parameters if node.arg == use.name)
    attributes = {which for kind, which in use.parts if kind == "attribute"}
    is_hinted = any("DataFrame" in ast.unparse(hint) for hint in hints if hint)
    if not (is_hinted or attributes & _OF_A_FRAME or use.name == "df"):
        return None
    nodes = [n for symbols in tables for part in code_of([name], symbols) for n in ast.walk(part)]
    columns = list(dict.fromkeys(column for node in nodes for column in _columns_in(node)))
    slots = [slot("key", column, _cells(column, nodes)) for column in columns[:_MOST_COLUMNS]]
    return frame(slots or [slot("key", "a", INT)])


def _columns_in(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Subscript(_, index, ast.Load()):
            yield from _texts(index)
        case ast.Call(ast.Attribute(attr=method), given, named) if method in _NAMING:
            options = (
                k.value
                for k in named
                if k.arg in ("by", "on", "subset", "index", "values", "columns")
            )
            yield from (text for argument in (*given, *options) for text in _texts(argument))
        case ast.Call(ast.Attribute(attr="agg"), _, named):
            yield from (text for option in named for text in _texts(option.value)[:1])
        case ast.For(
            ast.Name(row), ast.Call(ast.Attribute(attr="itertuples" | "iterrows"))
        ) | ast.For(ast.Tuple([_, ast.Name(row)]), ast.Call(ast.Attribute(attr="iterrows"))):
            reads = (part for part in ast.walk(node) if isinstance(part, ast.Attribute))
            yield from (read.attr for read in reads if getattr(read.value, "id", "") == row)


def _texts(node: ast.AST) -> list[str]:
    parts = node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else [node]
    return [p.value for p in parts if isinstance(p, ast.Constant) and isinstance(p.value, str)]


def _cells(column: str, nodes: list[ast.AST]) -> Node:
    """What a column holds. Texts come from a few, so that groups form, and may be missing."""
    compared: list[str] = []
    is_text = False
    for node in nodes:
        match node:
            case ast.Compare(ast.Subscript(_, index), _, [other]) | ast.Call(
                ast.Attribute(ast.Subscript(_, index), "isin"), [other]
            ) if column in _texts(index):
                compared += _texts(other)
            case ast.Call(ast.Attribute(attr=method), [keys, *_]) if method in _GROUPING:
                is_text |= column in _texts(keys)
            case ast.Attribute(ast.Subscript(_, index), "str"):
                is_text |= column in _texts(index)
    texts = of("choice", "a", "b", "a", " B", *dict.fromkeys(compared), None)
    if _DATE.search(column):
        moments = of("choice", *(Node("call", "pandas:Timestamp", (day,)) for day in _DAYS))
        return of("guess", moments, INT)
    if compared or _TEXT.search(column):
        return texts
    return of("guess", texts, INT) if is_text else of("guess", of("union", _AMOUNT, INT), texts)
