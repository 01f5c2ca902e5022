"""The client of ty's language server."""
