"""The `behavior` check: is there an input on which old and new differ?"""

import ast
import asyncio
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from techlead.core.evidence import CheckResult, Counterexample, Finding
from techlead.core.wording import counted
from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.source import PARSE_ERRORS
from techlead.guard.analysis.statements import ChangedStatement
from techlead.guard.checks.behavior.ast_equivalence import check_ast_equivalence
from techlead.guard.checks.behavior.knowledge import input_hints
from techlead.guard.checks.behavior.launch import NotRunError, run_probe, shared_variables
from techlead.guard.checks.behavior.plan import Plan, plan_comparison
from techlead.guard.coverage import keys_of, statements_to_run
from techlead.guard.submission import Submission

_MOST_FUNCTIONS = 40
_NAMED = 4


class _FunctionReport(BaseModel):
    name: str
    inputs: int
    why: str
    """Why it could not be compared, if it could not."""
    old_lines: list[int]
    new_lines: list[int]
    unsteady: int
    hurried: bool


class _Difference(BaseModel):
    text: str
    test: str
    name: str = ""
    lines: list[int]


class _Report(BaseModel):
    unloaded: str = ""
    functions: list[_FunctionReport] = []
    found: _Difference | None = None


async def check_behavior(submission: Submission) -> CheckResult:
    change, intent = submission.change, submission.intent
    is_inert = intent.action.adds in ("docstrings", "hints")
    if not is_inert and intent.behavior == "free":
        return _skipped("This change is meant to alter behavior.")
    if change.before.path.suffix != ".py":
        return _skipped("Only a file that Python can import is compared.")
    if change.deletes or not change.before.exists:
        return _skipped(f"The file is {'gone' if change.deletes else 'new'}: nothing to compare.")
    file = submission.analysis.of(change)
    try:
        if is_inert:
            result = check_ast_equivalence(file, hints=intent.action.adds == "hints")
            proven = file.statements if result.status == "passed" else ()
            return replace(result, ran=keys_of(file.path, proven))
        plan = await asyncio.to_thread(plan_comparison, file)
    except PARSE_ERRORS as error:
        return _skipped(f"Not compared, because the old or new text cannot be parsed: {error}.")
    if not plan.changes_code:
        if not await asyncio.to_thread(lambda: file.is_cosmetic):
            return _skipped("Only the order or framing of statements changed, which is not run.")
        detail = "The syntax trees show that only comments, docstrings or layout changed."
        return CheckResult("behavior", "passed", detail)
    orders = await asyncio.to_thread(_orders, submission, plan)
    versions = (submission.old_files, submission.new_files)
    try:
        report, where = await run_probe(submission, versions, orders, _Report)
    except NotRunError as error:
        return _skipped(str(error))
    if report.unloaded:
        return _skipped(f"Not compared, because {report.unloaded.rstrip('.')}.")
    if report.found is None:
        return await asyncio.to_thread(_without_difference, report.functions, plan, file, where)
    statements = await asyncio.to_thread(_statements_to_blame, file)
    path, text = change.before.path, report.found.text[:1000]
    line = _line_to_blame(submission, plan, statements, report.found)
    must_stay = intent.behavior == "same"
    return CheckResult(
        "behavior",
        "failed" if must_stay else "warned",
        f"{text}.",
        (Finding("behavior", "error" if must_stay else "warning", path, line, text),),
        Counterexample(text, path, report.found.test),
    )


def _statements_to_blame(file: FileAnalysis) -> list[ChangedStatement]:
    """The code written in functions, or with none, the code removed from them."""
    code = [found for found in file.statements if found.kind == "code" and found.in_function]
    return [statement for statement in code if not statement.is_removed] or code


def _lines_of(statements: Iterable[ChangedStatement]) -> list[int]:
    return sorted({line for statement in statements for line in statement.lines})


def _orders(submission: Submission, plan: Plan) -> dict[str, Any]:
    names, tables = plan.names[:_MOST_FUNCTIONS], (plan.old, plan.new)
    texts = [submission.change.before.text]
    return {
        "job": "compare",
        "targets": names,
        "known": input_hints(submission, names, tables, texts) if names else {},
        "reworked": plan.reworked,
        "uses_hashes": plan.old.uses_hashes(plan.names),
        "variables": shared_variables(tables),
    }


