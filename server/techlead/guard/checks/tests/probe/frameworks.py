"""Starting the project's tests with whatever the project has: pytest, Django or unittest."""

from __future__ import annotations

import gc
import importlib
import importlib.util
import inspect
import os
import re
import runpy
import subprocess
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .watch import Watcher, watcher

_PLUGIN = f"{__package__}.pytest_plugin"
_ABOUT_ASSERTIONS = re.compile(rb"AssertionError|pytester|testdir")


def main() -> None:
    watch = watcher()
    orders = watch.orders
    if orders["command"]:
        code = _run_command(orders["command"])
        watch.emit("result", test=orders["command_name"], **_ending(code))
    elif orders["django"] and not _has("pytest_django"):
        _run_django(watch)
    elif _has("pytest"):
        _import_for_good("pytest")
        _run_pytest(watch)
    else:
        _run_unittest(watch)
    watch.emit("end")


def set_up_django(orders: dict[str, Any]) -> None:
    if orders["django"] and _has("django"):
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", orders["django"]["settings"])
        importlib.import_module("django").setup()


def watch_unittest(watch: Watcher) -> None:
    """Report every test case that runs, whichever runner it is given to."""
    run = unittest.TestCase.run

    def watched(case: unittest.TestCase, result: Any = None) -> Any:
        if watch.is_in_a_test or result is None:
            return run(case, result)
        if watch.orders.get("collect_only"):
            _collect(case, watch)
            return result
        if case.id() in watch.left_out:
            return result
        spy: Any = _Spy(result)
        watch.start(case.id())
        run(case, spy)
        watch.finish(spy.status, spy.error)
        return result

    unittest.TestCase.run = watched  # type: ignore[method-assign,assignment]


def _collect(case: unittest.TestCase, watch: Watcher) -> None:
    """Discovery makes a test of a module that it cannot import, and keeps only the error's text."""
    if type(case).__name__ != "_FailedTest":
        watch.collected(case.id())
        return
    module = case.id().partition("_FailedTest.")[2]
    try:
        importlib.import_module(module)
    except BaseException as error:
        watch.unloaded(module, error)


class _Spy:
    def __init__(self, result: Any) -> None:
        self._result = result
        self.status = "skipped"
        self.error: BaseException | None = None

    def __getattr__(self, name: str) -> Any:
        real = getattr(self._result, name)
        if name not in ("addSuccess", "addError", "addFailure", "addSubTest"):
            return real

        def noted(*arguments: Any) -> Any:
            if name == "addSuccess":
                self.status = "passed"
            elif arguments[-1] is not None:
                self.status, self.error = "failed", self.error or arguments[-1][1]
            return real(*arguments)

        return noted


def _has(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def _import_for_good(module: str) -> None:
    """Import a module, and spare the garbage collector its objects: pytest collects often."""
    importlib.import_module(module)
    if hasattr(gc, "freeze"):  # PyPy has none.
        gc.freeze()


def _ending(code: int) -> dict[str, str]:
    return {"status": "failed" if code else "passed", "message": f"exited with status {code}"}


def _run_command(command: list[str]) -> int:
    """Run the project's test command.

    Every Python process that it starts joins the watch, through `sitecustomize`.
    """
    here = Path(__file__).parent
    paths = [str(here / "startup"), os.environ.get("PYTHONPATH", ""), str(here.parent)]
    plugins = [os.environ.get("PYTEST_PLUGINS", ""), _PLUGIN]
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "PYTEST_PLUGINS": ",".join(filter(None, plugins)),
    }
    words = [sys.executable if command[0] == "python" else command[0], *command[1:]]
    try:
        return subprocess.call(words, env=environment)
    except OSError as error:
        print(f"{command[0]} cannot be started: {error.strerror}")
        return 127


