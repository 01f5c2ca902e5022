"""The same surroundings for every call: clock, chance, module state and an empty folder."""

from __future__ import annotations

import collections
import contextlib
import copy
import logging
import os
import random
import selectors
import shutil
import sys
import tempfile
import time
import types
import warnings
from pathlib import Path
from typing import Any, Iterator

_MUTABLE = (list, dict, set, collections.deque)
_LARGEST = 500
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_FILE_EVENTS = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "shutil.rmtree"), 1),
    **dict.fromkeys(("os.chmod", "os.chown", "os.utime"), 1),
    **dict.fromkeys(("os.rename", "os.link", "os.symlink", "shutil.move"), 2),
}
_OUTSIDE_EVENTS = {
    **dict.fromkeys(("socket.connect", "socket.bind", "socket.sendto"), "use the network"),
    **dict.fromkeys(("socket.getaddrinfo", "socket.gethostbyname"), "use the network"),
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.exec", "os.fork"), "start a program"),
    **dict.fromkeys(("os.posix_spawn", "os.spawn", "os.startfile"), "start a program"),
    **dict.fromkeys(("os.kill", "os.killpg"), "signal a process"),
}


class Stopped(BaseException):
    """Ends a call. It is no `Exception`, so that the code under test does not catch it."""


class Isolation:
    """Keeps the effects of one call from the next.

    Make it before the project is imported, which may bind the functions that it replaces.
    """

    def __init__(self, folder: Path, epoch: float) -> None:
        self.blocked = ""
        """What the current call tried to do, that made-up inputs must not be allowed to."""
        self._epoch = self._now = epoch
        self._home = os.path.realpath(folder) + os.sep
        self._folder = Path(self._home, "work")
        self._folder.mkdir(parents=True)
        self._guarding = self._has_written = False
        self._saved: list[tuple[Any, Any]] = []
        self._bindings: list[tuple[Any, dict[str, Any]]] = []
        self._caches: list[Any] = []
        self._module: dict[str, Any] = {}
        tempfile.tempdir = self._home
        for name in ("time", "monotonic", "perf_counter"):
            setattr(time, name, lambda: self._now)
            setattr(time, f"{name}_ns", lambda: int(self._now * 1e9))
        time.sleep = self.advance  # type: ignore[assignment]
        os.urandom = random._urandom = self._bytes  # type: ignore[attr-defined]
        selectors.DefaultSelector = _impatient_selector(self)  # type: ignore[misc]
        random.seed(0)
        # Warnings and log records carry line numbers, which any change moves.
        warnings.simplefilter("ignore")
        logging.disable(logging.CRITICAL)
        sys.addaudithook(self._audit)

    def advance(self, seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        self._now += seconds

    def remember(self, module: types.ModuleType) -> None:
        """Note the state of the freshly imported `module`, to which every input returns."""
        self._module = vars(module)
        classes = [
            value
            for value in self._module.values()
            if type(value) is type and value.__module__ == module.__name__
        ]
        for owner in (module, *classes):
            self._bindings.append((owner, dict(vars(owner))))
            for name, value in vars(owner).items():
                if type(value).__name__ == "_lru_cache_wrapper":
                    self._caches.append(value)
                elif type(value) is types.FunctionType:
                    for default in (
                        *(value.__defaults__ or ()),
                        *(value.__kwdefaults__ or {}).values(),
                    ):
                        self._save(default)
                elif not name.startswith("__"):
                    self._save(value)

    @contextlib.contextmanager
    def fresh(self, variant: int) -> Iterator[None]:
        """The surroundings of one input. Each `variant` has its own luck and time of day."""
        self._restore()
        os.chdir(self._folder)
        self._now, self.blocked = self._epoch + variant * 100_003.7, ""
        random.seed(variant)
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(variant)
        self._guarding = True
        try:
            yield
        finally:
            self._guarding = False
            if self._has_written:
                os.chdir(self._home)
                shutil.rmtree(self._folder, ignore_errors=True)
                self._folder.mkdir(exist_ok=True)
                self._has_written = False

    def files(self) -> dict[str, str]:
        """What the calls so far have written."""
        if not self._has_written:
            return {}
        found = sorted(path for path in self._folder.rglob("*") if path.is_file())[:20]
        return {
            entry.relative_to(self._folder).as_posix(): entry.read_bytes().decode(
                "utf-8", "replace"
            )
            for entry in found
        }

    def _save(self, value: Any) -> None:
        if issubclass(type(value), _MUTABLE) and len(value) <= _LARGEST:
            with contextlib.suppress(Exception):
                self._saved.append((value, _copied(value)))

    def _restore(self) -> None:
        for owner, bindings in self._bindings:
            now = vars(owner)
            for name, value in bindings.items():
                if now.get(name) is not value:
                    setattr(owner, name, value)
        for cache in self._caches:
            cache.cache_clear()
        for value, original in self._saved:
            with contextlib.suppress(Exception):
                if value != original:
                    value.clear()
                    (getattr(value, "extend", None) or value.update)(_copied(original))

    def _bytes(self, count: int) -> bytes:
        return bytes(random.getrandbits(8) for _ in range(count))

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if not self._guarding:
            return
        attempt = _OUTSIDE_EVENTS.get(event, "")
        count = bool(details[2] & _WRITING) if event == "open" else _FILE_EVENTS.get(event, 0)
        self._has_written |= bool(count) or event == "sqlite3.connect"
        for path in details[:count]:
            if not isinstance(path, int) and path != os.devnull:
                real = os.path.realpath(os.fsdecode(path))
                if not (real + os.sep).startswith(self._home):
                    attempt = "change a file outside its working folder"
        if attempt:
            self.blocked = attempt
            raise Stopped


def _impatient_selector(isolation: Isolation) -> Any:
    """A selector with which event loops skip their sleeps, as `time.sleep` does here."""

    class Impatient(selectors.DefaultSelector):
        def select(self, timeout: float | None = None) -> Any:
            ready = super().select(timeout and 0)
            if timeout and not ready:
                # A little more, or rounding could leave a timer forever about to be due.
                isolation.advance(timeout + 1e-6)
            return ready

    return Impatient


def _copied(value: Any, depth: int = 4) -> Any:
    """A copy of the containers in `value`, which shares every other object with it."""
    if not depth or not issubclass(type(value), _MUTABLE):
        return value
    twin = copy.copy(value)
    if isinstance(value, (list, dict)):
        for key in range(len(value)) if isinstance(value, list) else value:
            twin[key] = _copied(value[key], depth - 1)
    return twin
