"""The facade that the front ends call: requests in, typed results out."""

from techlead.engine.facade import Engine

__all__ = ["Engine"]
