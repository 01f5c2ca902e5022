"""What one run may use, and how it ended."""

from dataclasses import dataclass
from typing import Literal

Exceeded = Literal["time", "memory", "processes"]


@dataclass(frozen=True)
class Limits:
    seconds: float = 10
    memory_mb: int = 2048
    """For all the processes of the run together."""
    processes: int = 64
    output_bytes: int = 200_000

    def describe(self, exceeded: Exceeded) -> str:
        return {
            "time": f"it ran for more than {self.seconds:g} s",
            "memory": f"it used more than {self.memory_mb} MB of memory",
            "processes": f"it started more than {self.processes} processes",
        }[exceeded]


@dataclass(frozen=True)
class Finished:
    exit_code: int | None
    """None if a limit stopped the run; 128 + N after signal N."""
    output: str
    """Standard output and error together. If there was too much, its start and its end."""
    timed_out: bool
    seconds: float
    exceeded: Exceeded | None = None
    """The limit that stopped the run."""
