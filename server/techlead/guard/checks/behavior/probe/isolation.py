"""The same surroundings for every call: clock, chance, module state and an empty folder."""

from __future__ import annotations

import collections
import contextlib
import copy
import os
import random
import shutil
import sys
import tempfile
import types
from pathlib import Path
from typing import Any, Iterator

from .clock import Clock
from .effects.boundaries import replace_boundaries
from .effects.locks import watch_locks

_MUTABLE = (list, dict, set, collections.deque)
_LARGEST = 500
_IMPORTED_AGO = 90_061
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
        self._epoch = epoch
        self._home = os.path.realpath(folder) + os.sep
        self._folder = Path(self._home, "work")
        self._folder.mkdir(parents=True)
        self._guarding = self._has_written = False
        self._saved: list[tuple[Any, Any]] = []
        self._bindings: list[tuple[Any, dict[str, Any]]] = []
        self._caches: list[Any] = []
        self._module: dict[str, Any] = {}
        tempfile.tempdir = self._home
        # A time that is read at import is then not that of the call.
        self._clock = Clock(epoch - _IMPORTED_AGO)
        os.urandom = random._urandom = self._bytes  # type: ignore[attr-defined]
        random.seed(0)
        sys.addaudithook(self._audit)

    def remember(self, module: types.ModuleType) -> None:
        """Note the state of the freshly imported `module`, to which every input returns."""
        watch_locks(module)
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
        """The surroundings of one input. Each `variant` has its own luck and time of day.

        The variant -n - 1 has the time of n, and other luck.
        """
        replace_boundaries()
        sys.dont_write_bytecode = True  # Until now, imports left some for later workers.
        self._clock.now, self.blocked = self._epoch + max(variant, -variant - 1) * 100_003.7, ""
        self._restore()
        luck = variant % 1000
        random.seed(luck)
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(luck)
        self._guarding = True
        try:
            yield
        finally:
            self._guarding = False
            self._clean_up()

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

    def _clean_up(self) -> None:
        if self._has_written:
            os.chdir(self._home)
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.mkdir(exist_ok=True)
            self._has_written = False

    def _may_change(self, path: str) -> bool:
        """Whether the call may go on to change the file at the real `path`."""
        return (path + os.sep).startswith(self._home)

    def _restore(self) -> None:
        os.chdir(self._folder)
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
        if event == "sqlite3.connect":
            count = ":memory:" not in str(details[0]) and not str(details[0]).startswith("file:")
            count = count and bool(details[0])
        self._has_written |= bool(count)
        for path in details[:count]:
            is_file = not isinstance(path, int) and path != os.devnull
            if is_file and not self._may_change(os.path.realpath(os.fsdecode(path))):
                attempt = "change a file outside its working folder"
        if attempt:
            self.blocked = attempt
            raise Stopped


def _copied(value: Any, depth: int = 4) -> Any:
    """A copy of the containers in `value`, which shares every other object with it."""
    if not depth or not issubclass(type(value), _MUTABLE):
        return value
    twin = copy.copy(value)
    if isinstance(value, (list, dict)):
        for key in range(len(value)) if isinstance(value, list) else value:
            twin[key] = _copied(value[key], depth - 1)
    return twin
