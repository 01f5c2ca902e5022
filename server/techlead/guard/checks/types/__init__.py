"""The `types` check: ty finds the problems, and the rest decides which are surely mistakes."""
