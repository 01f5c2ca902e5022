"""Noting which tests may depend on which functions, so that the others need not run again.

A test depends on a function that it enters. It may depend on any if it starts a process or reads
their source. And every test counts for a function whose work outlives the test that ran it, or that
may read what an earlier test has left.
"""

from __future__ import annotations

import collections
import linecache
import os
import re
import sys
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from .lasting_state import LastingState
from .tracing import Function

_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork")
_STARTS_UNSEEN = ("multiprocessing.popen_spawn_posix", "multiprocessing.popen_forkserver")
"""These modules start processes with no audit event."""
_ASKED_ON_IMPORT = re.compile(r"(\S*/)?(uname|ldconfig|gcc|ld|objdump|file|git|lsb_release)$")
"""Programs that libraries ask about the machine."""
_STACKS_READ = 50
"""For each function, in each test."""
_MOST_TESTS = 80
"""Once so many have entered, watching their state costs more than leaving others out saves."""


class Dependence:
    def __init__(self, functions: set[Function], root: str) -> None:
        self._functions, self._root = functions, root
        self._files = {file for file, _ in self._functions}
        self._names = {Path(file).name for file in self._files}
        self._entered: collections.Counter[Function] = collections.Counter()
        self._shared: set[Function] = set()
        self._state: LastingState | None = None
        self._as_imported = LastingState(root)
        self._modules_seen = self._tests_watched = 0
        self._has_started_a_process = False
        self._is_in_a_test = self._has_begun = False
        self.shared_fixtures = 0
        """How many fixtures that serve more than one test are being set up or torn down."""
        self.shared_values: dict[str, Any] = {}
        """What those fixtures gave, by their names."""
        sys.addaudithook(self._audit)

    def begin(self) -> None:
        self._is_in_a_test = self._has_begun = True
        for file in self._files:
            linecache.cache.pop(file, None)  # Or only the first test would be seen to read it.
        if self._modules_seen != len(sys.modules):
            self._modules_seen = len(sys.modules)
            for module in list(sys.modules.values()):
                if type(module) is ModuleType and str(vars(module).get("__file__")) in self._files:
                    self._as_imported.add_module(module)

    def note(self, frame: FrameType, function: Function) -> None:
        if function not in self._functions or function in self._shared:
            return
        self._entered[function] += 1
        is_inherited = self._entered[function] == 1 and self._as_imported.has_changed()
        if self._serves_others or is_inherited or self._tests_watched > _MOST_TESTS:
            self._shared.add(function)
        elif self._entered[function] <= _STACKS_READ:
            if self._state is None:
                self._state = LastingState(self._root)
                self._state.add(list(self.shared_values.values()))
                self._tests_watched += 1
            self._state.add_stack(frame)

    def give_up(self) -> None:
        """From here on nothing is known, so every test may depend on every function."""
        self._shared |= self._functions

    def end(self) -> list[Function]:
        """What the test that has just run may depend on."""
        entered, self._is_in_a_test = sorted(self._entered), False
        if self._state and self._state.has_changed():
            self._shared.update(entered)
        if self._has_started_a_process and _may_have_children():
            self.give_up()  # Such as a pool's worker, which later tests will use unseen.
        self._entered.clear()
        self._state, self._has_started_a_process = None, False
        return entered

    def shared(self) -> list[Function]:
        """What every test may depend on."""
        is_unseen = any(name in sys.modules for name in _STARTS_UNSEEN)
        return sorted(self._functions if is_unseen else self._shared)

    @property
    def _serves_others(self) -> bool:
        return not self._is_in_a_test or self.shared_fixtures > 0

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if event in _STARTS:
            self._has_started_a_process = self._is_in_a_test
            if self._is_in_a_test or not (details and _ASKED_ON_IMPORT.match(str(details[0]))):
                self._depend_on_all()
        elif event == "open" and str(details[0]).replace("\\", "/").split("/")[-1] in self._names:
            is_import = sys._getframe(1).f_code.co_name == "get_data"
            # After the tests, pytest reads lines to show with its warnings.
            if not is_import and (self._is_in_a_test or not self._has_begun):
                self._depend_on_all()

    def _depend_on_all(self) -> None:
        self._entered.update(dict.fromkeys(self._functions, 0))
        if self._serves_others:
            self.give_up()


def _may_have_children() -> bool:
    if sys.platform == "linux":
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return False
    return True
