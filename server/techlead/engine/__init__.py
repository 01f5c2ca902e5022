"""The facade that the front ends call: requests in, typed results out."""

from techlead.engine.command import CommandRun
from techlead.engine.facade import Engine

__all__ = ["CommandRun", "Engine"]
