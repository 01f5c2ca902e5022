"""The checks of a run under way, as far as they have come."""

from dataclasses import dataclass, field

from techlead.core.host import CheckProgress, CheckState, Progress


@dataclass
class _Round:
    """One pass of one change through the guard."""

    number: int
    states: dict[str, CheckState] = field(default_factory=dict)

    def having(self, state: CheckState) -> list[str]:
        return [name for name, own in self.states.items() if own == state]


class LiveChecks:
    """Follows a run's progress, and says what to show now.

    Checks end in any order, and several changes may be checked at once. A change's results are
    shown only while it is being checked, since another attempt may take its place.
    """

    def __init__(self) -> None:
        self._rounds: dict[int, _Round] = {}
        self._count = 0
        self._latest = _Round(0)
        self._event = Progress("")

    def note(self, event: Progress) -> None:
        self._event = event
        if not isinstance(event, CheckProgress):
            return
        known = self._rounds.get(event.change)
        if known is None or (event.state == "running" and event.name in known.states):
            self._count += 1
            known = self._rounds[event.change] = _Round(self._count)
        known.states[event.name] = event.state
        self._latest = known

    @property
    def number(self) -> int:
        """Which of the run's changes the last check was of, counted from 1."""
        return self._latest.number

    @property
    def states(self) -> dict[str, CheckState]:
        """The checks of the oldest change that is still being checked."""
        return {name: state for name, state in self._shown.states.items() if state != "stopped"}

    @property
    def activity(self) -> str:
        if isinstance(self._event, CheckProgress):
            return f"Checking: {', '.join(self._shown.having('running'))}".removesuffix(": ")
        # A retry begins in the instant of the failure, which would otherwise never be seen.
        failed = [] if self.states else self._latest.having("failed")
        earlier = f" (last try: {', '.join(failed)} failed)" if failed else ""
        return self._event.message + earlier

    @property
    def line(self) -> str:
        """Such as "Checking: tests (so far: shape passed, ruff warned)"."""
        ended = [f"{name} {state}" for name, state in self.states.items() if state != "running"]
        return f"{self.activity} (so far: {', '.join(ended)})" if ended else self.activity

    @property
    def _shown(self) -> _Round:
        going = [known for known in self._rounds.values() if known.having("running")]
        just_ended = self._latest if isinstance(self._event, CheckProgress) else _Round(0)
        return min(going, key=lambda known: known.number, default=just_ended)
