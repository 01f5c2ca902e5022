"""Putting another text of a function, or of a constant, into a process that has imported it."""

from __future__ import annotations
import __future__

import ast
import contextlib
import gc
import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, Iterator


class Swap:
    """An outermost function or assignment. Only its text is compiled, however long its file."""

    def __init__(self, unit: dict[str, Any], functions: list[FunctionType]) -> None:
        self.path: str = unit["path"]
        self.start: int = unit["start"]
        self.text: str = unit["text"]
        self._name, self._owner = unit["name"], unit["owner"]
        self._lines = decode_source(Path(self.path).read_bytes()).split("\n")
        self._modules = [
            module
            for module in list(sys.modules.values())
            if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
            and file.endswith(Path(self.path).name)
            and os.path.realpath(file) == self.path
        ]
        places = {
            (code.co_name, code.co_firstlineno): key
            for key, code in _nested(self.compiled(self.text), ())
        }
        self._live = [
            (function, places[place])
            for function in functions
            if (place := (function.__code__.co_name, function.__code__.co_firstlineno)) in places
            and os.path.realpath(function.__code__.co_filename) == self.path
        ]
        self._defaults = _defaults(self._in_place(self.text)) if self._name else ""

    def compiled(self, text: str) -> CodeType:
        flags = __future__.annotations.compiler_flag
        code: CodeType = compile(self._in_place(text), self.path, "exec", flags, dont_inherit=True)
        return code

    def install(self, text: str, code: CodeType) -> None:
        """`code` is `text`, compiled. It is for a fork."""
        if not self._modules:
            self._install_on_import(text)
        elif not self._name:
            self._assign(code)
        new = dict(_nested(code, ()))
        for function, key in self._live:
            function.__code__ = new.get(key, function.__code__)
            if key[-1][0] == self._name and (function.__defaults__ or function.__kwdefaults__):
                self._set_defaults(function, _defaults(self._in_place(text)))

    @property
    def can_be_undone(self) -> bool:
        return bool(self._name and self._modules)

    @contextlib.contextmanager
    def installed(self, text: str, code: CodeType) -> Iterator[None]:
        old = [(own, own.__code__, own.__defaults__, own.__kwdefaults__) for own, _ in self._live]
        self.install(text, code)
        yield
        for own, was, plain, named in old:
            own.__code__, own.__defaults__, own.__kwdefaults__ = was, plain, named

    def _in_place(self, text: str) -> str:
        """`text` on its own lines, and in its class, which private names and `super` depend on."""
        if not text[0].isspace():
            return "\n" * self.start + text
        head = f"class {self._owner}:" if self._owner else "if True:"
        return "\n" * (self.start - 1) + f"{head}\n{text}"

    def _set_defaults(self, function: FunctionType, defaults: str) -> None:
        if defaults != self._defaults:
            model = eval(defaults, function.__globals__)
            function.__defaults__ = model.__defaults__
            function.__kwdefaults__ = model.__kwdefaults__

    def _assign(self, code: CodeType) -> None:
        for names in map(vars, self._modules):
            old = dict(names)
            exec(code, names)
            for name in (name for name in old if names[name] is not old[name]):
                for module in list(sys.modules.values()):  # Those that have imported it by name.
                    if getattr(module, "__dict__", {}).get(name, code) is old[name]:
                        setattr(module, name, names[name])

    def _install_on_import(self, text: str) -> None:
        stop = self.start + self.text.count("\n")
        whole = "\n".join([*self._lines[: self.start], text.rstrip("\n"), *self._lines[stop:]])
        get_code = SourceFileLoader.get_code

        def get_new_code(loader: Any, name: str) -> Any:
            if os.path.realpath(loader.path) != self.path:
                return get_code(loader, name)
            return compile(whole, self.path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = get_new_code  # type: ignore[method-assign,assignment]


def live_functions() -> list[FunctionType]:
    """Every function in the process, wherever a decorator or a table has put it."""
    if hasattr(gc, "unfreeze"):
        gc.unfreeze()
    return [found for found in gc.get_objects() if type(found) is FunctionType]


def _nested(code: CodeType, key: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], CodeType]]:
    """The code inside `code`, each under a key that an edit of some lines leaves as it is."""
    names: list[str] = []
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            own = (*key, (inner.co_name, names.count(inner.co_name)))
            names.append(inner.co_name)
            yield own, inner
            yield from _nested(inner, own)


def _defaults(source: str) -> str:
    """A lambda with the defaults of the first function in `source`."""
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
    given = next(node for node in ast.walk(ast.parse(source)) if isinstance(node, kinds)).args
    plain = [
        f"_{number}=({ast.get_source_segment(source, value)})"
        for number, value in enumerate(given.defaults)
    ]
    named = [
        f"{argument.arg}=({ast.get_source_segment(source, value)})"
        for argument, value in zip(given.kwonlyargs, given.kw_defaults)
        if value
    ]
    return f"lambda {', '.join([*plain, '*_', *named])}: None"
