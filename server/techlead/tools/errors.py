"""The error that a tool raises for a mistake of the model's."""


class ToolError(Exception):
    """A tool's failure. Its text goes back to the model, and says how to do better."""
