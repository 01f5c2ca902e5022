"""`techlead trust`: what the project in the working folder is allowed."""

import json
from argparse import Namespace
from pathlib import Path

from techlead.cli.terminal import say
from techlead.core.errors import InputError
from techlead.core.project import find_root
from techlead.core.trust import Trust, grant_trust, load_trust, revoke_trust


def run_trust(arguments: Namespace) -> int:
    root = find_root(Path.cwd().resolve())
    named = Trust(
        variables=tuple(arguments.variable),
        paths=tuple(map(_existing, arguments.path)),
        ports=tuple(arguments.port),
        unsandboxed=arguments.unsandboxed,
    )
    if named != Trust() and (arguments.show or arguments.revoke):
        flag = "--show" if arguments.show else "--revoke"
        raise InputError(f"{flag} covers everything that the project is allowed: use it alone.")
    if arguments.revoke:
        revoke_trust(root)
    elif not arguments.show:
        grant_trust(root, Trust(code=True) if named == Trust() else named)
    trust = load_trust(root)
    allowed = _in_words(trust)
    if arguments.json:
        reason = f"{root} is allowed {'; '.join(allowed) or 'nothing'}."
        print(json.dumps({"status": "ok", "reason": reason, "root": str(root), **trust.as_json()}))
    elif allowed:
        say("\n  ".join([f"{root} is allowed", *allowed]))
    else:
        say(f"{root} is allowed nothing beyond the sandbox.")
    return 0


def _existing(name: str) -> Path:
    try:
        if name:
            return Path(name).expanduser().resolve(strict=True)
    except (OSError, RuntimeError, ValueError):
        pass
    raise InputError(f"There is no file or folder `{name}`: check the path.")


def _in_words(trust: Trust) -> list[str]:
    return [
        *(["to have its rule functions and tools loaded"] if trust.code else []),
        *(f"to see the variable {name}" for name in trust.variables),
        *(f"to read {path}" for path in trust.paths),
        *(f"to connect to 127.0.0.1:{port}" for port in trust.ports),
        *(["to run without a sandbox where none works"] if trust.unsandboxed else []),
    ]
