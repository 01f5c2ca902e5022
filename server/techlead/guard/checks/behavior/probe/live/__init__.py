"""Comparing old and new where the project's tests call them, on the objects that they pass.

The tests run on the old code. At a call, the process forks an explorer, which forks once more for
each version and batch of inputs. So both start from the same memory, and the test never notices.
"""
