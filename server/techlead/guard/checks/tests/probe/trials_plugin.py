"""Giving the tests that pytest has collected to the trials, in place of running them once."""

from __future__ import annotations

from typing import Any

import pytest

from .trials import run_trials
from .trials_forks import on_error


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    config.option.dist = "no"  # With xdist's workers, this process would collect nothing.
    config.option.tbstyle = "no"


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(call: Any) -> None:
    for end in on_error if call.excinfo else ():
        end()


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> bool:
    def run(items: list[Any]) -> None:
        for item, following in zip(items, [*items[1:], None]):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)

    def name(item: Any) -> str:
        return ".".join(item.nodeid.partition("[")[0].split("::")[1:])

    for item in session.items:  # Describing a failure takes longer than most tests.
        item.repr_failure = lambda *_, **__: ""
    run_trials([(name(item), item) for item in session.items], run)
    return True
