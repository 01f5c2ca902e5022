"""Runs in the sandbox, in the project's interpreter: the standard library only, from Python 3.8."""
