"""Signatures and docstrings, read from a library's source or stubs without importing them."""

import ast
import inspect
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

from techlead.syntax.newer.nodes import unparse
from techlead.syntax.outline import Statement, in_scope, outline, walk
from techlead.syntax.parsing import parse_literal, parse_python

_MOST_OVERLOADS = 3
_LONG_SIGNATURE = 400


@dataclass(frozen=True)
class Docs:
    signatures: tuple[str, ...] = ()
    text: str = ""
    has_members: bool = False
    """Whether it is a module or a class."""
    is_variable: bool = False


def module_docs(source: str) -> Docs:
    return Docs((), _docstring(outline(source).statements), has_members=True)


def docs_at(source: str, name: str, lines: Sequence[int]) -> Docs:
    """The docs of what is defined on `lines`: one thing, or a function's overloads."""
    found = [
        statement
        for statement in walk(outline(source).statements)
        if any(line in statement.head for line in lines)
    ]
    if not found or (list(lines) == [0] and not found[0].name and name not in found[0].code):
        return module_docs(source)
    if found[0].is_class:
        methods = list(in_scope(found[0].children))
        constructors = [method for method in methods if method.name == "__init__"]
        constructor = _docs_of(
            constructors or [method for method in methods if method.name == "__new__"]
        )
        text = _docstring(found[0].children) or constructor.text
        return Docs((_signature(found[0]), *constructor.signatures), text, has_members=True)
    return replace(_docs_of(found), is_variable=not found[0].name)


def _docs_of(found: Sequence[Statement]) -> Docs:
    plain = [
        statement
        for statement in found
        if not any("overload" in decorator.code for decorator in statement.decorators)
    ]
    signatures = list(dict.fromkeys(map(_signature, plain[-1:] or found)))
    if (more := len(signatures) - _MOST_OVERLOADS) > 0:
        signatures[_MOST_OVERLOADS:] = [f"(and {more} more overloads)"]
    return Docs(tuple(signatures), _first_docstring([*plain[-1:], *found]))


def _first_docstring(statements: Sequence[Statement]) -> str:
    return next(filter(None, (_docstring(statement.children) for statement in statements)), "")


def _docstring(block: Sequence[Statement]) -> str:
    if not block or not block[0].is_string:
        return ""
    try:
        with warnings.catch_warnings(action="ignore"):
            return inspect.cleandoc(str(parse_literal(block[0].source)))
    except (SyntaxError, ValueError):
        return ""


def _signature(statement: Statement) -> str:
    head = re.sub(r":\s*(\.\.\.)?$", "", statement.source)
    text = re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", " ".join(head.split()))
    if statement.is_function and len(text) > _LONG_SIGNATURE:
        text = _without_annotations(head) or text
    marks = [
        decorator.code for decorator in statement.decorators if _is_worth_showing(decorator.code)
    ]
    return " ".join([*(mark.partition("(")[0] for mark in marks), text])


def _is_worth_showing(decorator: str) -> bool:
    return bool(re.match(r"@[\w.]*(property|classmethod|staticmethod|deprecated)\b", decorator))


def _without_annotations(head: str) -> str:
    """A signature without its parameters' types, which matter less than their names."""
    try:
        function = parse_python(f"{head}: ...").body[0]
    except (SyntaxError, ValueError):
        return ""
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            node.annotation = None
    return unparse(function).rpartition(":")[0]
