"""The `shape` check."""
