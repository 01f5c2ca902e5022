"""Syntax trees, built one at a time.

Early releases of Python 3.11 and 3.12 count a tree's depth in one variable for all threads, and
raise SystemError if a second tree is begun while the garbage collector holds up the first.
"""

import ast
import threading
from typing import Any

_BUILDING = threading.RLock()


def parse_python(text: str) -> ast.Module:
    with _BUILDING:
        return ast.parse(text)


def parse_literal(text: str) -> Any:
    with _BUILDING:
        return ast.literal_eval(text)
