"""The `behavior` check: is there an input on which old and new differ?"""

import ast
import asyncio
from typing import Any

from pydantic import BaseModel

from techlead.core.evidence import CheckResult, Counterexample, Finding
from techlead.core.wording import counted
from techlead.guard.checks.behavior.ast_equivalence import check_ast_equivalence
from techlead.guard.checks.behavior.knowledge import gather
from techlead.guard.checks.behavior.launch import NotRunError, run_probe, shared_variables
from techlead.guard.checks.behavior.reach import ChangedLines, changed_lines
from techlead.guard.checks.behavior.targets import Targets, find_targets
from techlead.guard.submission import Submission

_MOST_FUNCTIONS = 40
_NAMED = 4


class _Tried(BaseModel):
    name: str
    inputs: int
    why: str
    """Why it could not be compared, if it could not."""
    old_lines: list[int]
    new_lines: list[int]
    unsteady: int
    hurried: bool


class _Found(BaseModel):
    text: str
    test: str
    name: str = ""
    lines: list[int]


class _Report(BaseModel):
    unloaded: str = ""
    functions: list[_Tried] = []
    found: _Found | None = None


async def check_behavior(submission: Submission) -> CheckResult:
    change, intent = submission.change, submission.intent
    is_inert = intent.action.adds in ("docstrings", "hints")
    if not is_inert and intent.behavior == "free":
        return _skipped("This change is meant to alter behavior.")
    if change.before.path.suffix != ".py":
        return _skipped("Only a file that Python can import is compared.")
    if change.deletes or not change.before.exists:
        return _skipped(f"The file is {'gone' if change.deletes else 'new'}: nothing to compare.")
    try:
        if is_inert:
            return check_ast_equivalence(change, hints=intent.action.adds == "hints")
        targets = await asyncio.to_thread(find_targets, change.before.text, change.after)
    except (SyntaxError, ValueError, RecursionError) as error:
        return _skipped(f"Not compared, because the old or new text cannot be parsed: {error}.")
    if not targets.changed and not targets.left_out:
        if ast.dump(targets.old.tree) != ast.dump(targets.new.tree):
            return _skipped("Only the order or framing of statements changed, which is not run.")
        detail = "The syntax trees show that only comments, docstrings or layout changed."
        return CheckResult("behavior", "passed", detail)
    orders = await asyncio.to_thread(_orders, submission, targets)
    versions = (submission.old_files, submission.new_files)
    try:
        report, where = await run_probe(submission, versions, orders, _Report)
    except NotRunError as error:
        return _skipped(str(error))
    if report.unloaded:
        return _skipped(f"Not compared, because {report.unloaded.rstrip('.')}.")
    lines = changed_lines(change, targets)
    if report.found is None:
        return _without_difference(report.functions, targets, lines, where)
    path, text = change.before.path, report.found.text[:1000]
    line = _line_to_blame(submission, targets, lines, report.found)
    must_stay = intent.behavior == "same"
    return CheckResult(
        "behavior",
        "failed" if must_stay else "warned",
        f"{text}.",
        (Finding("behavior", "error" if must_stay else "warning", path, line, text),),
        Counterexample(text, path, report.found.test),
    )


def _orders(submission: Submission, targets: Targets) -> dict[str, Any]:
    names, sources = targets.names[:_MOST_FUNCTIONS], (targets.old, targets.new)
    texts = [submission.change.before.text]
    return {
        "job": "compare",
        "targets": names,
        "known": gather(submission, names, sources, texts) if names else {},
        "reworked": targets.reworked,
        "uses_hashes": targets.old.uses_hashes(targets.names),
        "variables": shared_variables(sources),
    }


def _without_difference(
    tried: list[_Tried], targets: Targets, lines: ChangedLines, where: str
) -> CheckResult:
    compared = [each for each in tried if each.inputs]
    reasons = targets.left_out | {each.name: each.why for each in tried if not each.inputs}
    reasons |= dict.fromkeys(targets.names[_MOST_FUNCTIONS:], "too many functions are affected")
    listed = _some([f"{name} ({why})" for name, why in reasons.items()], "; ")
    left_out = f" Not compared: {listed}." if reasons else ""
    if not compared:
        return _skipped(left_out.strip() or "Not compared: no function uses the changed code.")
    inputs = sum(each.inputs for each in compared)
    ran = {n for e in compared for n in (e.old_lines if lines.are_removed else e.new_lines)}
    reached, kind = lines.reached(ran), "removed" if lines.are_removed else "changed"
    if lines.signs and not reached:
        return _skipped(f"None of {counted(inputs, 'input')} reached the {kind} lines.{left_out}")
    names = _some([each.name for each in compared], ", ")
    detail = f"Old and new agree on {counted(inputs, 'input')} to {names}, run {where}."
    if lines.signs:
        detail += f" They reached {len(reached)} of {counted(len(lines.signs), f'{kind} line')}"
        missed = [str(line) for line in lines.signs if line not in reached]
        detail += f" (not {_some(missed, ', ')})." if missed else "."
    else:
        detail += " The changed lines ran when the module was imported."
    if unsteady := sum(each.unsteady for each in compared):
        detail += (
            f" Set aside, for results that vary from run to run: {counted(unsteady, 'input')}."
        )
    if any(each.hurried for each in compared):
        detail += " The search ran out of time."
    return CheckResult("behavior", "passed", detail + left_out)


def _line_to_blame(
    submission: Submission, targets: Targets, lines: ChangedLines, found: _Found
) -> int:
    """A changed line that the input ran, in a function's body if there is one."""
    change = submission.change
    headers = {each.lineno for each in targets.new.functions.values()}
    reached = [] if lines.are_removed else lines.reached(found.lines)
    if not found.name and any(found.lines):
        return found.lines[0]
    if reached:
        return min(reached, key=lambda line: (line in headers, line not in found.lines, line))
    edges = [hunk.new.start + 1 for hunk in change.hunks]
    function = targets.new.functions.get(found.name)
    span = range(function.lineno, (function.end_lineno or 0) + 2) if function else range(0)
    line = next((each for each in edges if each in span), edges[0] if edges else 1)
    return max(min(line, span.stop - 2 if line in span else change.after.count("\n")), 1)


def _some(items: list[str], separator: str) -> str:
    more = f" and {len(items) - _NAMED} more" if len(items) > _NAMED else ""
    return separator.join(items[:_NAMED]) + more


def _skipped(reason: str) -> CheckResult:
    return CheckResult("behavior", "skipped", reason)
