"""Running docstring examples against a module. The docstrings come with the orders."""

from __future__ import annotations

import ast
import contextlib
import doctest
import importlib
import importlib.util
import os
import re
import sys
from types import ModuleType
from typing import Any

from .frameworks import set_up_django
from .watch import Watcher, watcher

_LOOSE = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def main() -> None:
    watch = watcher()
    try:
        set_up_django(watch.orders)
    except Exception as error:
        watch.broken("Django's settings", error)
    for order in watch.orders["modules"]:
        watch.start(f"import {order['name']}")
        try:
            module = _load(order["name"], order["path"])
        except BaseException as error:
            watch.finish("failed", error)
            continue
        watch.finish("imported")
        for docstring in order["docstrings"]:
            parser, names = doctest.DocTestParser(), dict(vars(module))
            test = parser.get_doctest(docstring["text"], names, docstring["name"], None, 0)
            _Runner(watch, test, docstring["ids"]).run(test)
    watch.emit("end")


def _load(name: str, path: str) -> ModuleType:
    """The module in this very file, even if its name belongs to another or to none."""
    if all(part.isidentifier() for part in name.split(".")):
        found = None
        with contextlib.suppress(ValueError):
            found = importlib.util.find_spec(name) if "." in name else _top_level(name)
        if found and found.origin and os.path.realpath(found.origin) == path:
            return importlib.import_module(name)
    loader = importlib.machinery.SourceFileLoader("_examined", path)
    spec = importlib.util.spec_from_file_location("_examined", path, loader=loader)
    assert spec is not None
    module = sys.modules["_examined"] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _top_level(name: str) -> Any:
    return None if name in sys.builtin_module_names else importlib.util.find_spec(name)


class _Runner(doctest.DocTestRunner):
    def __init__(self, watch: Watcher, test: doctest.DocTest, ids: list[str]) -> None:
        named = doctest.OPTIONFLAGS_BY_NAME
        flags = {name for name in watch.orders["flags"] if name in named and name != "FAIL_FAST"}
        super().__init__(verbose=False, optionflags=sum(named[name] for name in flags))
        self._watch = watch
        self._ids = {id(example): name for example, name in zip(test.examples, ids)}

    def report_start(self, out: Any, test: Any, example: doctest.Example) -> None:
        self._watch.start(self._ids[id(example)])

    def report_success(self, out: Any, test: Any, example: doctest.Example, got: str) -> None:
        self._watch.finish("passed")

    def report_failure(self, out: Any, test: Any, example: doctest.Example, got: str) -> None:
        if got.startswith("Traceback (most recent call last)"):
            got = got.strip().rpartition("\n")[2]
        want = (example.exc_msg or example.want).strip()
        said = f"gave {got.strip() or 'None'}, and should give {want or 'None'}"
        if "NUMBER" in self._watch.orders["flags"] and _agrees_as_far_as_shown(example.want, got):
            self._watch.finish("passed")
        else:
            self._watch.finish(
                "loosely" if _means_the_same(example, got) else "failed", message=said
            )

    def report_unexpected_exception(
        self, out: Any, test: Any, example: doctest.Example, exc_info: Any
    ) -> None:
        error = exc_info[1]
        # Raised by the example's own text: it is pseudo-code, or needs a name from a fixture.
        frame = exc_info[2].tb_next
        is_its_own = isinstance(error, (SyntaxError, NameError)) and not (frame and frame.tb_next)
        said = f"raised {self._watch.describe(error)['message']}"
        self._watch.finish("unrunnable" if is_its_own else "failed", error, said)


def _agrees_as_far_as_shown(want: str, got: str) -> bool:
    """Whether numbers agree to the digits shown, as with pytest's NUMBER option."""
    wanted, given = (re.split(r"(-?\d+\.\d+)", text) for text in (want, got))
    return wanted[::2] == given[::2] and all(
        abs(float(shown) - float(real)) <= 10 ** -len(shown.partition(".")[2])
        for shown, real in zip(wanted[1::2], given[1::2])
    )


def _means_the_same(example: doctest.Example, got: str) -> bool:
    """Whether the output differs from the example's only in how it is written.

    Examples that nobody runs are written by eye: other quotes, other spacing, `a == b`.
    """
    if not example.want:
        with contextlib.suppress(SyntaxError):
            is_a_claim = isinstance(ast.parse(example.source, mode="eval").body, ast.Compare)
            return is_a_claim and got == "True\n"
        return False
    if example.exc_msg:
        return got.partition(":")[0].rpartition(".")[2] == example.exc_msg.strip()
    if doctest.OutputChecker().check_output(example.want, got, _LOOSE):
        return True
    try:
        return bool(ast.literal_eval(example.want.strip()) == ast.literal_eval(got or "None"))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return False
