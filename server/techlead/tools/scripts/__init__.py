"""Scripts that run in the sandbox, on the project's interpreter."""
