"""The part of the check that runs in the sandbox, in the project's own interpreter.

It is copied there under another name, so it imports itself relatively, needs only the standard
library, and works on Python 3.8. Only `worker` and `recorder` share a process with project code.
"""
