"""The edit agent, which rewrites one selection."""
