"""One command's engine and terminal."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from techlead.cli.terminal import Terminal
from techlead.core.results import ChangeResult
from techlead.core.user_settings import UserSettings
from techlead.engine import Engine

T = TypeVar("T")


class Session:
    """One command's engine and terminal.

    Questions are asked between runs, so that Ctrl-C always works.
    """

    def __init__(self, runner: asyncio.Runner, settings: UserSettings) -> None:
        self._runner = runner
        self.engine = Engine(settings)
        self.terminal = Terminal()

    def run(self, work: Awaitable[T]) -> T:
        async def with_progress() -> T:
            with self.terminal.progress():
                return await work

        return self._runner.run(with_progress())

    def accept(self, result: ChangeResult, *, force: bool = False) -> ChangeResult:
        return self.run(self.engine.accept(result, self.terminal, force=force))

    def name_the_model(self) -> None:
        """Name the model before it is first used, so that the user sees where their code goes."""
        self.terminal.model = " at ".join(self.engine.describe_model())
