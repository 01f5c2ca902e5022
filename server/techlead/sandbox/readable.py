"""What every run may read: the system's programs and libraries, and the interpreter."""

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from techlead.workspace.interpreter import Interpreter, is_environment, may_be_cloned
from techlead.workspace.interpreter.installation import has_standard_library

_SYSTEM = """/usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /sys/devices/system/cpu
    /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple
    /Library/Developer/CommandLineTools /private/var/db/timezone /private/var/db/dyld
    /private/var/select /opt/homebrew/Cellar /opt/homebrew/opt /opt/homebrew/lib /opt/local/lib"""
# Not the whole of /etc, where root could read password hashes and the keys of services.
_IN_ETC = """alternatives ld.so.cache ld.so.conf ld.so.conf.d localtime timezone passwd group
    nsswitch.conf hosts host.conf gai.conf services protocols mime.types os-release debian_version
    locale.alias fonts ssl/certs ssl/cert.pem ssl/openssl.cnf pki/tls/certs pki/ca-trust
    crypto-policies"""
# Not the whole prefix, which may be ~/.local or even the home folder.
_IN_PREFIX = """bin lib lib64 lib_pypy include pyvenv.cfg ssl share/zoneinfo Python Python3
    Resources"""
PACKAGES_OTHER_FOLDERS = ("share", "etc", "src")
"""Where, in an environment, packages put data, and pip puts an editable checkout."""
# conda keeps an environment's variables, often keys, in conda-meta/state and etc/conda.
_ALSO_IN_ENVIRONMENT = " ".join((*PACKAGES_OTHER_FOLDERS, "conda-meta/history"))


def home_folder() -> Path:
    return real(Path(os.path.expanduser("~")))  # noqa: PTH111 (Path.home raises if there is none)


def real(path: Path) -> Path:
    """Resolve links. Unlike `Path.resolve`, this never raises at a loop of them."""
    return Path(os.path.realpath(path))


def system_paths(root: Path) -> tuple[Path, ...]:
    """The system's folders, less the project and the home folder: think of /usr/src/app."""
    return _system_paths_excluding(root, home_folder())


@functools.lru_cache(maxsize=16)
def _system_paths_excluding(*excluded: Path) -> tuple[Path, ...]:
    paths = [*map(Path, _SYSTEM.split()), *(Path("/etc", name) for name in _IN_ETC.split())]
    present = (path for path in paths if os.access(path, os.F_OK))
    return tuple(part for path in present for part in _excluding(path, excluded))


def interpreter_paths(interpreter: Interpreter, root: Path) -> list[Path]:
    """The parts of the interpreter's environment, and of the installation behind it.

    A repository can commit an environment whose links and pyvenv.cfg point anywhere. So a folder
    counts only if it is an environment or holds a standard library, and no link in it counts.
    """
    paths: list[Path] = []
    prefix = real(interpreter.prefix)
    if is_environment(prefix):
        # An environment may be made in the project's root, whose src is then the old code.
        apart = not any(folder.is_relative_to(prefix) for folder in (root, home_folder()))
        # A committed link may lead to another project, with an environment in its root.
        is_link = interpreter.prefix.is_symlink() and may_be_cloned(interpreter, root)
        more = _ALSO_IN_ENVIRONMENT if apart and not is_link else ""
        for part in _parts(prefix, f"{_IN_PREFIX} {more}"):
            paths += _excluding(part, [prefix / "etc/conda"])
    for base in dict.fromkeys(real(path).parent.parent for path in interpreter_links(interpreter)):
        if base != root and has_standard_library(base):
            paths += _parts(base, _IN_PREFIX)
    return list(dict.fromkeys(paths))


def interpreter_links(interpreter: Interpreter) -> list[Path]:
    """The paths by which the interpreter finds itself and its standard library."""
    config = interpreter.prefix / "pyvenv.cfg"
    try:
        lines = config.read_text("utf-8", "replace").splitlines() if config.is_file() else []
    except OSError:
        lines = []
    settings = {key.strip(): value.strip() for key, _, value in (x.partition("=") for x in lines)}
    home = Path(settings.get("home", "").replace("\0", ""))
    if not home.is_absolute():
        return [interpreter.path]
    return [interpreter.path, home / "python3"]


def _parts(prefix: Path, names: str) -> list[Path]:
    parts = (prefix / name for name in names.split())
    return [part for part in parts if os.access(part, os.F_OK) and real(part) == part]


def _excluding(path: Path, excluded: Sequence[Path]) -> Iterator[Path]:
    target = real(path)
    if not any(folder.is_relative_to(target) for folder in excluded):
        yield path
    elif target not in excluded and os.access(target, os.R_OK) and target.is_dir():
        for child in sorted(target.iterdir()):
            if not child.is_symlink():
                yield from _excluding(child, excluded)
