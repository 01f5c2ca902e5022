"""The `types` check: ty finds the problems, and the rest decides which are surely mistakes."""

from techlead.guard.check import Check
from techlead.guard.checks.types.check import check_types, warm_types

CHECK = Check("types", check_types, runs_beside_others=True, warm_up=warm_types)
