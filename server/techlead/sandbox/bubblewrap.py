"""Linux namespaces: the run gets a file system, a network and a process table of its own."""

import contextlib
import os
import shutil
import sys
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from techlead.sandbox.backend import SCRIPTS, Launch, Policy
from techlead.sandbox.readable import real
from techlead.sandbox.relay import relay

# Not PATH, which an activated environment leads with a folder that a repository can commit.
_PLACES = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin"
_MOST_MIRROR_LINKS = 300
_MOST_HOPS = 40
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_REMEDY = (
    "AppArmor keeps bubblewrap from making namespaces, so install the package apparmor-profiles "
    "and run `sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ "
    "&& sudo systemctl reload apparmor`"
)


class Bubblewrap:
    name = "bubblewrap"
    description = "in bubblewrap"
    protects_files = True
    has_own_network = True

    def is_present(self) -> bool:
        return sys.platform == "linux" and _program() is not None

    @contextlib.asynccontextmanager
    async def launch(self, command: Sequence[str], policy: Policy) -> AsyncIterator[Launch]:
        words = [_program() or "/usr/bin/bwrap", "--unshare-all", "--die-with-parent"]
        words += ["--new-session", "--cap-drop", "ALL", *_file_system(policy)]
        async with contextlib.AsyncExitStack() as stack:
            descriptors: tuple[int, ...] = ()
            if policy.ports:
                descriptors = (await stack.enter_async_context(relay(policy.ports)),)
                script = (SCRIPTS / "listen.py").read_text("utf-8")
                listen = [str(policy.python), "-I", "-S", "-c", script, str(descriptors[0])]
                command = [*listen, ",".join(map(str, policy.ports)), *command]
            words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(policy.mirror)]
            yield Launch([*words, "--", *command], descriptors=descriptors, own_processes=2)


def remedy_for(fault: str) -> str | None:
    """The cause of a failed self-test and what to do, if it is AppArmor, as on Ubuntu 24.04."""
    with contextlib.suppress(OSError):
        if "bwrap: " in fault and _APPARMOR_SWITCH.read_bytes().strip() == b"1":
            return _APPARMOR_REMEDY
    return None


def _program() -> str | None:
    return shutil.which("bwrap", path=_PLACES)


def _file_system(policy: Policy) -> list[str]:
    mounts = _outermost(map(real, policy.readable))
    links = {
        link: goal
        for path in (*policy.readable, *policy.links)
        if path not in mounts
        for link, goal in _hops(path)
        if not _is_in(link, mounts)
    }
    if not _is_in(policy.project, mounts):
        links |= _links_to_mirror(policy, [*mounts, *links, *policy.writable])
    words: list[str | Path] = []
    for path in mounts:
        words += ["--ro-bind-try", path, path]
    words += ["--proc", "/proc", "--dev", "/dev", "--bind", policy.shared_memory, "/dev/shm"]
    for alias, path in policy.linked_files.items():
        if not _is_in(alias, mounts):
            words += ["--ro-bind-try", path, alias]
    for path in policy.writable:
        words += ["--bind", path, path]
    for link, goal in links.items():
        if not _is_in(link, (Path("/proc"), Path("/dev"))):
            words += ["--symlink", goal, link]
    return list(map(str, words))


def _links_to_mirror(policy: Policy, taken: Sequence[Path]) -> dict[Path, Path]:
    """Links from the real project's names to the mirror.

    An editable install looks for the real path before it offers it, and a Python that is started
    with an empty environment is not told of the mirror in any other way.
    """
    project = policy.project
    busy = {path.relative_to(project).parts[:1] for path in taken if path.is_relative_to(project)}
    if not busy:
        return {project: policy.mirror}
    try:
        with os.scandir(policy.mirror) as entries:
            names = [
                entry.name for entry in entries if entry.name.endswith(".py") or entry.is_dir()
            ]
    except OSError:
        names = []
    free = (name for name in names if (name,) not in busy)
    return {project / name: policy.mirror / name for name in islice(free, _MOST_MIRROR_LINKS)}


def _hops(path: Path) -> Iterator[tuple[Path, Path]]:
    """Each symbolic link that is passed on the way to `path`, and what it holds."""
    for _ in range(_MOST_HOPS):
        link = next(filter(os.path.islink, (*reversed(path.parents), path)), None)
        if link is None:
            return
        goal = link.readlink()
        yield real(link.parent) / link.name, goal
        path = link.parent / goal / path.relative_to(link)


def _outermost(paths: Iterable[Path]) -> list[Path]:
    kept: list[Path] = []
    for path in sorted(paths):
        if not _is_in(path, kept[-1:]):
            kept.append(path)
    return kept


def _is_in(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.parts[: len(folder.parts)] == folder.parts for folder in folders)
