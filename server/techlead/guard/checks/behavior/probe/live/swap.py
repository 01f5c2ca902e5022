"""Putting another version of a module in place in a running process.

Functions get new code where they are, so every reference to them follows. What cannot be done
faithfully, such as giving a class other bases, is refused.
"""

from __future__ import annotations
import __future__

import ast
import collections
import functools
import gc
import os
import re
import sys
from types import CodeType, FunctionType
from typing import Any, Callable, Iterator

from ..goals import functions_in, instrument, marked_functions, tree_of

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_FUTURE = __future__.annotations.compiler_flag


class NotSwappableError(Exception):
    """Its message says what changed that needs a fresh import."""


@functools.lru_cache(maxsize=None)
def plan_swap(file: str, loaded: str, text: str, other: str) -> Swap:
    """The way from the `loaded` text of `file` to `text`, marked for comparing with `other`."""
    return Swap(file, loaded, text, other)


class Swap:
    def __init__(self, file: str, loaded: str, text: str, other: str) -> None:
        self.file = file
        self._is_other = loaded != text
        self._flags = _FUTURE * ("from __future__ import annotations" in text)
        self._statements: list[tuple[str, CodeType]] = []
        self._removed: list[tuple[str, str]] = []
        self._defaults: dict[tuple[str, int], tuple[str, CodeType]] = {}
        self._changed_names: set[str] = set()
        self._has_fields: set[str] = set()
        before = dict(_codes(instrument(loaded, text if self._is_other else other, file)[0], ""))
        after = dict(_codes(instrument(text, other, file)[0], ""))
        names = marked_functions(loaded, text if self._is_other else other)
        unlike = tuple(f"{name}." for name in names | marked_functions(text, other))
        places = collections.Counter(
            (code.co_name, code.co_firstlineno) for code in before.values()
        )
        self._codes = {
            (code.co_name, code.co_firstlineno): after[path]
            for path, code in before.items()
            if path in after and places[code.co_name, code.co_firstlineno] == 1
            if (re.sub(r"#\d+", "", path) + ".").startswith(unlike)
        }
        self._after = after
        if self._is_other:
            self._compare(tree_of(loaded).body, tree_of(text).body, "")

    def prepare(self) -> Callable[[], None]:
        """Find what there is to replace, and give the function that does it."""
        real = os.path.realpath(self.file)
        modules = [m for m in list(sys.modules.values()) if _is_from(m, real)]
        found = [f for f in _functions_of(real) if _place(f) in self._codes]
        for function in found:
            is_nested = "<locals>" in function.__qualname__
            if (
                self._codes[_place(function)].co_freevars != function.__code__.co_freevars
                and not is_nested
            ):
                raise NotSwappableError(f"{function.__name__} began or ceased to use `super`")
        for module in modules:
            for owner in self._has_fields:
                kind = _owner(module, owner)
                is_plain = type(kind).__name__ in ("type", "ABCMeta")
                if (
                    not is_plain
                    or hasattr(kind, "__dataclass_fields__")
                    or hasattr(kind, "__attrs_attrs__")
                ):
                    raise NotSwappableError(f"the fields of {owner} changed")
        return lambda: self._apply(modules, found)

    def _apply(self, modules: list[Any], functions: list[FunctionType]) -> None:
        places = list(map(_place, functions))
        for function, place in zip(functions, places):
            if self._codes[place].co_freevars == function.__code__.co_freevars:
                function.__code__ = self._codes[place]
        for module in modules:
            before = dict(vars(module))
            for owner, code in self._statements:
                _run_in(module, owner, code)
            for owner, name in self._removed:
                delattr(_owner(module, owner), name)
            _follow_imports(before, vars(module))
        for function, place in zip(functions, places):
            if place in self._defaults:
                owner, code = self._defaults[place]
                scope = dict(vars(_owner(modules[0], owner)))
                exec(code, function.__globals__, scope)
                function.__defaults__ = scope[place[0]].__defaults__
                function.__kwdefaults__ = scope[place[0]].__kwdefaults__

    def _compare(self, old: list[Any], new: list[Any], owner: str) -> None:
        """Note what the body of a module or a class needs, beyond its functions' new code."""
        named = (*_FUNCTIONS, ast.ClassDef)
        plain = {_outside_functions(node) for node in old if not isinstance(node, named)}
        defined: dict[str, list[Any]] = {}
        for node in old:
            if isinstance(node, named):
                defined.setdefault(node.name, []).append(node)
        for node in new:
            if not isinstance(node, named):
                is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
                is_stale = isinstance(
                    node, (ast.Assign, ast.AnnAssign)
                ) and self._changed_names & _names(node, ast.Load)
                if not is_text and (_outside_functions(node) not in plain or is_stale):
                    self._add(owner, node)
                    self._has_fields.update(filter(None, [owner]))
            elif not defined.get(node.name):
                self._add(owner, node)
            elif _header(was := defined[node.name].pop(0)) != _header(node):
                raise NotSwappableError(f"the decorators or bases of {node.name} changed")
            elif isinstance(node, ast.ClassDef):
                self._compare(was.body, node.body, f"{owner}.{node.name}".lstrip("."))
            elif _defaults(was) != _defaults(node) or self._changed_names & _names(
                node.args, ast.Load
            ):
                line = min(part.lineno for part in (was, *was.decorator_list))
                bare = type(node)(**{**dict(ast.iter_fields(node)), "decorator_list": []})
                self._defaults[node.name, line] = (
                    owner,
                    self._compiled(ast.copy_location(bare, node)),
                )
                path = ".".join(
                    f"{part}#0" for part in f"{owner}.{node.name}".strip(".").split(".")
                )
                self._codes.setdefault((node.name, line), self._after[path])
        left = (node.name for nodes in defined.values() for node in nodes)
        kept = {node.name for node in new if isinstance(node, named)}
        self._removed += [
            (owner, name)
            for name in set(left) - kept
            if owner and not re.fullmatch(r"__.*[^_]", name)
        ]

    def _add(self, owner: str, node: Any) -> None:
        self._changed_names |= set() if isinstance(node, _FUNCTIONS) else _names(node, ast.Store)
        if owner and isinstance(node, _FUNCTIONS) and "super" in _names(node, ast.Load):
            raise NotSwappableError(f"the new method {node.name} uses `super`")
        code = self._compiled(node)
        if isinstance(node, _FUNCTIONS):
            # The whole module's code has the marks, and the class's private names.
            path = ".".join(f"{part}#0" for part in f"{owner}.{node.name}".strip(".").split("."))
            marked = self._after[path]
            constants = (
                marked if getattr(c, "co_name", "") == node.name else c for c in code.co_consts
            )
            code = code.replace(co_consts=tuple(constants))
        self._statements.append((owner, code))

    def _compiled(self, node: Any) -> CodeType:
        tree = ast.Module([node], [])
        code: CodeType = compile(tree, self.file, "exec", self._flags, dont_inherit=True)
        return code


