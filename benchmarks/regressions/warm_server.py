"""A running language server, and the time of its check command."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks.regressions.running import SECONDS, Result, summary
from tests.support.lsp_client import RICH, LspClient


@contextmanager
def started(environment: dict[str, str], log: Path) -> Iterator[LspClient]:
    # The client adds to this process's variables, and cannot take any away.
    with patch.dict(os.environ, environment, clear=True):
        client = LspClient(log, {}, SECONDS)
    try:
        client.initialize(RICH)
        client.notify("initialized", {})
        yield client
        client.request("shutdown", None)
        client.notify("exit", None)
        client.process.wait()
    finally:
        client.kill()


def check_in(client: LspClient, path: Path) -> Result:
    """What `check --diff HEAD --same-behavior` does, timed from the command to its result."""
    client.take_all()
    start = time.monotonic()
    run = client.command("check", uri=path.as_uri(), against="HEAD", sameBehavior=True)
    while (answer := client.proposal())["run"] != run:
        pass
    return summary(answer, time.monotonic() - start)


def warm_up(client: LspClient, root: Path) -> None:
    """Load the checks and start ty, on a new file that no test imports."""
    path = root / "warm_up.py"
    path.write_text("def one() -> int:\n    return 1\n", encoding="utf-8")
    try:
        result = check_in(client, path)
    finally:
        path.unlink()
    if result["checks"].get("types", {}).get("status", "skipped") == "skipped":
        raise SystemExit(f"The server did not start ty in {root}: {result}")
