"""Noting which tests may depend on which functions, so that the others need not run again.

A test depends on a function that it enters. It may depend on any if it starts a process or reads
their source. And every test may depend on a function whose result outlives the test that ran it.
"""

from __future__ import annotations

import collections
import contextlib
import dis
import re
import sys
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from .tracing import Function

_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork")
_STARTS_UNSEEN = ("multiprocessing.popen_spawn_posix", "multiprocessing.popen_forkserver")
"""These modules start processes with no audit event."""
_CACHE = re.compile(r"cache|CACHE|memo(?!ry)|MEMO(?!RY)|@\S*(Cache|singleton|lazy|reify|once)")
_STACKS_READ = 20
"""For each function, in each test."""


class Dependence:
    def __init__(self, functions: set[Function], root: str) -> None:
        self._functions, self._root = functions, root
        self._names = {Path(file).name for file, _ in functions}
        self._entered: collections.Counter[Function] = collections.Counter()
        self._shared: set[Function] = set()
        self._keeps_results: dict[CodeType, bool] = {}
        self._is_in_a_test = self._has_begun = self._is_reading = False
        self.shared_fixtures = 0
        """How many fixtures that serve more than one test are being set up."""
        sys.addaudithook(self._audit)

    def begin(self) -> None:
        self._is_in_a_test = self._has_begun = True

    def note(self, frame: FrameType, function: Function) -> None:
        self._entered[function] += 1
        if function not in self._shared and (
            self._serves_others
            or (self._entered[function] <= _STACKS_READ and self._is_kept(frame))
        ):
            self._shared.add(function)

    def give_up(self) -> None:
        """From here on nothing is known, so every test may depend on every function."""
        self._shared |= self._functions

    def end(self) -> list[Function]:
        """What the test that has just run may depend on."""
        entered, self._is_in_a_test = sorted(self._entered), False
        self._entered.clear()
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
            # Libraries ask `uname` and the like as they are imported.
            if self._is_in_a_test or event == "os.fork" or "py" in str(details[:2]):
                self._depend_on_all()
        elif event == "open" and self._is_named(details[0]) and not self._is_reading:
            is_import = sys._getframe(1).f_code.co_name == "get_data"
            # After the tests, pytest reads lines to show with its warnings.
            if not is_import and (self._is_in_a_test or not self._has_begun):
                self._depend_on_all()

    def _is_named(self, path: object) -> bool:
        return str(path).replace("\\", "/").rpartition("/")[2] in self._names

    def _depend_on_all(self) -> None:
        self._entered.update(dict.fromkeys(self._functions, 0))
        if self._serves_others:
            self.give_up()

    def _is_kept(self, frame: FrameType | None) -> bool:
        """Whether the project's code that led here may keep the result for later."""
        while frame is not None:
            code = frame.f_code
            if code.co_filename.startswith(self._root):
                if code not in self._keeps_results:
                    self._keeps_results[code] = self._may_keep_results(code)
                if self._keeps_results[code]:
                    return True
            frame = frame.f_back
        return False

    def _may_keep_results(self, code: CodeType) -> bool:
        if code.co_name == "<module>":
            return Path(code.co_filename).name != "manage.py"
        names = () if code.co_name.startswith("test") else (*code.co_names, *code.co_freevars)
        words = " ".join((*names, *self._decorators_of(code)))
        return bool(_CACHE.search(words)) or dis.opmap["STORE_GLOBAL"] in code.co_code[::2]

    def _decorators_of(self, code: CodeType) -> list[str]:
        self._is_reading = True
        lines = []
        with contextlib.suppress(Exception):  # A test may have replaced `open`.
            lines = Path(code.co_filename).read_text("utf-8", "replace").split("\n")
        self._is_reading = False
        head = lines[code.co_firstlineno - 1 :][:8]
        return [line for line in head if line.lstrip().startswith("@")]
