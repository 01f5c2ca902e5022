"""The `tests` check: doctests and related tests, run on the old code and on the new."""

from techlead.guard.check import Check
from techlead.guard.checks.tests.enclosing import check_with_enclosing_tests
from techlead.guard.checks.tests.warming import warm_tests

CHECK = Check(
    "tests",
    check_with_enclosing_tests,
    runs_code=True,
    runs_beside_others=True,
    warm_up=warm_tests,
    # A person's change may be only to the data that the code reads.
    runs_without_change=lambda intent: (
        intent.tests_to_mend != "none" or intent.failure is not None or not intent.by_model
    ),
)
