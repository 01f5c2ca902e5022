"""The imports from the standard library that a small model's code needs and lacks."""

import collections
import functools
import itertools
import math
import re
import sys
import typing
from collections.abc import Set

from techlead.syntax.outline import names_in

_QUALIFIER = re.compile(r"(?<![\w.])([a-z]\w+)\.\w")
_CALL = re.compile(r"(?<![\w.])(?<!def )(?<!class )([^\W\d]\w*)\(")
_MODULE_OF = {
    name: module.__name__
    for module in (math, itertools, functools, collections)
    for name in getattr(module, "__all__", dir(module))
    # `pow` is built in, and `log` is as often meant for messages.
    if not name.startswith("_") and name not in ("pow", "log")
}


def missing_imports(code: str, taken: Set[str]) -> list[str]:
    """Imports for the standard modules and well-known functions that `code` uses and lacks."""
    modules = set(_QUALIFIER.findall(code)) & sys.stdlib_module_names
    called = (set(_CALL.findall(code)) & _MODULE_OF.keys()) - taken
    otherwise_used = names_in(re.sub(r"\.\w+", "", _CALL.sub("(", code)))
    return [
        *(f"import {name}\n" for name in sorted(modules - _bare_names(code) - taken)),
        *sorted(f"from {_MODULE_OF[name]} import {name}\n" for name in called - otherwise_used),
    ]


def missing_typing_imports(code: str, taken: Set[str]) -> list[str]:
    hints = (_bare_names(code) & set(typing.__all__)) - taken
    return [f"from typing import {', '.join(sorted(hints))}\n"] if hints else []


def _bare_names(code: str) -> set[str]:
    return names_in(re.sub(r"\w+\.", "", code))