def _without_difference(
    tried: list[_FunctionReport], plan: Plan, file: FileAnalysis, where: str
) -> CheckResult:
    compared = [function for function in tried if function.inputs]
    reasons = plan.left_out | {
        function.name: function.why for function in tried if not function.inputs
    }
    reasons |= dict.fromkeys(plan.names[_MOST_FUNCTIONS:], "too many functions are affected")
    listed = _some([f"{name} ({why})" for name, why in reasons.items()], "; ")
    left_out = f" Not compared: {listed}." if reasons else ""
    if not compared:
        return _skipped(left_out.strip() or "Not compared: no function uses the changed code.")
    inputs = sum(function.inputs for function in compared)
    old_lines = {line for function in compared for line in function.old_lines}
    new_lines = {line for function in compared for line in function.new_lines}
    values = {function.name for function in compared} & plan.new.variables
    statements = statements_to_run(file)
    ran = [
        statement
        for statement in statements
        if statement.was_run(new_lines, old_lines) or _sets_one_of(values, statement, plan)
    ]
    kind = "removed" if all(statement.is_removed for statement in statements) else "changed"
    if statements and not ran:
        return _skipped(f"None of {counted(inputs, 'input')} reached the {kind} lines.{left_out}")
    names = _some([function.name for function in compared], ", ")
    detail = f"Old and new agree on {counted(inputs, 'input')} to {names}, run {where}."
    missed = sorted({statement.line for statement in statements if statement not in ran})
    reached = len(_lines_of(ran))
    total = reached + len(_lines_of(found for found in statements if found not in ran))
    detail += f" They reached {reached} of {counted(total, f'{kind} line')}"
    detail += f" (not {_some([str(line) for line in missed], ', ')})." if missed else "."
    if unsteady := sum(function.unsteady for function in compared):
        detail += (
            f" Set aside, for results that vary from run to run: {counted(unsteady, 'input')}."
        )
    if any(function.hurried for function in compared):
        detail += " The search ran out of time."
    result = CheckResult("behavior", "passed", detail + left_out, ran=keys_of(file.path, ran))
    return result.as_partial() if missed or plan.left_out else result


def _sets_one_of(variables: set[str], statement: ChangedStatement, plan: Plan) -> bool:
    """Whether it gives a value to one of `variables`. The probe traces only calls."""
    parts = (plan.old if statement.is_removed else plan.new).parts
    return not statement.in_function and any(
        isinstance(part, ast.stmt) and part.lineno <= statement.lines[0] <= (part.end_lineno or 0)
        for name in variables
        for part in parts.get(name, ())
    )


def _line_to_blame(
    submission: Submission, plan: Plan, statements: list[ChangedStatement], found: _Difference
) -> int:
    """A changed line that the input ran, in a function's body if there is one."""
    change = submission.change
    headers = {function.lineno for function in plan.new.functions.values()}
    written = (statement for statement in statements if not statement.is_removed)
    reached = _lines_of(statement for statement in written if statement.was_run(found.lines))
    if not found.name and any(found.lines):
        return found.lines[0]
    if reached:
        return min(reached, key=lambda line: (line in headers, line not in found.lines, line))
    edges = [hunk.new.start + 1 for hunk in change.hunks]
    function = plan.new.functions.get(found.name)
    span = range(function.lineno, (function.end_lineno or 0) + 2) if function else range(0)
    line = next((edge for edge in edges if edge in span), edges[0] if edges else 1)
    return max(min(line, span.stop - 2 if line in span else change.after.count("\n")), 1)


def _some(items: list[str], separator: str) -> str:
    more = f" and {len(items) - _NAMED} more" if len(items) > _NAMED else ""
    return separator.join(items[:_NAMED]) + more


def _skipped(reason: str) -> CheckResult:
    return CheckResult("behavior", "skipped", reason)
