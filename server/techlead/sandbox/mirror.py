"""A throwaway copy of the project, with the pending change in it."""

import contextlib
import hashlib
import os
import shutil
import stat
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir

from techlead.core.cells import cell_sources, is_cells, is_notebook
from techlead.core.errors import InputError
from techlead.sandbox.readable import home_folder, real
from techlead.workspace.interpreter import is_environment
from techlead.workspace.notebook_file import new_notebook, with_cells
from techlead.workspace.secret_files import SECRET_FOLDERS, has_secret_name, is_secret_file
from techlead.workspace.snapshot import bytes_on_disk, declared_encoding
from techlead.workspace.walk import walk

STAGE_PREFIX = "techlead-stage-"
_NEVER = SECRET_FOLDERS | {
    *(".git", ".hg", ".svn", ".jj", ".techlead", "node_modules", "__pycache__", ".cache"),
    *(".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".pixi"),
    *(".direnv", ".terraform", ".idea", ".ipynb_checkpoints"),
}
_SOURCES = (".py", ".pyi")
_EXTENSIONS = (".so", ".pyd", ".dylib", ".dll")


@dataclass(frozen=True)
class Bounds:
    entries: int = 60_000
    """How many names are looked at."""
    entries_a_folder: int = 5_000
    """So that one folder of images cannot use them all up."""
    data_files: int = 8_000
    copied_bytes: int = 128_000_000
    large_bytes: int = 1_000_000
    """A larger file is linked, read-only, and not copied."""
    linked_files: int = 64


PROJECT_BOUNDS = Bounds()
# With no sign of a project, the folder may be anything that a lone script was saved in.
FOLDER_BOUNDS = Bounds(entries=10_000, data_files=1_000, copied_bytes=32_000_000, linked_files=16)


class Mirror:
    def __init__(self, source: Path, target: Path, aliases: Path, *, can_link: bool) -> None:
        """Set `can_link` only if the backend keeps writes to a linked file from the real one."""
        self._can_link = can_link
        self._source, self._target, self._aliases = source, target, aliases
        is_project = (source / ".git").exists() or any(source.glob("*.toml"))
        self._bounds = PROJECT_BOUNDS if is_project else FOLDER_BOUNDS
        self.linked_files: dict[Path, Path] = {}
        self.is_complete = True
        self._contents: dict[str, bytes] = {}
        """For each entry that was made, by its path, a digest of all that a run can read of it."""

    def fill(self, files: Mapping[Path, str | None], granted: Sequence[Path]) -> None:
        self._target.mkdir(parents=True)
        changed = {
            path: text
            for path, text in ((real(path), text) for path, text in files.items())
            if path.is_relative_to(self._source) and not is_secret_file(path)
        }
        # These come first, while the mirror has no link through which a write could leave it.
        for path, text in changed.items():
            if text is not None:
                self._write(path, text)
        # The change may put a folder where a file is now.
        names = {str(part) for path in changed for part in (path, *path.parents)}
        self._copy([entry for entry in self._walk(list(changed)) if entry.path not in names])
        for path in granted:
            if path.is_relative_to(self._source) and not os.path.lexists(self._copy_of(path)):
                with contextlib.suppress(OSError):
                    self._link(path)

    def fingerprint(self) -> bytes:
        """Equal for two mirrors that hold the same, wherever they are."""
        start = len(str(self._target))
        entries = sorted((path[start:], digest) for path, digest in self._contents.items())
        return hashlib.sha256(repr(entries).encode()).digest()

    def _copy_of(self, path: Path | str) -> Path:
        return self._target / Path(path).relative_to(self._source)

    def _write(self, path: Path, text: str) -> None:
        copy = self._copy_of(path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        data = text.encode("utf-8", "surrogatepass")
        # Python itself then reports an unknown encoding, as it would for the saved file.
        with contextlib.suppress(SyntaxError, UnicodeError, LookupError):
            data = text.removeprefix("\ufeff").encode(declared_encoding(data))
        # A check may also stage a part of a notebook as plain Python, to import it.
        if is_notebook(path) and (is_cells(text) or not text):
            data = _as_notebook(path, text)
        copy.write_bytes(data)
        with contextlib.suppress(OSError):
            copy.chmod(path.stat().st_mode & 0o777 | stat.S_IRUSR | stat.S_IWUSR)
        self._contents[str(copy)] = _digest(data, copy.stat().st_mode & 0o777)

    def _walk(self, changed: Sequence[Path]) -> Iterator[os.DirEntry[str]]:
        """Yield files and links, and make their folders. Breadth first, the change's ones ahead."""
        wanted = {folder for path in changed for folder in path.parents}
        only_code, remaining = _is_shared(self._source), self._bounds.entries

        def prune(folder: Path) -> bool:
            if _is_never_copied(folder.name):
                return True
            is_package = os.access(folder / "__init__.py", os.F_OK)
            return not is_package and (only_code or is_environment(folder))

        folders = walk(self._source, prune, breadth_first=True, first=wanted, read=self._entries)
        for folder in folders:
            if remaining <= 0:
                self.is_complete = False
                return
            remaining -= len(folder.entries)
            (copy := self._copy_of(folder.path)).mkdir(exist_ok=True)
            self._contents[str(copy)] = b""
            for entry in folder.entries:
                if entry.is_dir(follow_symlinks=False) or _is_never_copied(entry.name):
                    continue
                if only_code and not entry.name.endswith(_SOURCES):
                    continue
                # Bytecode beside its source would stand in for a file that the change deletes.
                if not has_secret_name(entry.name) and not entry.name.endswith(".pyc"):
                    yield entry

    def _entries(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        """List a folder, unsorted so that a huge one need not be read to its end."""
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for count, entry in enumerate(entries):
                if count < self._bounds.entries_a_folder or entry.name.endswith(_SOURCES):
                    yield entry
                elif count > self._bounds.entries:
                    return
                else:
                    self.is_complete = False

    def _copy(self, entries: list[os.DirEntry[str]]) -> None:
        bounds = self._bounds
        room, data_files = bounds.copied_bytes, bounds.data_files
        start, target = len(str(self._source).rstrip(os.sep)), str(self._target)
        for entry in sorted(entries, key=lambda e: not e.name.endswith(_SOURCES + _EXTENSIONS)):
            is_source = entry.name.endswith(_SOURCES)
            try:
                status = entry.stat(follow_symlinks=False)
                is_large = status.st_size > bounds.large_bytes and not is_source
                if stat.S_ISLNK(status.st_mode):
                    self._relink(Path(entry))
                elif not stat.S_ISREG(status.st_mode):
                    continue
                elif is_large and len(self.linked_files) < bounds.linked_files and self._can_link:
                    self._link(Path(entry))
                elif status.st_size <= room and (is_source or data_files > 0):
                    copy = target + entry.path[start:]
                    self._contents[copy] = _copy_file(entry.path, copy, status)
                    room -= status.st_size
                    data_files -= not is_source
                else:
                    self.is_complete = False
            except (FileNotFoundError, PermissionError):
                self.is_complete = False

    def _relink(self, link: Path) -> None:
        """Copy a symbolic link.

        A link into the project leads into the mirror. One that leads out grants nothing.
        """
        goal = real(link)
        self._contents[str(self._copy_of(link))] = os.fsencode(goal)
        with contextlib.suppress(OSError):
            self._copy_of(link).symlink_to(
                self._copy_of(goal) if goal.is_relative_to(self._source) else goal
            )

    def _link(self, path: Path) -> None:
        alias = self._aliases / str(len(self.linked_files)) / path.name
        alias.parent.mkdir(parents=True, exist_ok=True)
        alias.symlink_to(path)
        self.linked_files[alias] = path
        self._copy_of(path).parent.mkdir(parents=True, exist_ok=True)
        self._copy_of(path).symlink_to(alias)
        status = path.stat()
        version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        self._contents[str(self._copy_of(path))] = repr(version).encode()


def _as_notebook(path: Path, text: str) -> bytes:
    """The saved notebook with the cells of `text`, or only those if they no longer match."""
    with contextlib.suppress(InputError):
        if data := bytes_on_disk(path):
            return with_cells(path, data, text)
    return new_notebook(cell_sources(text)).encode()


def _is_never_copied(name: str) -> bool:
    return name in _NEVER or name.startswith(STAGE_PREFIX)


def _copy_file(source: str, target: str, status: os.stat_result) -> bytes:
    """Copy it, and return the digest of the copy."""
    # A third of the system calls of shutil.copy, which adds up over thousands of small files.
    binary = getattr(os, "O_BINARY", 0)
    mode = status.st_mode & 0o777 | stat.S_IRUSR | stat.S_IWUSR
    with open(source, "rb", buffering=0) as original:  # noqa: PTH123
        descriptor = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL | binary, mode)
        try:
            data = original.read(status.st_size)
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(descriptor, rest) :]
        finally:
            os.close(descriptor)
    return _digest(data, mode)


def _digest(data: bytes, mode: int) -> bytes:
    return hashlib.sha256(data).digest() + mode.to_bytes(2)


def _is_shared(folder: Path) -> bool:
    """Whether the folder holds much that is no project's, so that only its code is wanted."""
    temporary = (real(Path(name)) for name in (gettempdir(), "/tmp", "/var/tmp"))
    return home_folder().is_relative_to(folder) or folder in temporary


def remove_tree(folder: Path) -> None:
    """Remove a stage, even if the code in it took away permissions or nested folders deeply."""
    with contextlib.suppress(OSError, RecursionError):
        shutil.rmtree(folder)
        return
    pending, moved = [folder], 0
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in list(entries):
                if entry.is_dir(follow_symlinks=False):
                    Path(entry).chmod(0o700)
                    moved += 1
                    pending.append(Path(entry).rename(folder / f"removed-{moved}"))
                elif os.name == "nt" and not entry.is_symlink():
                    Path(entry).chmod(0o600)
    shutil.rmtree(folder, ignore_errors=True)
