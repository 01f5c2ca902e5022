"""The failure of putting a reply into a file."""


class SpliceError(Exception):
    """The reply cannot be put in place. The message is for the model and the user alike."""
