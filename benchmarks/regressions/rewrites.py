"""Mechanical rewrites of a release's functions, where they are sure to keep its behavior."""

import ast
import random
import re
import warnings
from collections.abc import Iterator
from itertools import cycle, islice
from types import CodeType

from benchmarks.behavior.rewriting import rewrites
from benchmarks.releases import Function

# Not "comparison mirrored", which changes what an overloaded operator gives, nor "comprehension to
# loop", which lets a variable out of its scope.
KINDS = (
    "result named",
    "branches swapped",
    "locals renamed",
    "for to while",
    "De Morgan",
    "helper extracted",
    "guard clause",
    "while to break",
)
_SEES_FRAMES = re.compile(r"\b(locals|vars|eval|exec|_getframe|currentframe|stack|f_back)\b")


def rewritten(function: Function, kind: str) -> str | None:
    """The function's code after one kind of rewrite, or None if that does not safely apply."""
    if function.node.col_offset not in (0, 4) or _SEES_FRAMES.search(function.code):
        return None
    # A method is rewritten in a class, which keeps its indentation and its docstring's.
    header, prefix = ("class Holder:\n", "Holder.") if function.node.col_offset else ("", "")
    with warnings.catch_warnings(action="ignore"):
        before = ast.unparse(ast.parse(header + function.code)) + "\n"
        after = dict(rewrites(before, prefix + function.node.name)).get(kind)
        if after is None or not _is_safe(function, kind, before, after):
            return None
    return after.removeprefix(header).lstrip("\n")


def draw(functions: dict[str, Function], count: int, seed: str) -> list[tuple[str, str]]:
    """Names of `functions` at random, each with a kind of rewrite. The kinds take turns."""
    chance = random.Random(seed)
    remaining = chance.sample(sorted(functions), len(functions))
    drawn: list[tuple[str, str]] = []
    for kind in islice(cycle(chance.sample(KINDS, len(KINDS))), count * len(KINDS)):
        if len(drawn) == count:
            break
        if name := next((name for name in remaining if rewritten(functions[name], kind)), None):
            remaining.remove(name)
            drawn.append((name, kind))
    return drawn


def _is_safe(function: Function, kind: str, before: str, after: str) -> bool:
    old, new = (compile(text, "", "exec") for text in (before, after))
    match kind:
        case "locals renamed":
            return list(_instructions(old)) == list(_instructions(new))
        case "for to while":
            hidden = r"(def|import|as) (iter|next)\b|\b(iter|next) *[=,:)]"
            return not re.search(hidden, function.file_text)
        case "helper extracted":
            # It would stop being a generator or a coroutine, or warn about another line.
            return not re.search(r"\b(yield|async|warn|warnings|stacklevel)\b", before)
    return True


def _instructions(code: CodeType) -> Iterator[tuple[bytes, tuple[str, ...]]]:
    """The bytecode, with the names in it other than those of local variables."""
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
