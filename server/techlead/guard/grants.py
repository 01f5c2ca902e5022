"""From an error in the sandbox to the `techlead trust` command that would mend it.

The error's text is the project's, or a model's. So it can only pick among few things, each of
which is then spelled out to the user: a variable, a secret file inside the project, a local port.
"""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from techlead.core.grant import Grant
from techlead.core.trust import load_trust
from techlead.core.user_settings import is_our_secret
from techlead.workspace.secret_files import has_secret_name
from techlead.workspace.snapshot import resolve
from techlead.workspace.tests_layout import find_python_files

_MOST_OF_A_KIND = 5
"""More would not be read before they were allowed."""
_MOST_SOURCES = 3000
_LARGEST_FILE = 500_000

_NAME = r"""["'`]?\b([A-Z][A-Z0-9_]{1,63})\b["'`]?"""
_SAID_TO_BE_A_VARIABLE = re.compile(
    rf"""{_NAME}\ (?i:environment\ variable|env\ var|not\ found\.\ Declare\ it\ as\ envvar)
    | (?i:environment\ variables?|env\ vars?):?\ {_NAME}
    | KeyError:\ {_NAME}\ at\ `[^`]*\benviron\[""",
    re.VERBOSE,
)
_SAID_TO_BE_MISSING = re.compile(
    rf"""(?:KeyError:|[Mm]issing:?|\b[Ss]et)\ {_NAME}
    | {_NAME}\ (?:setting\ )?(?:is\ )?
      (?:not\ (?:set|defined|configured)|required|missing|must\ )""",
    re.VERBOSE,
)
_NONE_WAS_USED = re.compile(r"^(?!.*AssertionError).*\bNone(?:Type)?\b.*", re.MULTILINE)
_READS = r"""\b(?:environ\[|(?:environ\.get|getenv|config|env(?:\.\w+)?)\()\s*["']{}["']"""
_INVALID_SETTINGS = re.compile(r"validation errors? for (\w+)")
_MISSING_FIELD = re.compile(r"\b([A-Za-z]\w{0,63})\s+[Ff]ield required", re.ASCII)
_ENV_PREFIX = re.compile(r"""\benv_prefix["']?\s*[=:]\s*["'](\w{1,30})["']""", re.ASCII)
_LOADS_ENV_FILE = re.compile(r"""dotenv|decouple|read_env|\.env[\w.]*["']""")
_ASSIGNED = re.compile(r"^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=", re.MULTILINE)
_SET_BY_THE_SANDBOX = {"PATH", "HOME", "LANG", "TMPDIR", "TEMP", "TMP", "PYTHONPATH"}

_PLAIN_PATH = r"[\w.][\w./-]{0,200}"
_NO_SUCH_FILE = re.compile(
    rf"""(?:No such file or directory|Permission denied): ['"]({_PLAIN_PATH})['"]""", re.ASCII
)
_CANNOT_CONNECT = re.compile(
    r"refused|Connect call failed|Can(?:not|'t) connect|Permission denied|not permitted", re.I
)
_LOCAL_PORT = re.compile(
    r"""(?:\blocalhost|\b127\.0\.0\.1)["')]{0,2}
    (?: : | ,\ (?:port[ =])? | \ \([\d.:]+\),\ port\ ) ([0-9]{1,5})\b""",
    re.VERBOSE,
)


def grant_for(error_text: str, root: Path) -> str:
    """A sentence with the command that gives the code what it lacked, or "". It reads files."""
    grant = needed_grant(error_text, root)
    return advice(grant) if grant else ""


def needed_grant(error_text: str, root: Path) -> Grant | None:
    """What the sandbox hid from the code that raised `error_text`, if that can be told."""
    project, trust = _Project(root := resolve(root)), load_trust(root)
    variables, files = set(), set(_hidden_files(error_text, root))
    for name in _missing_variables(error_text, project):
        file = project.env_file_with(name)
        if file and root / file not in trust.paths:
            files.add(file)
        elif name not in trust.variables or name not in os.environ:
            variables.add(name)
    grant = Grant(
        root,
        tuple(sorted(variables)[:_MOST_OF_A_KIND]),
        tuple(sorted(name for name in files if root / name not in trust.paths)[:_MOST_OF_A_KIND]),
        tuple(sorted(set(_refused_ports(error_text)) - set(trust.ports))[:_MOST_OF_A_KIND]),
    )
    return grant if grant.parts else None