def _run_pytest(watch: Watcher) -> None:
    if watch.orders["django"]:
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", watch.orders["django"]["settings"])
    options = ["-q", "--tb=no", "--maxfail=0", "--continue-on-collection-errors", "-p", _PLUGIN]
    options += watch.orders.get("pytest_options", [])
    if watch.orders.get("is_terse") and not any(map(_reads_assertions, watch.orders["files"])):
        options.append("--assert=plain")  # Rewriting them takes most of the time of collecting.
    # With no file named, pytest collects what the project's settings say.
    files = [file["path"] for file in watch.orders["files"] if not watch.orders.get("collect_only")]
    try:
        while True:
            importlib.import_module("pytest").main([*options, "--color=no", *files])
            # A conftest.py that cannot be loaded stops pytest, even for the tests of other folders.
            folders = tuple(importlib.import_module(_PLUGIN).unloadable_folders)
            rest = [file for file in files if not file.startswith(folders)]
            if rest in ([], files):
                break
            files = rest
    except Exception as error:  # As from a plugin that loads the project's settings.
        watch.broken("pytest", error)


def _reads_assertions(file: dict[str, Any]) -> bool:
    """Whether its tests may depend on the messages that pytest gives to failed assertions."""
    return bool(_ABOUT_ASSERTIONS.search(Path(file["path"]).read_bytes()))


def _run_django(watch: Watcher) -> None:
    watch_unittest(watch)
    manage = watch.orders["django"]["manage"]
    labels = [
        file["module"] + (f".{name.replace('::', '.')}" if name else "")
        for file in watch.orders["files"]
        for name in file["only"] or [""]
    ]
    labels = watch.orders.get("tests", labels)
    sys.argv = [manage, "test", "--noinput", *labels]
    sys.path.insert(0, str(Path(manage).parent))
    try:
        runpy.run_path(manage, run_name="__main__")
    except SystemExit:
        pass  # That is how it says that a test failed.
    except Exception as error:
        watch.broken("Django's test runner", error)


def _run_unittest(watch: Watcher) -> None:
    watch_unittest(watch)
    for file in watch.orders["files"]:
        sys.path.append(str(Path(file["path"]).parent))
        result = unittest.TestResult()
        try:
            module = importlib.import_module(file["module"])
        except BaseException as error:
            watch.unloaded(file["module"], None if isinstance(error, unittest.SkipTest) else error)
            continue
        unittest.TestSuite(_tests_in(module, file["only"])).run(result)
        for holder, text in result.errors:
            if not isinstance(holder, unittest.TestCase):  # Such as a failed `setUpClass`.
                watch.emit("broken", test=holder.id(), message=text.strip().rpartition("\n")[2])


def _tests_in(module: Any, only: list[str] | None) -> Iterator[Any]:
    """Its test cases, and those of its pytest-style tests that need nothing from pytest."""
    only = [name.partition("::")[0] for name in only or ()]
    for name, value in list(vars(module).items()):
        if getattr(value, "__module__", None) != module.__name__ or (only and name not in only):
            continue
        if inspect.isclass(value) and issubclass(value, unittest.TestCase):
            yield unittest.defaultTestLoader.loadTestsFromTestCase(value)
        elif inspect.isclass(value) and name.startswith("Test") and "__init__" not in vars(value):
            methods = (
                getattr(value(), attribute)
                for attribute in vars(value)
                if attribute.startswith("test")
            )
            if not any(attribute.startswith("setup") for attribute in dir(value)):
                yield from (_Plain(method) for method in methods if _is_plain(method))
        elif name.startswith("test") and _is_plain(value):
            yield _Plain(value)


def _is_plain(test: Any) -> bool:
    is_lazy = inspect.iscoroutinefunction(test) or inspect.isgeneratorfunction(test)
    return inspect.isroutine(test) and not is_lazy and not inspect.signature(test).parameters


class _Plain(unittest.FunctionTestCase):
    def id(self) -> str:
        function: Any = vars(self)["_testFunc"]
        return f"{function.__module__}.{function.__qualname__}"
