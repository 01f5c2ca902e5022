"""The `behavior` check: run old and new code on the same inputs, and compare what they do."""

from techlead.core.changes import FileChange
from techlead.guard.check import Check
from techlead.guard.checks.behavior.check import check_behavior
from techlead.guard.each_file import on_each_file
from techlead.workspace.tests_layout import is_test_file


def _has_behavior_to_keep(change: FileChange) -> bool:
    return change.before.exists and not is_test_file(change.before.path)


CHECK = Check("behavior", on_each_file(check_behavior, only=_has_behavior_to_keep), runs_code=True)
