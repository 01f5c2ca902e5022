"""Whether the code around a node allows for it failing."""

import ast
import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from techlead.guard.analysis.nodes import Function, last_name
from techlead.guard.analysis.source import Source

_ENVIRONMENT = re.compile(
    r"platform|version|\bos\.name\b|implementation|find_spec|\bhasattr\(|\bgetattr\(|sys\.modules"
    r"|(?<![a-z])(?:py\d+|pypy|win(?:32|dows)?|mswindows|linux|mac(?:os)?|darwin|posix|unix)(?![a-z])"
    r"|(?-i:\b_?(?:HAS|HAVE)_)|_available\b|_installed\b",
    re.I,
)
_EXPECTING = {"suppress", "raises", "assertRaises", "assertRaisesRegex", "assertRaisesMessage"}
_EXITS = (ast.Return, ast.Raise, ast.Continue)


def precaution(source: Source, node: ast.AST, errors: Collection[str]) -> str | None:
    """How the code allows for `node` raising one of `errors`, if it does."""
    for child, parent in pairwise(source.outward(node)):
        if _expects(parent, child, errors):
            return "the code expects that this may fail"
        if any(_ENVIRONMENT.search(ast.unparse(test)) for test in _conditions(parent, child)):
            return "it depends on a test of the platform, a version or what is available"
    return None


def _names_in(nodes: Collection[ast.expr]) -> set[str]:
    return {last_name(inner) for node in nodes for inner in ast.walk(node)}


def _expects(parent: ast.AST, child: ast.AST, errors: Collection[str]) -> bool:
    if isinstance(parent, ast.Try | ast.TryStar) and child not in parent.finalbody:
        kinds = [handler.type or ast.Name("BaseException") for handler in parent.handlers]
        # The fallback for an optional import is as optional as the import.
        is_covered = child in parent.body or "ImportError" in errors
        return is_covered and not _names_in(kinds).isdisjoint(errors)
    if isinstance(parent, ast.With) and child in parent.body:
        managers = [item.context_expr for item in parent.items]
        expecting = [manager for manager in managers if last_name(manager) in _EXPECTING]
        return not _names_in(expecting).isdisjoint(errors)
    return False


def _conditions(parent: ast.AST, child: ast.AST) -> Iterator[ast.expr]:
    """The tests in `parent` that decide whether `child` runs."""
    if isinstance(parent, ast.If | ast.IfExp) and child is not parent.test:
        yield parent.test
    elif isinstance(parent, ast.BoolOp) and isinstance(child, ast.expr):
        yield from parent.values[: parent.values.index(child)]
    elif isinstance(parent, ast.match_case) and parent.guard and child is not parent.guard:
        yield parent.guard
    elif isinstance(parent, ast.Match) and child is not parent.subject:
        yield parent.subject
    if isinstance(parent, Function | ast.ClassDef):
        yield from (
            decorator
            for decorator in parent.decorator_list
            if "skip" in last_name(decorator).lower()
        )
    block = getattr(parent, "body", None)
    if isinstance(block, list) and child in block and not isinstance(parent, ast.Module):
        for earlier in block[: block.index(child)]:
            if isinstance(earlier, ast.If) and isinstance(earlier.body[-1], _EXITS):
                yield earlier.test
