"""The result of a comparison that found no sure difference: how much it vouches for."""

import ast
from dataclasses import replace

from techlead.core.evidence import CheckResult, Finding
from techlead.core.wording import counted
from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.statements import ChangedStatement
from techlead.guard.checks.behavior.blame import line_to_blame, lines_of
from techlead.guard.checks.behavior.declarations import renamed_parameters
from techlead.guard.checks.behavior.orders import MOST_FUNCTIONS
from techlead.guard.checks.behavior.plan import Plan
from techlead.guard.checks.behavior.report import Difference, Report
from techlead.guard.checks.behavior.unobserved import unobserved_edits
from techlead.guard.coverage import keys_of, statements_to_run

_NAMED = 4


def skipped(reason: str) -> CheckResult:
    return CheckResult("behavior", "skipped", reason)


def gaps_in(report: Report) -> list[str]:
    """What only one version does, and no input made it do. Each is a clause."""
    old, new = (list(dict.fromkeys(goal.missed for goal in report.missed(side))) for side in (0, 1))
    return [*new, *(f"in the old code {gap}" for gap in old if gap not in new)]


def conclude(report: Report, plan: Plan, file: FileAnalysis, where: str) -> CheckResult:
    renamed = [Difference(text=text, name=name) for name, text in renamed_parameters(plan)]
    doubtful = list({found.text: found for found in (*report.doubtful, *renamed)}.values())[:2]
    result = _agreement(report, plan, file, where)
    if not doubtful:
        return result
    findings = tuple(
        Finding(
            "behavior", "warning", file.path, line_to_blame(file, plan, found), found.text[:1000]
        )
        for found in doubtful
    )
    detail = " ".join((*(f"{finding.message}." for finding in findings), result.detail))
    detail = detail.replace("Old and new agree", "Otherwise old and new agree", 1)
    is_partial = result.is_incomplete
    return replace(result, status="warned", detail=detail, findings=findings, is_partial=is_partial)


def _agreement(report: Report, plan: Plan, file: FileAnalysis, where: str) -> CheckResult:
    compared, left_out = report.compared, _left_out(report, plan)
    statements = statements_to_run(file)
    new_lines, old_lines = report.lines(1), report.lines(0)
    seen = {*report.declared, *({function.name for function in compared} & plan.new.variables)}
    ran = [
        statement
        for statement in statements
        if statement.was_run(new_lines, old_lines) or _declares_one_of(seen, statement, plan)
    ]
    if not (compared or ran):
        return skipped(left_out.strip() or "Not compared: no function uses the changed code.")
    inputs = counted(sum(function.inputs for function in compared), "input")
    kind = "removed" if all(statement.is_removed for statement in statements) else "changed"
    if statements and not ran:
        return skipped(f"None of {inputs} reached the {kind} lines.{left_out}")
    missed = sorted({statement.line for statement in statements if statement not in ran})
    detail = (
        f"Old and new declare {'other things' if report.rows else 'the same'}, as imported {where}."
    )
    if compared:
        called = dict.fromkeys(function.name for function in compared)
        in_order = sorted(called, key=lambda name: (name == "its tests", name not in plan.changed))
        names = _some(in_order, ", ")
        detail = f"Old and new agree on {inputs} to {names}, run {where}."
        if report.rows:
            ways = counted(len(report.rows), "way")
            detail = f"Old and new differ in {ways}, on {inputs} to {names}, run {where}."
        if live := sum(function.inputs for function in report.live):
            detail += f" Of those, {live} were made from the objects that the tests pass."
    reached = len(lines_of(ran))
    total = reached + len(lines_of(found for found in statements if found not in ran))
    detail += f" They reached {reached} of {counted(total, f'{kind} line')}"
    detail += f" (not {_some([str(line) for line in missed], ', ')})." if missed else "."
    unobserved = [] if report.rows else unobserved_edits(plan, seen & plan.new.variables)
    gaps = [] if missed else gaps_in(report) or unobserved
    detail += f" But {_some(gaps, '; ')}." if gaps else ""
    if unsteady := sum(function.unsteady for function in compared):
        detail += (
            f" Set aside, for results that vary from run to run: {counted(unsteady, 'input')}."
        )
    if report.is_late:
        detail += " The search ran out of time."
    has_more = any(function.has_more for function in compared)
    detail += " Not every difference got a row." * has_more
    ran_keys, gap = keys_of(file.path, ran), next(iter(gaps), "")
    result = CheckResult("behavior", "passed", detail + left_out, ran=ran_keys, gap=gap)
    has_crashed = any(function.has_crashed for function in report.functions)
    return (
        result.as_partial()
        if missed or gaps or plan.left_out or has_crashed or has_more
        else result
    )


def _left_out(report: Report, plan: Plan) -> str:
    if report.unloaded and not report.compared:
        return f"Not compared, because {report.unloaded.rstrip('.')}."
    names = {function.name for function in report.compared}
    failures = {
        f.name: f.why
        for f in report.functions
        if f.name not in {*names, *report.declared} or f.has_crashed
    }
    # Where the changed functions were compared, it is no loss that a caller was not.
    reasons = plan.left_out | {
        n: why for n, why in failures.items() if n in plan.changed or not names
    }
    reasons |= dict.fromkeys(plan.names[MOST_FUNCTIONS:], "too many functions are affected")
    if report.why and not report.live:
        reasons["the tests' calls"] = report.why
    listed = _some([f"{name} ({why})" for name, why in reasons.items()], "; ")
    return f" Not compared: {listed}." if reasons else ""


def _declares_one_of(names: set[str], statement: ChangedStatement, plan: Plan) -> bool:
    """Whether it is part of a variable, field or class header in `names`. Only calls are traced."""
    symbols, line = plan.old if statement.is_removed else plan.new, statement.lines[0]
    if statement.in_function:
        return False
    for name in names:
        parts = symbols.parts.get(name, [])
        if definition := symbols.classes.get(name):
            headers: list[ast.stmt | ast.expr] = [definition, *definition.decorator_list]
            first = min(node.lineno for node in headers)
            if first <= line < definition.body[0].lineno if definition.body else line == first:
                return True
            parts = [part for part in parts if isinstance(part, ast.AnnAssign) and not part.value]
        if any(isinstance(p, ast.stmt) and p.lineno <= line <= (p.end_lineno or 0) for p in parts):
            return True
    return False


def _some(items: list[str], separator: str) -> str:
    more = f" and {len(items) - _NAMED} more" if len(items) > _NAMED else ""
    return separator.join(items[:_NAMED]) + more
