"""The ways of getting an answer. Each finds the stub in app.py, and leaves its answer there."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx2

from benchmarks.peers import aider

_BLOCK = re.compile(r"```\w*\n(.*?)(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_NO_EVIDENCE = "".join(
    f'checks.{name} = "off"\n' for name in ("ruff", "types", "tests", "behavior")
)


@dataclass(frozen=True)
class Trial:
    file: Path
    function: str
    url: str
    model: str
    home: Path


def one_call(trial: Trial) -> None:
    """The reply goes after the stub, so that its imports and helpers hold."""
    stub, text = trial.file.read_text(), ""
    request = f"Complete this function. Answer with one ```python block.\n\n```python\n{stub}```"
    body = {"model": trial.model, "temperature": 0, "max_tokens": 600, "stream": True}
    body["messages"] = [{"role": "user", "content": request}]
    url = f"{trial.url}/chat/completions"
    with httpx2.stream("POST", url, json=body, timeout=900, trust_env=False) as reply:
        reply.raise_for_status()
        for line in reply.iter_lines():
            for choice in json.loads(line[5:])["choices"] if line.startswith("data: {") else ():
                text += choice["delta"].get("content") or ""
            if text.count("```") > 1:
                break
    code = block[1] if (block := _BLOCK.search(text)) else text
    # Its own calls and asserts are no part of the answer.
    trial.file.write_text(stub + re.split(r"(?m)^(?:print\(|assert |if __name__)", code)[0])


def with_aider(trial: Trial) -> None:
    words, environment = aider(trial.url, trial.model, trial.home)
    # Aider has no sandbox of its own.
    box = "bwrap --ro-bind / / --dev /dev --unshare-net " if shutil.which("bwrap") else ""
    tests = f"ulimit -v 2000000; {box}timeout 10 {sys.executable} -B -m doctest app.py"
    request = f"Implement `{trial.function}`, so that it does what its name and docstring say."
    subprocess.run(
        [*words, "--auto-test", "--test-cmd", tests, "--message", request, "app.py"],
        cwd=trial.file.parent,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    )


def with_tech_lead(action: str, settings: str, trial: Trial) -> None:
    trial.file.with_name("techlead.toml").write_text(f'checks.judge = "off"\n{settings}')
    words = [action, f"app.py::{trial.function}", "--base-url", trial.url, "--model", trial.model]
    finished = subprocess.run(
        [sys.executable, "-m", "techlead", *words, "--apply", "--json"],
        cwd=trial.file.parent,
        env={**os.environ, "TECHLEAD_HOME": str(trial.home)},
        capture_output=True,
        text=True,
    )
    if finished.returncode > 1:
        raise SystemExit(f"Tech Lead failed: {finished.stdout}{finished.stderr}")


ARMS: dict[str, Callable[[Trial], None]] = {
    "one greedy call": one_call,
    "Aider": with_aider,
    "implement": partial(with_tech_lead, "implement", ""),
    "refine": partial(with_tech_lead, "refine", ""),
    "refine on text alone": partial(with_tech_lead, "refine", _NO_EVIDENCE),
}
