"""From a new diagnostic to a finding: an error if it is surely a mistake, else a warning."""

import ast
import re
from collections.abc import Sequence
from pathlib import Path

from techlead.analyzers.ty.server import Diagnostic
from techlead.core.evidence import Finding, Severity
from techlead.guard.analysis.nodes import end_of, last_name, start_of
from techlead.guard.analysis.source import Source, parse
from techlead.guard.checks.types.attributes import assess_attribute
from techlead.guard.checks.types.calls import assess_call
from techlead.guard.checks.types.imports import assess_member, assess_module
from techlead.guard.checks.types.overloads import fits_no_overload
from techlead.guard.checks.types.triage_context import Assessment, TriageContext

_ARGUMENT_CODES = {
    "parameter-already-assigned",
    "positional-only-parameter-as-kwarg",
    "too-many-positional-arguments",
    "unknown-argument",
}
_CALL_CODES = {"missing-argument", "no-matching-overload"}
_USEFUL_WARNINGS = {"deprecated", "possibly-missing-submodule", "unused-coroutine"}


def is_worth_showing(diagnostic: Diagnostic) -> bool:
    """Whether a diagnostic can become a finding.

    ty's own warnings are mostly about style, and syntax is for the `ruff` check.
    """
    if diagnostic.code == "invalid-syntax":
        return False
    return diagnostic.is_error or diagnostic.code in _USEFUL_WARNINGS


async def assess(
    context: TriageContext, path: Path, diagnostic: Diagnostic, before: Sequence[Diagnostic]
) -> Finding:
    """The finding for a diagnostic. `before` is what ty said about the file before the change."""
    source = parse(context.texts[path])
    node = _node_to_blame(source, diagnostic) if source else None
    assessment = None
    if source and node:
        doubt = _old_doubt(context, path, node, diagnostic, before)
        assessment = (
            Assessment(doubt)
            if doubt
            else await _assess_node(context, path, source, node, diagnostic)
        )
    message = diagnostic.message.rstrip(".")
    if path not in context.overlay or context.old_texts.get(path) == context.texts[path]:
        name = path.relative_to(context.root).as_posix()
        message = f"In {name}, line {diagnostic.line + 1}, which uses the changed code: {message}"
    if assessment and assessment.doubt:
        message += f" (not certain, since {assessment.doubt})"
    elif assessment and assessment.hint:
        message += f". {assessment.hint}"
    is_certain = assessment is not None and not assessment.doubt
    severity: Severity = "error" if is_certain else "warning"
    columns = diagnostic.columns_in(context.texts[path])
    return Finding(diagnostic.code, severity, path, diagnostic.line + 1, message, columns=columns)


def _node_to_blame(source: Source, diagnostic: Diagnostic) -> ast.AST | None:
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
                return next(
                    (call for call in calls if (start_of(call), end_of(call)) == span), None
                )
            return next((call for call in calls if end_of(call.func) <= diagnostic.start), None)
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
    if any(
        (earlier.code, earlier.message) == (diagnostic.code, diagnostic.message)
        for earlier in before
    ):
        return "the file did the same before this change"
    names = {last_name(node)}
    if isinstance(node, ast.Call):
        names.update(re.findall(r"\w+", diagnostic.message.rpartition(" `")[2]))
    if names & context.interface.altered or not context.interface.changes_hints:
        return None
    old, code = parse(context.old_texts.get(path, "")), ast.dump(node)
    if old and any(
        type(old_node) is type(node) and ast.dump(old_node) == code for old_node in old.nodes
    ):
        return "this code is not new, and only the type hints are"
    return None


async def _assess_node(
    context: TriageContext, path: Path, source: Source, node: ast.AST, diagnostic: Diagnostic
) -> Assessment | None:
    """Assess the node that a diagnostic blames. None for a problem that only ever warns."""
    match node:
        case ast.Attribute():
            return await assess_attribute(context, path, source, node, diagnostic)
        case ast.ImportFrom() if diagnostic.code == "missing-module-member":
            name = diagnostic.message.split("`")[-2]
            return await assess_member(context, path, source, node, name, diagnostic)
        case ast.Import() | ast.ImportFrom():
            return await assess_module(context, path, source, node, diagnostic)
        case ast.Name(id=name) if name in context.interface.altered:
            return Assessment(hint="This change removes it.")
        case ast.Call() if diagnostic.code != "no-matching-overload" or fits_no_overload(
            node, diagnostic.message, diagnostic.notes
        ):
            return await assess_call(context, path, source, node, diagnostic)
    return None
