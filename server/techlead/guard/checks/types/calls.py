"""Whether a call that ty finds wrong in the number or names of its arguments surely is."""

import ast
from pathlib import Path

from techlead.analyzers.ty.server import Diagnostic
from techlead.guard.analysis.nodes import Function, end_of, last_name, start_of
from techlead.guard.analysis.source import Source, parse
from techlead.guard.checks.types import dynamism
from techlead.guard.checks.types.attributes import is_mixin
from techlead.guard.checks.types.precautions import precaution
from techlead.guard.checks.types.triage_context import Assessment, TriageContext

_LONGEST_HINT = 400


async def assess_call(
    context: TriageContext, path: Path, source: Source, call: ast.Call, diagnostic: Diagnostic
) -> Assessment:
    if doubt := await _doubt(context, path, source, call, diagnostic):
        return Assessment(doubt)
    line, column = end_of(call.func)
    signatures = " or ".join(
        f"`{signature}`" for signature in await context.server.signatures(path, (line, column + 1))
    )
    if len(signatures) > _LONGEST_HINT:
        signatures = f"{signatures[:_LONGEST_HINT]}...`"
    return Assessment(hint=f"It takes {signatures}." if signatures else "")


async def _doubt(
    context: TriageContext, path: Path, source: Source, call: ast.Call, diagnostic: Diagnostic
) -> str | None:
    if doubt := precaution(source, call, ("TypeError",)):
        return doubt
    if "nion variant" in diagnostic.notes or "ntersection element" in diagnostic.notes:
        return "it is only one of the things that may be called here"
    is_spread = any(isinstance(argument, ast.Starred) for argument in call.args)
    if (is_spread or any(keyword.arg is None for keyword in call.keywords)) and (
        diagnostic.code != "unknown-argument" or _subject(diagnostic) not in _keywords(call)
    ):
        return "the arguments are unpacked"
    if doubt := context.other_version([place.path for place in diagnostic.related], path):
        return doubt
    if any(place.path.suffix == ".pyi" for place in diagnostic.related) and (
        last_name(call).startswith("_") and not last_name(call).startswith("__")
    ):
        return "stubs are loose about private names"
    if diagnostic.code == "no-matching-overload" and _may_fit_the_body(context, call, diagnostic):
        return "the function may take more than its overloads say"
    around, function = source.class_around(call), call.func
    is_super = isinstance(function, ast.Attribute) and last_name(function.value) == "super"
    if around and is_super:
        mixers = (
            subclass
            for subclass in dynamism.descendants(around.name, context.texts)
            if subclass.bases[1:]
        )
        if is_mixin(around) or not around.bases or any(mixers):
            return "`super()` may be another class, by multiple inheritance"
        return dynamism.altered_when_made(await context.lineage(dynamism.Class(path, around)))
    if around and last_name(function) in ("cls", "__class__", "type"):
        if "`object." in diagnostic.message:
            return "the class may be a subclass with a constructor of its own"
        return dynamism.altered_when_made(await context.lineage(dynamism.Class(path, around)))
    for place in await context.server.type_definitions(path, start_of(function), end_of(function)):
        if found := context.class_at(place):
            is_constructor = "__init__" in diagnostic.message or "__new__" in diagnostic.message
            if is_constructor and not _names(source, function, found.node.name):
                return "the class may be a subclass with a constructor of its own"
            if doubt := dynamism.altered_when_made(await context.lineage(found)):
                return doubt
    return None


def _names(source: Source, callee: ast.expr, title: str) -> bool:
    """Whether `callee` is the class called `title` itself, and not a variable that holds one."""
    aliases = (
        node.asname for node in source.nodes if isinstance(node, ast.alias) and node.name == title
    )
    return last_name(callee) in (title, *aliases)


def _may_fit_the_body(context: TriageContext, call: ast.Call, diagnostic: Diagnostic) -> bool:
    """Whether the function behind the overloads may take the call.

    Outside stubs, overloads are followed by the function that really takes the call.
    """
    for place in diagnostic.related:
        source = parse(context.text_of(place.path)) if place.path.suffix == ".py" else None
        for node in source.nodes if source else ():
            if isinstance(node, Function) and node.name in (last_name(call), "__init__"):
                known = {parameter.arg for parameter in (*node.args.args, *node.args.kwonlyargs)}
                if node.args.kwarg or _keywords(call) <= known:
                    return True
    return False


def _subject(diagnostic: Diagnostic) -> str:
    return diagnostic.message.split("`")[1]


def _keywords(call: ast.Call) -> set[str | None]:
    return {keyword.arg for keyword in call.keywords}
