"""How far a comparison searches. Seconds are of work, as `probe/budget.py` counts it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Depth:
    seconds: float
    """For made-up inputs. They get twice that where no test reaches the code."""
    live_seconds: float
    """For the calls that tests make."""
    tests: int
    calls: int
    """Those of one function that are looked at in one test."""
    patience: float
    """One function's search ends once it has found no new way through the code for so long."""


QUICK = Depth(seconds=1.5, live_seconds=1.5, tests=4, calls=2, patience=0.5)
DEEP = Depth(seconds=6, live_seconds=16, tests=8, calls=5, patience=16)
