"""The `shape` check."""

from techlead.guard.check import Check
from techlead.guard.checks.shape.check import check_shape
from techlead.guard.each_file import on_each_file

CHECK = Check("shape", on_each_file(check_shape), runs_without_change=lambda _: True)
