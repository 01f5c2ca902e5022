"""The Python files that differ from a git revision.

Only plumbing that runs no filter, hook or diff driver is used, since a repository can name those.
"""

import contextlib
import hashlib
import os
import re
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from techlead.core.document import Document, with_line_feeds
from techlead.core.errors import InputError
from techlead.workspace.snapshot import MAX_FILE_BYTES, PYTHON_SUFFIXES, decode

_SECONDS = 60
_MOST_DATA_FILES = 200
_MOST_COMMITS = 50


class NoRepositoryError(InputError):
    pass


def old_versions(
    root: Path, revision: str, buffers: Mapping[Path, Document], also: Collection[Path] = ()
) -> list[Document]:
    """The files under `root` that may have changed, come or gone, as they were at `revision`.

    `also` are Python files whatever their names, and even if git ignores them.
    """
    blobs = {p: b for p, b in _blobs_at(root, revision).items() if _is_python(p) or p in also}
    old = []
    for path in sorted({*blobs, *also, *filter(_is_python, listed_files(root))}):
        if path.is_symlink():
            continue
        if path not in blobs:
            old += [Document(path, "", exists=False)] if path.exists() else []
        elif path in buffers or not _has_content(path, blobs[path]):
            data = git(root, "cat-file", "blob", blobs[path])
            try:
                old.append(decode(path, data))
            except InputError:  # Mending its encoding may be the very change.
                old.append(Document(path, data.decode("latin-1")))
    return old


def old_data(root: Path, revision: str) -> dict[Path, str | None]:
    """The other text files that have changed or gone, as they were, for the old code to run on."""
    found: dict[Path, str | None] = {}
    for path, blob in _blobs_at(root, revision).items():
        with contextlib.suppress(UnicodeError, OSError):
            is_large = path.exists() and path.stat().st_size > MAX_FILE_BYTES
            if not (_is_python(path) or is_large or path.is_symlink() or _has_content(path, blob)):
                found[path] = git(root, "cat-file", "blob", blob).decode()
        if len(found) == _MOST_DATA_FILES:
            break
    return found


def commit_messages(root: Path, revision: str) -> str:
    """The messages of the commits since `revision`, oldest first."""
    options = ("--no-merges", "--reverse", f"--max-count={_MOST_COMMITS}", "--format=%B")
    said = git(root, "rev-list", *options, "--end-of-options", f"{revision}..HEAD", "--")
    return re.sub(r"(?m)^commit [0-9a-f]{40,}\n", "", said.decode(errors="replace")).strip()


def listed_files(root: Path) -> list[Path]:
    """The files that git tracks, and the untracked ones that it does not ignore."""
    names = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split(b"\0")
    return [root / os.fsdecode(name) for name in dict.fromkeys(names) if name]


def differs(old: Document, new: Document) -> bool:
    """Whether two versions differ in more than line ends, which git may convert."""
    return old.exists != new.exists or with_line_feeds(old.text) != with_line_feeds(new.text)


def git(root: Path, *arguments: str) -> bytes:
    environment = {**os.environ, "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    command = ["git", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never", "-C", str(root)]
    try:
        done = subprocess.run(
            [*command, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_SECONDS,
        )
    except FileNotFoundError:
        raise NoRepositoryError("git is not on PATH: install it.") from None
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise InputError(f"git did not answer ({error}): try it by hand in {root}.") from error
    said = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
    if "not a git repository" in said:
        raise NoRepositoryError(f"{root} is not in a git repository: run this in one.")
    if done.returncode:
        raise InputError(f"git failed ({said or done.returncode}): try it by hand in {root}.")
    return done.stdout


def _blobs_at(root: Path, revision: str) -> dict[Path, str]:
    git(root, "rev-parse", "--git-dir")
    try:
        tree = git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")
    except InputError:
        if revision == "HEAD":
            return {}  # Nothing has been committed yet.
        raise InputError(f"git knows no revision `{revision}`: name a commit or branch.") from None
    blobs = {}
    for entry in filter(None, git(root, "ls-tree", "-r", "-z", tree.decode().strip()).split(b"\0")):
        facts, _, name = entry.partition(b"\t")
        mode, _, blob = facts.decode().split()
        if mode.startswith("100"):
            blobs[root / os.fsdecode(name)] = blob
    return blobs


def _is_python(path: Path) -> bool:
    return path.suffix.lower() in PYTHON_SUFFIXES


def _has_content(path: Path, blob: str) -> bool:
    try:
        data = path.read_bytes() if path.is_file() else None
    except OSError:
        return False
    digest = hashlib.sha1 if len(blob) == 40 else hashlib.sha256
    return data is not None and digest(b"blob %d\0%b" % (len(data), data)).hexdigest() == blob
