"""The `shape` check."""

from techlead.guard.check import Check
from techlead.guard.checks.shape.check import check_shape
from techlead.guard.each_file import on_each_file

# It is what keeps code from being lost, so no change may get past it unchecked.
CHECK = Check(
    "shape", on_each_file(check_shape), must_complete=True, runs_without_change=lambda _: True
)
