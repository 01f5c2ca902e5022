"""A script that tries functions' older code against a project's tests, in its own interpreter.

Tests are collected once. One pass notes which test enters which function. Each trial then swaps one
function's code in a forked process, and runs only the tests that entered it.

    python trials.py ORDERS.json RESULTS.json PYTEST_ARGUMENT...
"""

import __future__

import ast
import builtins
import gc
import inspect
import json
import os
import resource
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

_SECONDS_A_TEST = 8
_MEMORY = 4 << 30
_LOOPBACK = (None, "", "localhost", "127.0.0.1", "::1")


class Trials:
    """The pytest plugin that takes the place of its loop over the tests."""

    def __init__(self, orders: dict[str, Any], results: Path) -> None:
        self._orders = orders
        self._results = results

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        wanted, targets = self._orders["tests"], self._orders["functions"]
        items = [item for item in session.items if wanted is None or _names(item) & set(wanted)]
        live: dict[str, list[FunctionType]] = {}
        for function in gc.get_objects():
            if type(function) is FunctionType and _target(function) in targets:
                live.setdefault(_target(function), []).append(function)
        gc.freeze()
        baseline = _forked(partial(self._baseline, items, live))
        if baseline is None:
            raise RuntimeError("The tests ended their process.")
        trials = {
            target: self._trial(target, live[target], items, baseline)
            for target in targets
            if target in live
        }
        self._results.write_text(json.dumps({"tests": baseline, "trials": trials}))
        return True

    def _baseline(
        self, items: list[pytest.Item], live: dict[str, list[FunctionType]]
    ) -> dict[str, Any]:
        """Each test's error, its seconds and the functions that it enters."""
        entered: set[str] = set()
        builtins.note_entry_ = entered.add
        for target, functions in live.items():
            node = _parsed(self._orders["functions"][target]["new"])
            node.body.insert(0, ast.parse(f"note_entry_({target!r})").body[0])
            for function in functions:
                function.__code__ = _defined(node, function).__code__
        found = {}
        for item, following in zip(items, [*items[1:], None], strict=False):
            entered.clear()
            started = time.process_time(), time.monotonic()
            error = _error(item, following)
            # On a busy machine the clock overstates work, but it alone shows a test that sleeps.
            seconds = max(time.process_time() - started[0], (time.monotonic() - started[1]) / 4)
            found[item.nodeid] = {"error": error, "seconds": seconds, "entered": sorted(entered)}
        return found

    def _trial(
        self,
        target: str,
        functions: list[FunctionType],
        items: list[pytest.Item],
        baseline: dict[str, Any],
    ) -> dict[str, Any]:
        entering = {
            test: result["seconds"]
            for test, result in baseline.items()
            if result["error"] is None and target in result["entered"]
        }
        chosen, seconds = set(), 0.0
        for test in sorted(entering, key=entering.get):
            if seconds < self._orders["seconds"]:
                chosen.add(test)
                seconds += entering[test]
        selected = [item for item in items if item.nodeid in chosen]
        if not selected:
            return {"outcome": "unreached"}

        def with_older_code() -> dict[str, Any]:
            node = _parsed(self._orders["functions"][target]["old"])
            for function in functions:
                older = _defined(node, function, with_defaults=True)
                function.__code__ = older.__code__
                function.__defaults__ = older.__defaults__
                function.__kwdefaults__ = older.__kwdefaults__
            return _first_failure(selected)

        result = _forked(with_older_code) or {"outcome": "unclear"}
        if result["outcome"] == "failed":
            alone = [item for item in selected if item.nodeid == result["test"]]
            if _forked(partial(_first_failure, alone)) != {"outcome": "passed"}:
                return {"outcome": "unclear"}
        return result


def _target(function: FunctionType) -> str:
    code = function.__code__
    return f"{code.co_filename.removeprefix(f'{Path.cwd()}/')}::{code.co_qualname}"


def _names(item: pytest.Item) -> set[str]:
    """A test's id, and where its function is defined, which may be in a base class."""
    function = inspect.unwrap(getattr(item, "function", None))
    function = getattr(function, "__func__", function)
    defined = {_target(function)} if isinstance(function, FunctionType) else set()
    return {item.nodeid, item.nodeid.partition("[")[0], *defined}


def _parsed(code: str) -> ast.FunctionDef:
    node = ast.parse(code).body[0]
    node.decorator_list = []
    return node


def _defined(
    node: ast.FunctionDef, like: FunctionType, *, with_defaults: bool = False
) -> FunctionType:
    """`node` as a function, defined in the module and in a class of the name that `like` is."""
    if not with_defaults:
        node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    holder = like.__code__.co_qualname.rpartition(".")[0].rpartition(".")[2]
    tree = ast.parse(f"class {holder}: ..." if holder else "...")
    (tree.body[0] if holder else tree).body = [node]
    flags = __future__.annotations.compiler_flag
    found: dict[str, Any] = {}
    exec(compile(tree, like.__code__.co_filename, "exec", flags), dict(like.__globals__), found)
    members = vars(found[holder]) if holder else found
    functions = (getattr(member, "__func__", member) for member in members.values())
    return next(function for function in functions if isinstance(function, FunctionType))


def _first_failure(items: list[pytest.Item]) -> dict[str, Any]:
    for item, following in zip(items, [*items[1:], None], strict=True):
        if (error := _error(item, following)) is not None:
            outcome = "unclear" if error == "skipped" else "failed"
            return {"outcome": outcome, "test": item.nodeid, "error": error}
    return {"outcome": "passed"}


def _error(item: pytest.Item, following: pytest.Item | None) -> str | None:
    """Run a test, and say why it did not pass."""
    signal.alarm(_SECONDS_A_TEST)
    try:
        reports = runtestprotocol(item, log=False, nextitem=following)
    finally:
        signal.alarm(0)
    for report in reports:
        if not report.passed:
            return "skipped" if report.skipped else report.longreprtext[-2000:]
    return None


def _forked(work: Callable[[], Any]) -> Any:
    """What `work` returns in a process of its own, or None if it raises."""
    with tempfile.TemporaryFile("w+") as file:
        if (child := os.fork()) == 0:
            try:
                json.dump(work(), file)
                file.flush()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        file.seek(0)
        return json.loads(file.read() or "null")


def _time_out(*_arguments: object) -> None:
    # Again and again, in case the test catches it.
    signal.alarm(1)
    pytest.fail("The test took too long.")


def _stay_on_loopback(event: str, arguments: tuple[Any, ...]) -> None:
    match event, arguments:
        case ("socket.getaddrinfo", (host, *_)) | ("socket.connect", (_, (host, *_))):
            if (host.decode() if isinstance(host, bytes) else host) not in _LOOPBACK:
                raise OSError("The tests may not use the network.")


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, _time_out)
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    sys.addaudithook(_stay_on_loopback)
    sys.path[0] = str(Path.cwd())
    plugin = Trials(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]))
    pytest.main(sys.argv[3:], plugins=[plugin])