def _codes(code: CodeType, prefix: str) -> Iterator[tuple[str, CodeType]]:
    """The code objects within `code`, each by a path such as `Cart#0.add#0`."""
    counts: collections.Counter[str] = collections.Counter()
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and inner.co_name.startswith("<generic"):
            yield from _codes(inner, prefix)
        elif isinstance(inner, CodeType):
            path = f"{prefix}{inner.co_name}#{counts[inner.co_name]}"
            counts[inner.co_name] += 1
            yield path, inner
            yield from _codes(inner, f"{path}.")


def _functions_of(real: str) -> list[FunctionType]:
    functions: list[Any] = gc.get_referrers(
        *(vars(m) for m in list(sys.modules.values()) if _is_from(m, real))
    )
    name = os.path.basename(real)  # noqa: PTH119
    return [
        f for f in functions if type(f) is FunctionType and f.__code__.co_filename.endswith(name)
    ]


def _is_from(module: Any, real: str) -> bool:
    file = vars(module).get("__file__") if type(module) is type(sys) else None
    return isinstance(file, str) and file[-6:] == real[-6:] and os.path.realpath(file) == real


def _place(function: FunctionType) -> tuple[str, int]:
    return function.__code__.co_name, function.__code__.co_firstlineno


def _owner(module: Any, name: str) -> Any:
    return functools.reduce(getattr, filter(None, name.split(".")), module)


def _run_in(module: Any, owner: str, code: CodeType) -> None:
    if not owner:
        exec(code, vars(module))
        return
    kind = _owner(module, owner)
    scope = dict(vars(kind))
    exec(code, vars(module), scope)
    for name, value in scope.items():
        if value is not vars(kind).get(name, scope) and name not in ("__dict__", "__weakref__"):
            is_mangled = name.startswith("__") and not name.endswith("__")
            setattr(kind, f"_{kind.__name__.lstrip('_')}{name}" if is_mangled else name, value)


def _follow_imports(before: dict[str, Any], after: dict[str, Any]) -> None:
    """Give a variable's new value to the package's other modules that imported the old."""
    package = after["__name__"].partition(".")[0]
    changed = {name: value for name, value in before.items() if after[name] is not value}
    for name, module in list(sys.modules.items()) if changed else ():
        if name.partition(".")[0] == package:
            shared = (
                key for key, value in changed.items() if vars(module).get(key, changed) is value
            )
            vars(module).update({key: after[key] for key in shared})


def _names(node: ast.AST, context: type) -> set[str]:
    found = (part for part in ast.walk(node) if isinstance(part, ast.Name))
    return {part.id for part in found if isinstance(part.ctx, context)}


def _header(node: Any) -> list[str]:
    parts = (*node.decorator_list, *getattr(node, "bases", ()), *getattr(node, "keywords", ()))
    return [str(isinstance(node, ast.ClassDef)), *map(ast.dump, parts)]


def _defaults(node: Any) -> list[str]:
    given = node.args
    named = (f"{a.arg}={ast.dump(d)}" for a, d in zip(given.kwonlyargs, given.kw_defaults) if d)
    return [*map(ast.dump, given.defaults), *named]


def _outside_functions(node: Any) -> str:
    """A statement's tree. Of an `if` or a `try` that defines functions, only that it does."""
    names = [name for name, _ in functions_in([node])]
    return " ".join(names) if names else ast.dump(node)
