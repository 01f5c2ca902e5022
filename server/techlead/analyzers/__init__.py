"""The static analyzers, ruff and ty, run on text that need not be on disk."""
