"""Find bugs: a model suspects them, and only a test that fails makes one a finding."""

from techlead.agents.bugs.run import find_bugs

__all__ = ["find_bugs"]
