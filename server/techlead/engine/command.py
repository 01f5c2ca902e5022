"""Running a spoken or typed command: its steps in order, up to the first that does not end well."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterator

from techlead.core.command import CommandStep
from techlead.core.host import Host
from techlead.core.results import ChangeResult, CommandResult, Result
from techlead.voice.text_to_speech import speak

PerformStep = Callable[[CommandStep, Host], Awaitable[tuple[Result, list[CommandStep]]]]


class CommandRun:
    """The state of one command. For each step that it yields, call `perform` and `finish_step`."""

    def __init__(self, understood: CommandResult, perform: PerformStep) -> None:
        assert understood.command is not None
        self.command = understood.command
        self.usage = understood.usage
        self._perform = perform
        self._waiting = deque(self.command.steps)
        self._has_stopped = False

    def __iter__(self) -> Iterator[CommandStep]:
        while self._waiting and not self._has_stopped:
            yield self._waiting.popleft()

    @property
    def not_done(self) -> list[str]:
        return [step.title for step in self._waiting]

    async def perform(self, step: CommandStep, host: Host) -> Result:
        result, next_steps = await self._perform(step, host)
        self._waiting.extendleft(reversed(next_steps))
        return result

    async def finish_step(
        self, result: Result, host: Host, is_accepted: Callable[[], Awaitable[bool]] | None = None
    ) -> None:
        """Speak `result` if that was asked for, and decide whether the command goes on.

        What follows a change needs it applied. `is_accepted` waits for the user's decision.
        """
        self.usage += result.usage
        if self.command.aloud:
            await speak(result, host)
        goes_on = result.went_well
        is_open = isinstance(result, ChangeResult) and result.can_be_applied and not result.applied
        if goes_on and is_open and self._waiting:
            goes_on = is_accepted is not None and await is_accepted()
        self._has_stopped = not goes_on
