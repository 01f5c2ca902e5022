"""Reading the files that may be indexed."""

import time
from collections.abc import Mapping
from pathlib import Path

from techlead.core.document import Document
from techlead.core.errors import InputError
from techlead.core.project import Project
from techlead.retrieval.chunks import SUFFIXES
from techlead.workspace.snapshot import MAX_FILE_BYTES, read_from_disk
from techlead.workspace.visible import visible_files, why_withheld

TOO_RECENT = ""
"""The stamp of a file so new that it could change again within one tick of the file clock."""
_TICK_SECONDS = 2


def stamps_on_disk(project: Project) -> dict[str, str]:
    """Map each indexable file's name to a stamp of its times and size, the latest edited first."""
    found = []
    now = time.time()
    for path in visible_files(project):
        if not _is_indexable(path):
            continue
        try:
            status = path.stat()
        except OSError:
            continue
        stamp = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
        is_new = abs(now - status.st_mtime) < _TICK_SECONDS
        found.append((-status.st_mtime, project.name_of(path), TOO_RECENT if is_new else stamp))
    return {name: stamp for _, name, stamp in sorted(found)}


def text_on_disk(path: Path) -> str:
    """Read a file's text. It is empty if the file is gone, binary, huge or unreadable."""
    try:
        # A link's target is indexed under its own name, if it may be at all.
        return "" if path.is_symlink() else read_from_disk(path).text
    except (InputError, OSError):
        return ""


def text_now(project: Project, path: Path, buffers: Mapping[Path, Document]) -> str:
    """Read a file from its buffer or the disk. Empty if it is withheld now, even if indexed."""
    if not path.is_relative_to(project.root) or not _is_indexable(path):
        return ""
    if why_withheld(project, path):
        return ""
    if path not in buffers:
        return text_on_disk(path)
    text = buffers[path].text
    return "" if len(text) > MAX_FILE_BYTES or "\0" in text else text


def unsaved_texts(project: Project, buffers: Mapping[Path, Document]) -> dict[str, str]:
    texts = {path: text_now(project, path, buffers) for path in buffers}
    return {
        project.name_of(path): text
        for path, text in texts.items()
        if text and text != text_on_disk(path)
    }


def _is_indexable(path: Path) -> bool:
    # SQLite cannot store a name that is not valid Unicode.
    name = str(path)
    return name.lower().endswith(SUFFIXES) and name.encode(errors="replace").decode() == name
