"""The little of a file and its project that a model needs to see beside the selection."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from techlead.core.errors import InputError
from techlead.core.project import Project
from techlead.llm.tokens import count_tokens
from techlead.syntax.imports import imports_of, parse_import
from techlead.syntax.indentation import dedent, indent
from techlead.syntax.outline import Outline, Statement, in_scope, names_in, outline, walk
from techlead.syntax.target import Target
from techlead.workspace.modules import find_module
from techlead.workspace.secret_files import is_secret_file
from techlead.workspace.snapshot import Snapshot

_OTHER_IMPORTS = 8
_NAMES_AN_IMPORT = 6
_OTHER_SIGNATURES = 8
_MEMBERS = 12
_KEYWORDS = {"import", "from", "as"}
_LONGEST_SHOWN_VALUE = 200
_SETS_AN_ATTRIBUTE = re.compile(r"self\.\w+\s*(?::[^=]+)?=(?!=)")


@dataclass(frozen=True)
class Piece:
    text: str
    source: Path
    position: int
    """Where it goes among the others, since they are chosen by use and shown in order."""


def gather_context(
    target: Target, project: Project, snapshot: Snapshot, tokens: int, *, may_need_more: bool
) -> list[Piece]:
    """The most useful pieces that fit in `tokens`, in the order of the file.

    With `may_need_more`, they include imports that the selection does not use yet.
    """
    chosen: list[Piece] = []
    for piece in _pieces(target, project, snapshot, may_need_more):
        cost = count_tokens(piece.text)
        if cost <= tokens and piece not in chosen:
            chosen.append(piece)
            tokens -= cost
    return sorted(chosen, key=lambda piece: piece.position)


def _pieces(
    target: Target, project: Project, snapshot: Snapshot, may_need_more: bool
) -> Iterator[Piece]:
    """Most useful first."""
    file, path = target.file, target.document.path
    used = names_in(target.code)
    # A stub uses nothing yet, so it is shown what it could use.
    is_open = any(each.is_stub for each in walk(target.statements)) or not target.statements
    outside = [each for each in in_scope(file.statements) if not each.span.overlaps(target.span)]
    imports = [each for each in outside if each.is_import]

    def piece(statement: Statement, text: str) -> Piece:
        return Piece(text, path, statement.span.start)

    def import_piece(statement: Statement) -> Piece:
        names = parse_import(statement.source)
        if len(names) > _NAMES_AN_IMPORT and names[0].name:
            # Small models copy what they are shown, and a long list starts them on their own.
            names = [each for each in names if each.binds in used] or names[:_NAMES_AN_IMPORT]
            clauses = ", ".join(each.clause for each in names)
            return piece(statement, f"from {names[0].module} import {clauses}\n")
        return piece(statement, " ".join(statement.source.split()) + "\n")

    yield from (import_piece(each) for each in imports if names_in(each.code) & used - _KEYWORDS)
    if target.scopes:
        scope = target.scopes[0]
        if not target.is_definitions and target.scopes[-1].is_function:
            function = target.scopes[-1]
            yield piece(function, dedent(file.text(function.span)))
        if scope.is_class or target.is_definitions:
            yield piece(scope, _sketch(file, scope, used, target, everything=is_open))
    yield from (
        piece(each, _sketch(file, each, used)) for each in outside if each.bound_name in used
    )
    yield from _imported(target, used, project, snapshot)
    if may_need_more or is_open:
        yield from map(import_piece, imports[:_OTHER_IMPORTS])
    if is_open:
        nearest = sorted(outside, key=lambda each: abs(each.span.start - target.span.start))
        others = [each for each in nearest if each.bound_name][:_OTHER_SIGNATURES]
        yield from (piece(each, _sketch(file, each, used)) for each in others)


def _imported(
    target: Target, used: set[str], project: Project, snapshot: Snapshot
) -> Iterator[Piece]:
    """The signatures of what the selection uses from the project's other modules."""
    for each in imports_of(target.file):
        if each.binds not in used:
            continue
        whole = find_module(each.dotted_name, target.document.path, project.root)
        path = whole or find_module(each.module, target.document.path, project.root)
        if path is None or is_secret_file(path) or project.excludes(path):
            continue
        try:
            file = outline(snapshot.read(path).text)
        except InputError:
            continue
        for statement in in_scope(file.statements):
            if statement.name in (used if whole else {each.name}):
                text = f"# in {project.name_of(path)}\n{_sketch(file, statement, used)}"
                yield Piece(text, path, -1)


def _sketch(
    file: Outline,
    statement: Statement,
    used: set[str],
    target: Target | None = None,
    *,
    everything: bool = False,
) -> str:
    """A definition without its bodies, or an assignment; a class with the members in `used`."""
    if statement.name is None:
        text = dedent(file.text(statement.span))
        return text if len(text) <= _LONGEST_SHOWN_VALUE else f"{statement.bound_name} = ...\n"
    head = "".join(dedent(file.text(each.head)) for each in (*statement.decorators, statement))
    if not statement.children:
        return head
    body = []
    if statement.is_function and statement.docstring:
        summary = statement.docstring.source.lstrip("rRuU").strip("\"' \n").partition("\n")[0]
        body.append(f'"""{summary[:100].strip(chr(34))}"""\n')
    if statement.name == "__init__":
        parts = [each for each in walk(statement.children) if _SETS_AN_ATTRIBUTE.match(each.code)]
        body += [f"{each.source}\n" for each in parts if len(each.head) == 1][:_MEMBERS]
    if statement.is_class:
        members = [
            each
            for each in statement.children
            if not (target and target.span.covers(each.span))
            and (
                each.bound_name in {*used, "__init__"}
                or (everything and each.bound_name)
                or (not each.name and re.match(r"\w+\s*:", each.code) and not each.children)
            )
        ]
        members.sort(key=lambda each: each.bound_name not in {*used, "__init__"})
        for member in sorted(members[:_MEMBERS], key=lambda each: each.span.start):
            body.append(_sketch(file, member, used, target, everything=everything))
    if statement.is_function or not body:
        body.append("...\n")
    return head + indent("".join(body), "    ")
