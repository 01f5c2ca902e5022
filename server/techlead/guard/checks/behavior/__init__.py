"""The `behavior` check: run old and new code on the same inputs, and compare what they do."""

import asyncio
from functools import partial

from techlead.core.changes import FileChange
from techlead.core.evidence import CheckResult
from techlead.core.tests_naming import is_test_file
from techlead.guard.analysis.reexports import find_reexports
from techlead.guard.check import Check
from techlead.guard.checks.behavior.moved_code import check_where_it_is, with_moves_counted_once
from techlead.guard.checks.behavior.rows import held_to_request
from techlead.guard.each_file import on_each_file
from techlead.guard.submission import Submission


async def _check_each_file(submission: Submission) -> CheckResult:
    moves = await asyncio.to_thread(find_reexports, submission.analysis.files)
    targets = {move.target.path for move in moves}

    def is_run(change: FileChange) -> bool:
        is_old = change.before.exists or change.moved_from or change.before.path in targets
        is_shown = bool(is_old) or submission.intent.behavior == "free"
        return is_shown and not is_test_file(change.before.path)

    check = partial(check_where_it_is, moves=moves)
    result = await on_each_file(check, only=is_run, runs_code=True)(submission)
    await submission.wait_for_turn()
    if moves:
        result = await asyncio.to_thread(with_moves_counted_once, result, moves)
    has_diff = submission.intent.behavior == "free" and result.diff.rows
    if not has_diff or result.status == "failed":
        return result
    return await held_to_request(result, submission)


CHECK = Check("behavior", _check_each_file, runs_code=True, runs_beside_others=True)
