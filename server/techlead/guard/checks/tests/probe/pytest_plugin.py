"""Reporting pytest's tests to the watcher, and running only the chosen ones."""

from __future__ import annotations

import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .watch import watcher

_watch = watcher()
_reports: list[tuple[Any, Any]] = []
unloadable_folders: list[str] = []
"""Those whose conftest.py cannot be imported, each with a separator at its end."""


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    """Report a conftest.py that cannot be imported. Pytest only prints that, and stops."""
    if not _watch.orders.get("command") and not _watch.is_in_a_test:
        # pytest-cov takes longer than many suites, for a report that nobody sees.
        early_config.known_args_namespace.cov_source = []
    failure = (yield).excinfo
    if failure and not _watch.is_in_a_test:
        error = failure[1]
        name = str(getattr(error, "path", None) or "pytest's set-up")
        _watch.broken(name, error.__cause__ or error)
        unloadable_folders.append(str(Path(name).resolve().parent) + os.sep)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Generator[None, Any, None]:
    dependence = _watch.dependence
    if not dependence or fixturedef.scope == "function":
        yield
        return

    def count(more: int) -> None:
        dependence.shared_fixtures += more

    count(1)
    # Finalizers run last to first, so these two enclose the fixture's own.
    fixturedef.addfinalizer(lambda: count(-1))
    outcome = yield
    fixturedef.addfinalizer(lambda: count(1))
    count(-1)
    if not outcome.excinfo:
        dependence.shared_values[fixturedef.argname] = outcome.get_result()


def pytest_collection_modifyitems(items: list[Any]) -> None:
    if _watch.orders.get("collect_only"):
        while items:
            _watch.collected(items.pop().nodeid)
    only = {file["path"]: file["only"] for file in _watch.orders["files"]}

    def is_chosen(item: Any) -> bool:
        if item.nodeid in _watch.left_out:
            return False
        if "tests" in _watch.orders:
            return item.nodeid in _watch.orders["tests"]
        names = only.get(os.path.realpath(getattr(item, "path", None) or item.fspath))
        own = item.nodeid.partition("::")[2]
        return not names or any(own == n or own.startswith((n + "::", n + "[")) for n in names)

    if not _watch.is_in_a_test:
        items[:] = [item for item in items if "::" not in item.nodeid or is_chosen(item)]


def pytest_exception_interact(node: Any, call: Any) -> None:
    if call.when == "collect" and not _watch.is_in_a_test:
        error = call.excinfo.value
        _watch.unloaded(node.nodeid, error.__cause__ or error)


def pytest_collectreport(report: Any) -> None:
    if report.skipped and not _watch.is_in_a_test:
        _watch.unloaded(report.nodeid, None)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: Any) -> Generator[None, Any, None]:
    if _watch.is_in_a_test:
        yield
        return
    _reports.clear()
    _watch.start(item.nodeid)
    yield
    failures = [(report, excinfo) for report, excinfo in _reports if report.failed]
    if failures:
        printed = "\n".join(text for _, text in _reports[-1][0].sections)
        report, excinfo = failures[0]
        # The error for an unknown fixture holds only its name. The report lists those that exist.
        listing = getattr(report.longrepr, "errorstring", "").partition("use 'pytest --")[0]
        _watch.finish("failed", excinfo and excinfo.value, " ".join(listing.split()), printed)
    elif any(report.skipped for report, _ in _reports):
        _watch.finish("skipped")
    elif any(report.when == "call" for report, _ in _reports):
        _watch.finish("passed")
    else:
        _watch.finish("failed", message="ended the test run early")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: Any) -> Generator[None, Any, None]:
    outcome = yield
    _reports.append((outcome.get_result(), call.excinfo))