def advice(grant: Grant) -> str:
    unset = " and ".join(name for name in grant.variables if name not in os.environ)
    also = f", and start Tech Lead with {unset} set" if unset else ""
    return (
        f"The code needs {' and '.join(grant.parts)}, which the sandbox hides: "
        f"run `{grant.command}` in the project's root{also}."
    )


class _Project:
    """What the project's files say about its environment. They are read when first needed."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def reads(self, name: str) -> bool:
        pattern = re.compile(_READS.format(name))
        return any(name in text and pattern.search(text) for text in self._sources.values())

    def has_value_for(self, name: str) -> bool:
        return name in os.environ or self.env_file_with(name) is not None

    def env_file_with(self, name: str) -> str | None:
        """The environment file that sets `name`, if the code loads such files."""
        return next((file for file, names in self._env_files.items() if name in names), None)

    def settings_prefix(self, class_name: str) -> str | None:
        """The prefix of a pydantic settings class's variables. None for any other class."""
        header = re.compile(rf"^[ \t]*class {class_name}\([^)]*Settings\b", re.MULTILINE)
        for text in self._sources.values():
            if found := header.search(text):
                body = re.split(r"\nclass ", text[found.end() :], maxsplit=1)[0]
                return prefix[1] if (prefix := _ENV_PREFIX.search(body)) else ""
        return None

    @cached_property
    def _sources(self) -> dict[Path, str]:
        return {path: _text(path) for path in islice(find_python_files(self._root), _MOST_SOURCES)}

    @cached_property
    def _env_files(self) -> dict[str, set[str]]:
        """The names that each file sets: first the files that the code names, then each `.env`."""
        loaders = {
            path: text for path, text in self._sources.items() if _LOADS_ENV_FILE.search(text)
        }
        named = re.findall(r"""["'/](\.env[\w.]*|\w+\.env)["']""", "".join(loaders.values()))
        folders = dict.fromkeys(
            folder for path in loaders for folder in path.relative_to(self._root).parents
        )
        files = ((folder / name).as_posix() for name in (*named, ".env") for folder in folders)
        return {
            file: {name.upper() for name in _ASSIGNED.findall(_text(self._root / file))}
            for file in dict.fromkeys(files)
            if _can_be_offered(file, self._root)
        }


def _missing_variables(text: str, project: _Project) -> set[str]:
    def names(pattern: re.Pattern[str]) -> set[str]:
        return {name for found in pattern.finditer(text) for name in found.groups() if name}

    found = names(_SAID_TO_BE_A_VARIABLE)
    found |= {n for n in names(_SAID_TO_BE_MISSING) if project.reads(n) or project.has_value_for(n)}
    # `os.getenv` gives None, and the error comes from whatever is handed that.
    near_none = set(re.findall(_NAME, " ".join(_NONE_WAS_USED.findall(text))))
    found |= {name for name in near_none if project.has_value_for(name) and project.reads(name)}
    _, *parts = _INVALID_SETTINGS.split(text)
    for class_name, errors in zip(parts[::2], parts[1::2], strict=True):
        if (prefix := project.settings_prefix(class_name)) is not None:
            found |= {f"{prefix}{field}".upper() for field in _MISSING_FIELD.findall(errors)}
    return {
        name
        for name in found - _SET_BY_THE_SANDBOX
        if not is_our_secret(name) and not name[0].isdigit()
    }


def _hidden_files(text: str, root: Path) -> Iterator[str]:
    names = (Path(name).as_posix() for name in _NO_SUCH_FILE.findall(text))
    return (name for name in names if _can_be_offered(name, root))


def _can_be_offered(name: str, root: Path) -> bool:
    """Whether it is a secret file of the project, under a name that says where it really is."""
    path = root / name
    return (
        re.fullmatch(_PLAIN_PATH, name, re.ASCII) is not None
        and has_secret_name(path.name)
        and os.path.realpath(path) == str(path)
        and os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on a name that is too long)
    )


def _refused_ports(text: str) -> Iterator[int]:
    for line in filter(_CANNOT_CONNECT.search, text.splitlines()):
        yield from (port for port in map(int, _LOCAL_PORT.findall(line)) if 0 < port < 2**16)


def _text(path: Path) -> str:
    try:
        is_readable = path.is_file() and path.stat().st_size <= _LARGEST_FILE
        return path.read_text(encoding="utf-8-sig", errors="replace") if is_readable else ""
    except OSError:
        return ""
