"""Reading what an instruction allows a change to remove."""

from techlead.guard.allowance.reading import allowance_of, asks_to_mend

__all__ = ["allowance_of", "asks_to_mend"]
