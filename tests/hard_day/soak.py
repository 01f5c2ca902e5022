"""One server through many mixed runs, with a restless user and an endpoint that misbehaves.

`make soak` makes 1,000, and prints what it saw. The tests make a few dozen.
"""

import contextlib
import os
import random
import re
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

import psutil

from tests.support.endpoint import (
    HTML_PAGE,
    MODEL,
    CutStream,
    Drop,
    Hang,
    HttpFault,
    Scripted,
    ScriptedEndpoint,
)
from tests.support.lsp_client import RICH, LspClient, ServerError, span
from tests.support.verdicts import all_pass

FUNCTION = 'def scale_{0}(n):\n    """\n    >>> scale_{0}(3)\n    6\n    """\n    return {1}\n'
OLD, RIGHT, WRONG = "n + n + 0", "n * 2", ("n * 3", "n * missing", "6", "n +")
FAULTS = (
    *(Drop(), Hang(), Hang("```python\ndef"), CutStream("```python\ndef sc", abrupt=True)),
    *(HTML_PAGE, HttpFault(429, "Slow down", {"Retry-After": "0"}), HttpFault(500, "\0\xff{")),
    *("", "\x00\x1b[2J ```", {"not": "it"}, Scripted("```python\ndef", finish="length")),
)
COMMANDS = ("edit",) * 7 + ("refine", "ask", "review")
MISCHIEF = ("nothing",) * 4 + ("type above", "type inside", "cancel", "close", "rename")
AT_ONCE = 4


class Day:
    def __init__(self, folder: Path, endpoint: ScriptedEndpoint) -> None:
        self.folder, self.endpoint, self.seen = folder, endpoint, Counter()
        self.user, self.model = random.Random(1), random.Random(2)
        (folder / "techlead.toml").write_text("retries = 1\n")
        endpoint.script(self._or_a_fault(self._write))
        endpoint.script_structured(self._or_a_fault(self._judge_or_plan))
        self.client = LspClient(folder / "log", env={})
        self.client.initialize(RICH, {"timeout": 0.5, "ideas": 2})
        self.client.notify("initialized", {})
        self.server = psutil.Process(self.client.process.pid)

    def round(self, number: int) -> None:
        """A few runs at once, each on its own file. A hang fails by the client's time limit."""
        runs = [self._start(number * AT_ONCE + n) for n in range(AT_ONCE)]
        if number % 10 == 5:
            self._kill_the_type_checker()
        runs = [(run, *self._meddle(run, path)) for run, path in runs]
        self._wait_until_idle()
        news = self.client.take_all()
        assert not [message for message in news if "bug" in str(message) or "id" in message], news
        proposals = {
            message["params"]["run"]: message["params"]
            for message in news
            if message["method"] == "techlead/proposal"
        }
        for run, path, mischief in runs:
            self._decide(proposals.get(run), path, mischief)
        for record in (self.endpoint.received, self.endpoint.requests, self.client.refinings):
            record.clear()

    def _start(self, number: int) -> tuple[str, Path]:
        path = self.folder / f"app_{number}.py"
        path.write_text(f"UNIT = 'é😀'\n\n\n{FUNCTION.format(number, OLD)}", encoding="utf-8")
        command = self.user.choice(COMMANDS)
        self.seen[command] += 1
        more = {"action": "simplify"} if command == "edit" else {}
        return self.client.command(
            command, uri=self.client.open(path), range=span(3, 0), **more
        ), path

    def _meddle(self, run: str, path: Path) -> tuple[Path, str]:
        client, uri = self.client, path.as_uri()
        self.seen[mischief := self.user.choice(MISCHIEF)] += 1
        # For a while, so that it meets the run at any of its stages.
        with contextlib.suppress(psutil.TimeoutExpired):
            self.server.wait(self.user.random() * 0.3)
        if mischief == "type above":
            client.type(uri, f"# typed\n{client.texts[uri]}")
        elif mischief == "type inside":
            client.type(uri, client.texts[uri].replace(OLD, "2 * n  # typed"))
        elif mischief == "cancel":
            with contextlib.suppress(ServerError):
                client.command("cancel", run=run)
        elif mischief in ("close", "rename"):
            client.close(uri)
        if mischief == "rename":
            client.open(path := path.rename(path.with_stem(f"{path.stem}_moved")))
        return path, mischief

    def _decide(self, proposal: dict | None, path: Path, mischief: str) -> None:
        client, uri = self.client, path.as_uri()
        on_disk = path.read_text(encoding="utf-8")
        before, is_applied = client.texts.get(uri, on_disk), False
        if proposal is not None:
            self.seen[proposal["status"]] += 1
        if proposal and proposal["status"] == "ok":
            client.command("accept", run=proposal["run"])
            client.sync()
            client.until(lambda: client.has("workspace/applyEdit") or self._is_idle())
            if client.has("workspace/applyEdit"):
                client.apply_edit()
            self._wait_until_idle()
            is_applied = any(
                message.get("params", {}).get("applied") for message in client.take_all()
            )
            self.seen["applied"] += is_applied
            assert is_applied == (mischief not in ("type inside", "rename")), (mischief, proposal)
        expected = before.replace(OLD, RIGHT) if is_applied else before
        assert client.texts.get(uri, path.read_text(encoding="utf-8")) == expected
        if uri in client.texts:
            assert path.read_text(encoding="utf-8") == on_disk
            client.close(uri)
        path.unlink()
        assert not list(self.folder.glob(f"{path.stem.removesuffix('_moved')}.py"))

    def _is_idle(self) -> bool:
        return bool(self.client.statuses) and not self.client.statuses[-1]["runs"]

    def _wait_until_idle(self) -> None:
        self.client.sync()
        self.client.until(self._is_idle)
        self.client.sync()

    def _kill_the_type_checker(self) -> None:
        for child in self.server.children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if child.name() == "ty":
                    child.kill()
                    self.seen["ty killed"] += 1

    def _or_a_fault(self, answer):
        def reply(body):
            is_a_fault = self.model.random() < 0.15
            self.seen["faults"] += is_a_fault
            return self.model.choice(FAULTS) if is_a_fault else answer(body)

        return reply

    def _write(self, body: dict) -> str:
        number = re.findall(r"def scale_(\d+)", str(body["messages"]))[-1]
        value = RIGHT if self.model.random() < 0.7 else self.model.choice(WRONG)
        return f"```python\n{FUNCTION.format(number, value)}```"

    def _judge_or_plan(self, body: dict) -> dict:
        return all_pass(body) if "Judge: " in str(body["messages"]) else {"steps": []}


