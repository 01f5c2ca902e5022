"""What the user has allowed each project. It is kept where a cloned repository cannot supply it."""

import hashlib
import json
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from techlead.core.errors import InputError
from techlead.core.folders import state_folder

FORMAT = 1
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Trust:
    code: bool = False
    """The project's own code, such as rule functions and tools, may be loaded."""
    variables: tuple[str, ...] = ()
    """Names of environment variables that the sandbox passes on. Values are never stored."""
    paths: tuple[Path, ...] = ()
    """Files and folders that code in the sandbox may read."""
    ports: tuple[int, ...] = ()
    """TCP ports on 127.0.0.1 that code in the sandbox may connect to."""
    unsandboxed: bool = False
    """Where no sandbox works, code may run without one."""

    def __post_init__(self) -> None:
        for name in self.variables:
            if not _VARIABLE.fullmatch(name):
                # What follows an equals sign may well be a password.
                shown = re.sub(r"(?s)=.*", "=...", name)
                raise InputError(f"`{shown}` is not a variable's name: give the name alone.")
        for path in self.paths:
            if not path.is_absolute():
                raise InputError(f"{path} is a relative path: give it in full.")
        for port in self.ports:
            if not 0 < port < 65536:
                raise InputError(f"{port} is not a port: give a number from 1 to 65535.")

    def __or__(self, other: "Trust") -> "Trust":
        return Trust(
            self.code or other.code,
            tuple(sorted({*self.variables, *other.variables})),
            tuple(sorted({*self.paths, *other.paths})),
            tuple(sorted({*self.ports, *other.ports})),
            self.unsandboxed or other.unsandboxed,
        )

    def as_json(self) -> dict[str, object]:
        return vars(self) | {"paths": [str(path) for path in self.paths]}


def trust_file(root: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()
    return state_folder() / "trust" / f"{digest[:32]}.json"


def load_trust(root: Path) -> Trust:
    file = trust_file(root)
    try:
        record = json.loads(file.read_bytes())
        version = record["format"]
        if version == FORMAT:
            return TypeAdapter(Trust).validate_json(json.dumps(record["trust"]), strict=True)
        if version < FORMAT:
            raise _damaged(file)
    except (FileNotFoundError, NotADirectoryError):
        return Trust()
    except OSError as error:
        raise InputError(f"Cannot read {file} ({error.strerror}): check the file.") from error
    except (ValidationError, ValueError, KeyError, TypeError, InputError) as error:
        raise _damaged(file) from error
    raise InputError(f"{file} was written by a newer Tech Lead: upgrade, or delete that file.")


def grant_trust(root: Path, more: Trust) -> Trust:
    """Add to what the project is allowed, and return the whole."""
    trust, file = load_trust(root) | more, trust_file(root)
    record = {"format": FORMAT, "root": str(root.resolve()), "trust": trust.as_json()}
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            temporary = Path(folder, file.name)
            temporary.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
            temporary.replace(file)
    except OSError as error:
        raise _unwritable(file, error) from error
    return trust


def revoke_trust(root: Path) -> None:
    file = trust_file(root)
    # Loading first keeps a damaged or newer file from being lost unseen.
    load_trust(root)
    try:
        file.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(file, error) from error


def _damaged(file: Path) -> InputError:
    return InputError(f"{file} is damaged: delete it, and run `techlead trust` again.")


def _unwritable(file: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {file} ({error.strerror}): check its folder.")
