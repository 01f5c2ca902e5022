"""What the text of some functions says about the surroundings that they read."""

import ast
import re
from collections.abc import Sequence
from typing import Any

from techlead.guard.analysis.symbols import Symbols
from techlead.guard.checks.behavior.constants import code_of, constants_of
from techlead.guard.checks.behavior.likely_types import likely_shape
from techlead.guard.checks.behavior.probe.samples import is_format
from techlead.guard.checks.behavior.probe.shapes import UNKNOWN
from techlead.guard.checks.behavior.uses import find_document

_READING = {"open", "read_text", "read_bytes", "read_csv", "exists", "is_file", "isfile", "getsize"}
_BY_ZONE = {"fromtimestamp", "timestamp", "now", "today", "astimezone", "localtime", "mktime"}
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]+")
_MOST_TEXTS = 30


def surroundings_of(names: Sequence[str], tables: Sequence[Symbols]) -> dict[str, Any]:
    nodes = _nodes(names, tables)
    words = words_in(nodes)
    constants = constants_of(names, tables)
    texts = [text for text in constants if isinstance(text, str) and len(text) < 40]
    document = likely_shape(find_document(names, tables))
    long_texts = (node.value for node in nodes if isinstance(node, ast.Constant))
    return {
        "texts": texts[:_MOST_TEXTS],
        "numbers": [n for n in constants if not isinstance(n, str) and abs(n) < 1e12][:_MOST_TEXTS],
        "formats": [(text, 0) for text in long_texts if isinstance(text, str) and is_format(text)],
        "variables": list(filter(_VARIABLE.fullmatch, texts))
        if words & {"environ", "getenv"}
        else [],
        "reads_files": bool(words & _READING),
        "uses_zone": bool(words & _BY_ZONE),
        "document": None if document == UNKNOWN else document,
        "format": "csv" if "DictReader" in words else "json" if words & {"load", "loads"} else "",
        "errors": _errors(nodes),
        "cleans_up": _cleans_up(nodes),
        "tests_none": any(
            isinstance(node, ast.Compare) and getattr(node.comparators[0], "value", 0) is None
            for node in nodes
        ),
    }


def mentions_of(names: Sequence[str], tables: Sequence[Symbols]) -> list[str]:
    """The names and attributes that the code of `names` reads."""
    return sorted(words_in(_nodes(names, tables)))


def _nodes(names: Sequence[str], tables: Sequence[Symbols]) -> list[ast.AST]:
    return [
        node for symbols in tables for part in code_of(names, symbols) for node in ast.walk(part)
    ]


def words_in(nodes: list[ast.AST]) -> set[str]:
    return {
        word for node in nodes if (word := getattr(node, "attr", None) or getattr(node, "id", ""))
    }


def _errors(nodes: list[ast.AST]) -> list[str]:
    """What the code is ready for a collaborator to raise, as source."""
    caught = [
        ast.unparse(kind)
        for node in nodes
        if isinstance(node, ast.ExceptHandler) and node.type
        for kind in (node.type.elts if isinstance(node.type, ast.Tuple) else [node.type])
    ]
    is_ready = any(isinstance(node, ast.Try | ast.With | ast.AsyncWith) for node in nodes)
    if _cleans_up(nodes) and any(isinstance(node, ast.Await) for node in nodes):
        caught.append("__import__('asyncio').CancelledError")
    return [*dict.fromkeys(caught), "RuntimeError"] if is_ready else []


def _cleans_up(nodes: list[ast.AST]) -> bool:
    return any(isinstance(node, ast.Try) and node.finalbody for node in nodes)