def soak(folder: Path, endpoint: ScriptedEndpoint, runs: int) -> tuple[Counter, list[tuple]]:
    """What happened; and the server's megabytes, open files, threads and children, each round."""
    day, sizes, family = Day(folder, endpoint), [], set()
    try:
        for number in range(runs // AT_ONCE):
            day.round(number)
            server, children = day.server, day.server.children(recursive=True)
            family.update(children)
            megabytes = server.memory_info().rss / 2**20
            sizes.append((megabytes, server.num_fds(), server.num_threads(), len(children)))
        day.client.sync()
        day.client.take_all()
        day.client.finish()
    finally:
        day.client.kill()
    assert psutil.wait_procs(family, timeout=10)[1] == []
    return day.seen, sizes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ScriptedEndpoint() as scripted:
        (project := Path(scratch, "project")).mkdir()
        os.environ |= {"TECHLEAD_BASE_URL": scripted.url, "TECHLEAD_MODEL": MODEL}
        os.environ |= {"TECHLEAD_HOME": f"{scratch}/home", "TECHLEAD_EMBEDDING_MODEL": "off"}
        counts, rounds = soak(project, scripted, int(sys.argv[1]))
    print(dict(counts))
    fifth = len(rounds) // 5
    for name, values in zip(
        ("MB", "files", "threads", "children"), zip(*rounds, strict=True), strict=True
    ):
        medians = [statistics.median(values[n * fifth : (n + 1) * fifth]) for n in range(5)]
        print(f"{name}, by fifths: {', '.join(f'{median:.0f}' for median in medians)}")
