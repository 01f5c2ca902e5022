"""Syntax trees, built one at a time.

Early releases of Python 3.11 and 3.12 count a tree's depth in one variable for all threads, and
raise SystemError if a second tree is begun while the garbage collector holds up the first.
"""

import ast
import threading
import warnings
from functools import lru_cache
from typing import Any

from techlead.syntax.newer.lowering import lowered, parse_any_version
from techlead.syntax.newer.pieces import is_native

_BUILDING = threading.RLock()


def parse_python(text: str) -> ast.Module:
    """The tree of `text`, in the syntax of any Python 3. `newer/nodes.py` has the newer nodes."""
    with _BUILDING:
        return parse_any_version(text)


def check_compiles(text: str) -> None:
    """Raise SyntaxError unless `text` parses and, newer constructs aside, compiles."""
    try:
        compile(text, "<code>", "exec", dont_inherit=True)
    except SyntaxError:
        with _BUILDING:
            parse_any_version(text)
            compile(lowered(text), "<code>", "exec", dont_inherit=True)


@lru_cache(maxsize=8)
def has_newer_syntax(text: str) -> bool:
    """Whether `text` parses, but only as a Python that is newer than this one."""
    with _BUILDING, warnings.catch_warnings(action="ignore"):
        try:
            return not is_native(text) and bool(parse_any_version(text))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False


def parse_literal(text: str) -> Any:
    with _BUILDING:
        return ast.literal_eval(text)
