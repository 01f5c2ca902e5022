"""Keeping what one input does to files from the next input, and from the test."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import tempfile
import time
from pathlib import Path

from ..isolation import Isolation

_LARGEST = 8_000_000


class OpenFiles:
    """The files that a forked process shares with the test, such as a SQLite database.

    Pipes and sockets cannot be put back, so they are cut off.
    """

    def __init__(self, keep: int) -> None:
        self._saved: list[tuple[int, int, bytes | None]] = []
        nowhere = os.open(os.devnull, os.O_RDWR)
        for number in [int(entry.name) for entry in Path("/dev/fd").iterdir()]:
            with contextlib.suppress(OSError):
                status = os.fstat(number)
                if stat.S_ISREG(status.st_mode):
                    self._saved.append((number, os.lseek(number, 0, os.SEEK_CUR), _content(number)))
                elif number not in (keep, nowhere) and not stat.S_ISDIR(status.st_mode):
                    os.dup2(nowhere, number)

    def restore(self) -> None:
        for number, offset, content in self._saved:
            with contextlib.suppress(OSError):
                if content is not None and _content(number) != content:
                    os.ftruncate(number, 0)
                    os.pwrite(number, content, 0)
                os.lseek(number, offset, os.SEEK_SET)


def _content(number: int) -> bytes | None:
    with contextlib.suppress(OSError):
        size = os.fstat(number).st_size
        return os.pread(number, size + 1, 0) if size < _LARGEST else None
    return None


class LiveIsolation(Isolation):
    """Lets a call change the test's own files, and puts each back afterwards."""

    def __init__(self, scratch: str, root: str) -> None:
        temporary = tempfile.gettempdir()
        super().__init__(Path(tempfile.mkdtemp(dir=scratch)), time.time())
        self._places = tuple(os.path.realpath(place) + os.sep for place in (temporary, root))
        self._working = Path.cwd()
        self._originals: dict[str, bytes | None] = {}

    def files(self) -> dict[str, str]:
        found = {}
        for name, original in self._originals.items():
            path = Path(name)
            content = path.read_bytes() if path.is_file() else None
            is_data = not (content or b"").startswith(b"SQLite") and "__pycache__" not in name
            if content != original and is_data and not name.startswith(self._home):
                found[path.name] = (
                    "removed" if content is None else content.decode("utf-8", "replace")
                )
        return found

    def _restore(self) -> None:
        os.chdir(self._working)

    def _may_change(self, path: str) -> bool:
        if not path.startswith((self._home, *self._places)):
            return False
        if path not in self._originals and not Path(path).is_dir():
            self._originals[path] = Path(path).read_bytes() if Path(path).is_file() else None
        return True

    def _clean_up(self) -> None:
        for name, original in reversed(list(self._originals.items())):
            path = Path(name)
            with contextlib.suppress(OSError):
                if original is not None:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(original)
                elif path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
        self._originals.clear()
