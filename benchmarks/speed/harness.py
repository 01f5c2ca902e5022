"""What every measurement shares: a scratch folder, the scripted model, and the samples."""

import itertools
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from benchmarks.speed.projects import Edit
from tests.support.endpoint import MODEL, ScriptedEndpoint, asks_for_json
from tests.support.verdicts import all_pass

MUST_PASS = ("shape", "ruff", "types", "judge")


class Harness:
    def __init__(self, folder: Path, endpoint: ScriptedEndpoint) -> None:
        self.folder = folder
        self.endpoint = endpoint
        self.samples: dict[str, list[float]] = defaultdict(list)
        self._fees = itertools.count(100)
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "TECHLEAD_HOME": str(folder / "home"),
            "TECHLEAD_BASE_URL": endpoint.url,
            "TECHLEAD_MODEL": MODEL,
        }
        endpoint.script(_write)
        endpoint.script_structured(all_pass)

    def new_edit(self, lines: int = 2) -> Edit:
        return Edit(next(self._fees), lines)

    def record(self, name: str, value: float) -> None:
        self.samples[name].append(value)

    def last_prompt(self, *, judge: bool = False) -> int:
        """The characters in all the messages of the last call."""
        calls = reversed(self.endpoint.requests)
        body = next(request for request in calls if asks_for_json(request) == judge)
        return sum(len(message["content"]) for message in body["messages"])


def require(condition: object, otherwise: object) -> None:
    """Stop unless `condition` holds: the time of a step that failed must not be reported."""
    if not condition:
        raise SystemExit(f"A measured step failed: {otherwise}")


def require_checked(result: dict[str, Any]) -> None:
    statuses = {check["name"]: check["status"] for check in result["checks"]}
    passed = all(statuses.get(name) == "passed" for name in MUST_PASS)
    require(result["status"] == "ok" and passed, (result["reason"], result["checks"]))


def _write(body: dict[str, Any]) -> str:
    """The same code for both tools. Aider needs the file's name above it."""
    prompt = "\n".join(message["content"] for message in body["messages"])
    fee = int(re.findall(r"return price \* count \+ (\d+)", prompt)[-1])
    name = "prices.py\n" if "*file listing*" in prompt else ""
    return f"{name}```python\n{Edit(fee).answer}```\n"
