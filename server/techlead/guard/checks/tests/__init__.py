"""The `tests` check: doctests and related tests, run on the old code and on the new."""
