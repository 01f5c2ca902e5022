"""Walking a tree of folders. No link to a folder is ever followed."""

import os
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Folder:
    path: Path
    entries: list[os.DirEntry[str]]
    """The folder's entries, including pruned folders."""

    def files(self) -> Iterator[Path]:
        """Everything but folders and links to folders, so also pipes and broken links."""
        for entry in self.entries:
            # DirEntry.is_dir raises on a loop of links.
            is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112
            if not is_folder:
                yield self.path / entry.name


def _sorted_entries(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: entry.name)


def walk(
    root: Path,
    prune: Callable[[Path], bool] = lambda folder: False,
    *,
    breadth_first: bool = False,
    first: Container[Path] = (),
    read: Callable[[Path], Iterable[os.DirEntry[str]]] = _sorted_entries,
    on_error: Callable[[OSError], None] = lambda error: None,
) -> Iterator[Folder]:
    """Yield `root` and the folders below it, each before those that it holds.

    A folder for which `prune` is true is not entered, unless it is the root or among `first`.
    Breadth first, those among `first` go to the front of the queue. `read` lists a folder, by name
    unless replaced. A folder that cannot be read goes to `on_error`, and is passed over.
    """
    pending = deque([root])
    while pending:
        path = pending.popleft()
        if path != root and path not in first and prune(path):
            continue
        try:
            entries = list(read(path))
            below = [path / entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        except OSError as error:
            on_error(error)
            continue
        yield Folder(path, entries)
        for folder in below if breadth_first else reversed(below):
            if breadth_first and folder not in first:
                pending.append(folder)
            else:
                pending.appendleft(folder)
