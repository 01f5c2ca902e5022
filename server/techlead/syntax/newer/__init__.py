"""Reading syntax that is newer than the Python that runs Tech Lead."""

NEWEST_MINOR_VERSION = 15
"""The newest Python 3 whose syntax is known."""
