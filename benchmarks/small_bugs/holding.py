"""A script that starts an embedded model, and keeps it running until its input ends.

It runs on an arm's own server code, so it uses only what every release has. When the model is
ready, it prints what to pass as `--model`: the file, if the release does not know the name.

    python holding.py NAME FILE
"""

import asyncio
import contextlib
import sys

from techlead.cli.terminal import Terminal
from techlead.llm.embedded.catalog import CATALOG
from techlead.llm.embedded.runner import EmbeddedModel


async def hold(model: str) -> None:
    answer = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        async with EmbeddedModel(model, idle_seconds=0).use(Terminal()):
            print(model, file=answer, flush=True)
            await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    name, file = sys.argv[1:]
    asyncio.run(hold(name if name in CATALOG else file))
