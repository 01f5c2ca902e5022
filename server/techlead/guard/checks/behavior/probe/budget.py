"""How much searching is left, counted so that a search ends at the same input on any machine.

The unit is a second of work on an ordinary core, estimated from the lines and calls that ran.
"""

from __future__ import annotations

from .clock import real_seconds

FORK, PROCESS_SETUP = 0.012, 0.06
_INPUT, _LINE, _CALL, _PART = 6e-4, 6e-7, 1.6e-6, 6e-6
_SLOWEST = 2.5
"""The clock ends a search that takes so many times its estimate, as compiled code may."""
_HICCUP = 2
_work = 0.0


def work_done() -> float:
    return _work


def charge(seconds: float) -> None:
    global _work
    _work += seconds


def charge_for_input(lines: int, calls: int, parts: int) -> None:
    charge(_INPUT + lines * _LINE + calls * _CALL + parts * _PART)


class Budget:
    """So many seconds of work, from now."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._work, self._clock = seconds, _work, real_seconds()

    def excuse(self, seconds: float) -> None:
        """Leave out time in which something else went on."""
        self._clock += seconds

    @property
    def spent(self) -> float:
        return max(_work - self._work, (real_seconds() - self._clock - _HICCUP) / _SLOWEST)

    @property
    def left(self) -> float:
        return self._seconds - self.spent

    @property
    def is_spent(self) -> bool:
        return self.left < 0

    @property
    def is_late(self) -> bool:
        """Whether the clock ended it, before all the work was done."""
        return self.is_spent and _work - self._work < self._seconds
