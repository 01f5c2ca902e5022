"""Do three ideas take about the time of one? Run it as `python -m benchmarks.refine_speed`.

The endpoint is scripted: it serves calls in parallel, and takes a fixed time over each. The rest,
with every check, is real. This says nothing about the quality of answers.
"""

import argparse
import asyncio
import itertools
import os
import re
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from techlead.cli.terminal import Terminal
from techlead.core.actions import REFINE
from techlead.core.folders import cache_folder
from techlead.core.host import Event
from techlead.core.request import EditRequest
from techlead.core.user_settings import UserSettings
from techlead.engine import Engine
from tests.support.endpoint import ScriptedEndpoint
from tests.support.verdicts import all_pass

STUB = (
    'def larger(a: int, b: int) -> int:\n    """\n    >>> larger(1, 2)\n    2\n    """\n    pass\n'
)
BODIES = ("max(a, b)", "(a, b)[a < b]", "sorted([a, b])[1]", "-min(-a, -b)")
ROUNDS = 5


class Quiet(Terminal):
    def emit(self, event: Event) -> None:
        pass


def script(endpoint: ScriptedEndpoint, seconds: float) -> None:
    bodies = itertools.cycle(BODIES)

    def write(_body: dict[str, Any]) -> str:
        time.sleep(seconds)
        return f"```python\n{STUB.replace('pass', f'return {next(bodies)}')}```"

    def judge_or_criticize(body: dict[str, Any]) -> dict[str, Any]:
        time.sleep(seconds)
        labels = re.findall(r"(?m)^Idea (\d):", body["messages"][-1]["content"])
        return {f"idea_{n}": [] for n in labels} | {"best": "1"} if labels else all_pass(body)

    endpoint.script(write)
    endpoint.script_structured(judge_or_criticize)


async def measure(url: str, file: Path) -> dict[int, list[float]]:
    engine, times = Engine(UserSettings(base_url=url)), {1: [], 3: []}
    try:
        for ideas in (1, *[1, 3] * ROUNDS):
            shutil.rmtree(cache_folder() / "runs", ignore_errors=True)  # The bodies repeat.
            started = time.perf_counter()
            result = await engine.refine(EditRequest(file, None, REFINE), Quiet(), ideas)
            times[ideas].append(time.perf_counter() - started)
            assert result.refinement and len(result.refinement.ideas) == ideas + 1, result.reason
    finally:
        await engine.close()
    del times[1][0]  # It warmed the engine up.
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=2, help="how long each call takes")
    with ScriptedEndpoint() as endpoint, tempfile.TemporaryDirectory() as folder:
        os.environ["TECHLEAD_HOME"] = str(Path(folder, ".home"))
        script(endpoint, parser.parse_args().seconds)
        (file := Path(folder, "app.py")).write_text(STUB)
        times = asyncio.run(measure(endpoint.url, file))
    one, three = (statistics.median(times[ideas]) for ideas in (1, 3))
    print(f"1 idea: {one:.1f} s. 3 ideas: {three:.1f} s. Ratio: {three / one:.2f}")


if __name__ == "__main__":
    main()
