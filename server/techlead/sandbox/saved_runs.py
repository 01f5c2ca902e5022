"""The results of earlier runs, which stand for a later run of exactly the same thing.

A run in a sealed sandbox can read only its stage, the interpreter and the system's folders. The key
holds every byte of the stage. A result is dropped if the interpreter's packages have been touched
since, and after an hour, which covers the system's programs and the date.
"""

import asyncio
import contextlib
import hashlib
import os
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from techlead.core.folders import cache_folder
from techlead.sandbox.limits import Finished
from techlead.sandbox.readable import PACKAGES_OTHER_FOLDERS, interpreter_links, real
from techlead.workspace.atomic import write_atomically
from techlead.workspace.interpreter import Interpreter, is_environment
from techlead.workspace.interpreter.installation import site_folders, text_of
from techlead.workspace.walk import walk

KEPT_SECONDS = 3600
_COARSEST_TIMESTAMP = 2
"""A file's time may be so many seconds earlier than the write."""


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass(frozen=True)
class SavedRun:
    started: float
    folder: str
    """The stage's folder, which the output and the report may name."""
    finished: Finished
    report: bytes | None

    def moved_to(self, folder: str) -> "SavedRun":
        output = self.finished.output.replace(self.folder, folder)
        report = self.report and self.report.replace(os.fsencode(self.folder), os.fsencode(folder))
        return SavedRun(self.started, folder, replace(self.finished, output=output), report)


_under_way: dict[str, "asyncio.Future[SavedRun | None]"] = {}


def key_of(parts: Iterable[bytes], interpreter: Interpreter) -> str:
    digest = hashlib.sha256()
    for part in (*parts, *_identity(interpreter)):
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()


async def run_once(
    key: str, interpreter: Interpreter, run: Callable[[], Awaitable[SavedRun]]
) -> SavedRun:
    """The saved result for `key`, or that of the same run if it is under way, or else a new one."""
    while key in _under_way:
        shared = await asyncio.shield(_under_way[key])
        if shared and not await asyncio.to_thread(_is_touched, interpreter, shared.started):
            return shared
    outcome = _under_way[key] = asyncio.get_running_loop().create_future()
    result = None
    try:
        result = await asyncio.to_thread(_load, key, interpreter)
        if result is None:
            result = await run()
            await asyncio.to_thread(_save, key, result)
        return result
    finally:
        del _under_way[key]
        outcome.set_result(result)


def forget(key: str) -> None:
    with contextlib.suppress(OSError):
        (_folder() / key).unlink()


def _folder() -> Path:
    return cache_folder() / "runs"


def _load(key: str, interpreter: Interpreter) -> SavedRun | None:
    try:
        saved = TypeAdapter(SavedRun).validate_json((_folder() / key).read_bytes())
    except (OSError, ValidationError):
        return None
    is_recent = 0 <= time.time() - saved.started < KEPT_SECONDS
    return saved if is_recent and not _is_touched(interpreter, saved.started) else None


def _save(key: str, run: SavedRun) -> None:
    """Keep it unless a limit or a signal ended it, which may have been the machine's doing."""
    if run.finished.exit_code != 0 or run.report is None:
        return
    with contextlib.suppress(OSError):
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(_folder() / key, TypeAdapter(SavedRun).dump_json(run))
        for file in _folder().iterdir():
            if time.time() - file.stat().st_mtime > KEPT_SECONDS:
                file.unlink()


def _identity(interpreter: Interpreter) -> Iterator[bytes]:
    """What tells one environment from another that was put in its place, with older files."""
    for path in (*_single_files(interpreter), *_package_folders(interpreter)):
        with contextlib.suppress(OSError):
            yield os.fsencode(f"{real(path)} {path.stat().st_ino}")


def _is_touched(interpreter: Interpreter, since: float) -> bool:
    """Whether anything was installed, edited or removed. No program can set a `ctime` back."""
    folders = (
        folder
        for top in _package_folders(interpreter)
        for folder in walk(top, _is_bytecode, read=os.scandir)
    )
    paths: Iterator[Path | os.DirEntry[str]] = (
        path
        for folder in folders
        for group in ([folder.path], folder.entries)
        for path in group
        if not _is_bytecode(path)
    )
    return any(
        _changed_at(path) > since - _COARSEST_TIMESTAMP
        for group in (_single_files(interpreter), paths)
        for path in group
    )


def _is_bytecode(path: Path | os.DirEntry[str]) -> bool:
    return path.name == "__pycache__"


def _changed_at(path: Path | os.DirEntry[str]) -> float:
    try:
        return path.stat().st_ctime
    except OSError:
        return 0  # A link to nothing, or a file that has just gone, which its folder's time shows.


def _single_files(interpreter: Interpreter) -> list[Path]:
    return [interpreter.path, interpreter.prefix / "pyvenv.cfg"]


def _package_folders(interpreter: Interpreter) -> list[Path]:
    config = text_of(interpreter.prefix / "pyvenv.cfg").replace(" ", "").lower()
    bases = interpreter_links(interpreter) if "include-system-site-packages=true" in config else ()
    sites = (site for one in (interpreter, *map(Interpreter, bases)) for site in site_folders(one))
    names = PACKAGES_OTHER_FOLDERS if is_environment(interpreter.prefix) else ()
    others = filter(Path.is_dir, (interpreter.prefix / name for name in names))
    return list(dict.fromkeys((interpreter.path.parent, *sites, *others)))
