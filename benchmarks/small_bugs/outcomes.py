"""A script that runs a project's tests in its own interpreter, and notes how each one ended.

A test is a function in the source, named `file::Class.function`. It fails if any case of it does.
Code under test says that it was reached by setting `builtins.reached_`.

    python outcomes.py RESULTS.json PYTEST_ARGUMENT...
"""

import builtins
import inspect
import json
import os
import resource
import signal
import sys
from collections.abc import Generator
from pathlib import Path

import pytest

_SECONDS_A_TEST = 20
_MEMORY = 4 << 30


class Outcomes:
    def __init__(self) -> None:
        self.found: dict[str, dict[str, bool]] = {}
        self._reports: list[pytest.TestReport] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        builtins.reached_, self._reports = False, []
        signal.alarm(_SECONDS_A_TEST)
        result = yield
        signal.alarm(0)
        # A decorator's wrapper has the test's name, and only pytest knows the test's file.
        if name := getattr(inspect.unwrap(getattr(item, "function", None)), "__qualname__", None):
            test = f"{os.path.relpath(item.reportinfo()[0], item.config.rootpath)}::{name}"
            now = {
                "failed": any(report.failed for report in self._reports),
                "passed": all(report.passed for report in self._reports),
                "reached": builtins.reached_,
            }
            before = self.found.get(test, now)
            self.found[test] = {key: before[key] or now[key] for key in now}
        return result


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("The test took too long."))
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    sys.path[0] = str(Path.cwd())
    plugin = Outcomes()
    pytest.main(sys.argv[2:], plugins=[plugin])
    Path(sys.argv[1]).write_text(json.dumps(plugin.found))
