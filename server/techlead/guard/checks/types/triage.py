"""From a new diagnostic to a finding: an error if it is surely a mistake, else a warning."""

import ast
import re
from collections.abc import Sequence
from pathlib import Path

from techlead.analyzers.ty.server import Diagnostic
from techlead.core.evidence import Finding, Severity
from techlead.guard.analysis.nodes import end_of, last_name, start_of
from techlead.guard.analysis.source import Source, parse
from techlead.guard.checks.types.attributes import weigh_attribute
from techlead.guard.checks.types.calls import weigh_call
from techlead.guard.checks.types.imports import weigh_member, weigh_module
from techlead.guard.checks.types.overloads import fits_no_overload
from techlead.guard.checks.types.triage_context import Ruling, TriageContext

_ARGUMENT_CODES = {
    "parameter-already-assigned",
    "positional-only-parameter-as-kwarg",
    "too-many-positional-arguments",
    "unknown-argument",
}
_CALL_CODES = {"missing-argument", "no-matching-overload"}
_USEFUL_WARNINGS = {"deprecated", "possibly-missing-submodule", "unused-coroutine"}


def is_worth_showing(diagnostic: Diagnostic) -> bool:
    """ty's own warnings are mostly about style, and syntax is for the `ruff` check."""
    if diagnostic.code == "invalid-syntax":
        return False
    return diagnostic.is_error or diagnostic.code in _USEFUL_WARNINGS


async def weigh(
    context: TriageContext, path: Path, diagnostic: Diagnostic, before: Sequence[Diagnostic]
) -> Finding:
    """`before` is what ty said about the file before the change."""
    source = parse(context.texts[path])
    node = _culprit(source, diagnostic) if source else None
    ruling = None
    if source and node:
        doubt = _old_doubt(context, path, node, diagnostic, before)
        ruling = Ruling(doubt) if doubt else await _rule(context, path, source, node, diagnostic)
    message = diagnostic.message.rstrip(".")
    if path not in context.overlay or context.old_texts.get(path) == context.texts[path]:
        name = path.relative_to(context.root).as_posix()
        message = f"In {name}, line {diagnostic.line + 1}, which uses the changed code: {message}"
    if ruling and ruling.doubt:
        message += f" (not certain, since {ruling.doubt})"
    elif ruling and ruling.hint:
        message += f". {ruling.hint}"
    is_certain = ruling is not None and not ruling.doubt
    severity: Severity = "error" if is_certain else "warning"
    return Finding(diagnostic.code, severity, path, diagnostic.line + 1, message)


def _culprit(source: Source, diagnostic: Diagnostic) -> ast.AST | None:
    """The node to blame, for the kinds of diagnostic that can refuse a change."""
    nodes = source.covering(diagnostic.start, diagnostic.end)
    wanted: tuple[type[ast.AST], ...]
    match diagnostic.code:
        case "import-not-found" | "missing-module-member":
            wanted = (ast.Import, ast.ImportFrom)
        case "missing-attribute":
            wanted = (ast.Attribute,)
        case "unresolved-reference":
            wanted = (ast.Name,)
        case code if code in _ARGUMENT_CODES | _CALL_CODES:
            calls = [node for node in nodes if isinstance(node, ast.Call)]
            span = (diagnostic.start, diagnostic.end)
            # Any other diagnostic is about a call that is implied, as by `@` or `with`.
            if code in _CALL_CODES:
                return next((c for c in calls if (start_of(c), end_of(c)) == span), None)
            return next((c for c in calls if end_of(c.func) <= diagnostic.start), None)
        case _:
            return None
    return next((node for node in nodes if isinstance(node, wanted)), None)


def _old_doubt(
    context: TriageContext,
    path: Path,
    node: ast.AST,
    diagnostic: Diagnostic,
    before: Sequence[Diagnostic],
) -> str | None:
    """Why the change may have only brought to light, or repeated, what was so already."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return None
    if any((each.code, each.message) == (diagnostic.code, diagnostic.message) for each in before):
        return "the file did the same before this change"
    names = {last_name(node)}
    if isinstance(node, ast.Call):
        names.update(re.findall(r"\w+", diagnostic.message.rpartition(" `")[2]))
    if names & context.interface.altered or not context.interface.changes_hints:
        return None
    old, code = parse(context.old_texts.get(path, "")), ast.dump(node)
    if old and any(type(each) is type(node) and ast.dump(each) == code for each in old.nodes):
        return "this code is not new, and only the type hints are"
    return None


async def _rule(
    context: TriageContext, path: Path, source: Source, node: ast.AST, diagnostic: Diagnostic
) -> Ruling | None:
    """None for a problem that only ever warns."""
    match node:
        case ast.Attribute():
            return await weigh_attribute(context, path, source, node, diagnostic)
        case ast.ImportFrom() if diagnostic.code == "missing-module-member":
            name = diagnostic.message.split("`")[-2]
            return await weigh_member(context, path, source, node, name, diagnostic)
        case ast.Import() | ast.ImportFrom():
            return await weigh_module(context, path, source, node, diagnostic)
        case ast.Name(id=name) if name in context.interface.altered:
            return Ruling(hint="This change removes it.")
        case ast.Call() if diagnostic.code != "no-matching-overload" or fits_no_overload(
            node, diagnostic.message, diagnostic.notes
        ):
            return await weigh_call(context, path, source, node, diagnostic)
    return None
