"""Calls that somebody wrote down: in docstrings, in the project's code and tests, or recorded."""

import ast
import contextlib
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from techlead.syntax.parsing import parse_python

_MOST = 30
"""Examples of one function from each of the two: text and recordings."""
_LONGEST = 2000
_BUILDERS = {"set", "frozenset", "range", "list", "tuple", "dict", "iter", "bytes", "bytearray"}
_BUILDERS |= {"float", "date", "datetime", "timedelta", "deque"}
_SIMPLE = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp, ast.keyword)


class Example(BaseModel):
    """A call that the project makes.

    Each argument is source, or "..." if it is not known. Only the probe evaluates them.
    """

    given: list[str]
    named: dict[str, str]
    imports: dict[str, str] = {}
    """The module of each name that does not come from the changed one."""
    recorded: bool = False


class _Recorded(BaseModel):
    path: str
    extra: list[str]
    named: dict[str, str]
    imports: dict[str, str]


def find_examples(
    names: Collection[str], texts: Sequence[str], callers: Sequence[str]
) -> dict[str, list[Example]]:
    """Calls to each of `names`, in the module's own `texts` and in the texts of its `callers`."""
    found: dict[str, dict[str, Example]] = {name: {} for name in names}
    by_last: dict[str, list[str]] = {}
    for name in names:
        by_last.setdefault(name.rpartition(".")[2], []).append(name)
    for text in (*texts, *callers):
        with contextlib.suppress(SyntaxError, ValueError):
            tree = parse_python(text)
            statements = list(_import_statements(tree))
            imports, modules = _imports(statements), _modules(statements)
            for call, values in _calls(tree, by_last):
                last = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
                for name in by_last.get(last, ()):
                    is_wanted = len(found[name]) < _MOST and _may_call(call, name, values, modules)
                    if is_wanted and (example := _example(call, values, imports)):
                        found[name].setdefault(repr((example.given, example.named)), example)
    return {name: list(examples.values()) for name, examples in found.items()}


def recorded_examples(calls: Sequence[Any], file: str, name: str) -> list[Example]:
    """The recorded calls to `name` in the project's `file`. They came from the sandbox."""
    examples = []
    for row in calls:
        if not isinstance(row, dict) or row.get("function") not in (name, f"{name}.__init__"):
            continue
        with contextlib.suppress(ValidationError):
            call = _Recorded.model_validate(row)
            if call.path.replace("\\", "/").endswith(f"/{file}"):
                fields = {"named": call.named, "imports": call.imports}
                examples.append(Example(given=call.extra, recorded=True, **fields))
    return examples[:_MOST]


def _import_statements(tree: ast.Module) -> Iterator[ast.Import | ast.ImportFrom]:
    pending: list[ast.AST] = [tree]
    for node in pending:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield node
        for block in ("body", "handlers", "cases", "orelse", "finalbody"):
            pending += getattr(node, block, ())


def _imports(statements: Sequence[ast.Import | ast.ImportFrom]) -> dict[str, str]:
    return {
        alias.name: node.module
        for node in statements
        if isinstance(node, ast.ImportFrom) and node.module and not node.level
        for alias in node.names
        if node.module.partition(".")[0] in sys.stdlib_module_names or alias.name[0].isupper()
    }


def _modules(statements: Sequence[ast.Import | ast.ImportFrom]) -> set[str]:
    """The names that are imported from outside the standard library."""
    return {
        alias.asname or alias.name.partition(".")[0]
        for node in statements
        for alias in node.names
        if (getattr(node, "module", None) or alias.name).partition(".")[0]
        not in sys.stdlib_module_names
    }


def _may_call(call: ast.Call, name: str, values: dict[str, ast.expr], modules: set[str]) -> bool:
    """Whether `call` is likely to mean `name`, and not something else that is called the same."""
    if not isinstance(call.func, ast.Attribute):
        return True
    base, owner = call.func.value, name.rpartition(".")[0].rpartition(".")[2]
    written = ast.unparse(base)
    if not owner:
        return written.partition(".")[0] in modules
    made = ast.unparse(values.get(written, base))
    return written == "self" or owner.lower() in f"{made} {written}".lower().replace("_", "")


def _calls(tree: ast.AST, names: Collection[str]) -> Iterator[tuple[ast.Call, dict[str, ast.expr]]]:
    """Each call in order, with what was last assigned to each variable before it."""
    values: dict[str, ast.expr] = {}
    pending = [tree]
    while pending:
        node = pending.pop()
        pending += reversed(list(ast.iter_child_nodes(node)))
        match node:
            case ast.Assign([ast.Name(name)], value):
                values[name] = value
            case ast.arg(name) | ast.For(ast.Name(name)) | ast.comprehension(ast.Name(name)):
                values.pop(name, None)
            case ast.Call():
                yield node, values
            case ast.Expr(ast.Constant(str(text))) if any(f"{name}(" in text for name in names):
                pending += reversed(list(_code_in(text, names)))


def _code_in(docstring: str, names: Collection[str]) -> Iterator[ast.AST]:
    """The assignments of a docstring's doctests, and calls anywhere in it, prose included."""
    text = re.sub(r"(?m)^\s*\.\.\. ", " ", docstring)
    words = "|".join(map(re.escape, names))
    for found in re.finditer(rf">>> (\w+ = )|\b(?:{words})\(", text):
        start = found.start(1) if found[1] else found.start()
        rest = text[start : start + _LONGEST] + "\n"
        for end in list(re.finditer(r"\n" if found[1] else r"\)", rest))[:40]:
            with contextlib.suppress(SyntaxError, ValueError):
                yield parse_python(rest[: end.end()])
                break


def _example(
    call: ast.Call, values: dict[str, ast.expr], imports: dict[str, str]
) -> Example | None:
    def spell(node: ast.expr) -> str:
        node = values.get(node.id, node) if isinstance(node, ast.Name) else node
        source = ast.unparse(node) if _is_plain(node) else "..."
        return source if len(source) < _LONGEST else "..."

    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return None
    given = list(map(spell, call.args))
    named = {keyword.arg: spell(keyword.value) for keyword in call.keywords if keyword.arg}
    sources = [*given, *named.values()]
    if sources and set(sources) == {"..."}:
        return None
    used = {name: module for name, module in imports.items() if any(name in s for s in sources)}
    return Example(given=given, named=named, imports=used)


def _is_plain(node: ast.AST) -> bool:
    """Whether `node` means the same wherever it stands."""
    match node:
        case ast.Call(ast.Name(name), given, named) if name in _BUILDERS or name[0].isupper():
            return "Mock" not in name and all(map(_is_plain, (*given, *named)))
        case ast.Attribute(ast.Name(name)):
            return name[0].isupper()
        case ast.Name(name):
            return name in ("len", "str", "int", "abs", "bool", "sum", "min", "max")
        case ast.Lambda(given, body):
            known = {parameter.arg for parameter in given.args} | {"len", "str", "int", "abs"}
            return all(node.id in known for node in ast.walk(body) if isinstance(node, ast.Name))
    inside = (
        child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr | ast.keyword)
    )
    return isinstance(node, _SIMPLE) and all(map(_is_plain, inside))
