"""What a change touches: its definitions, and the lines that a test must reach to have tried it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from techlead.core.changes import FileChange, Hunk
from techlead.core.document import Span
from techlead.syntax.lexing import Kind
from techlead.syntax.outline import (
    Outline,
    Statement,
    definitions,
    in_scope,
    names_in,
    outline,
    walk,
)

_NO_CODE_OF_THEIR_OWN = ("else", "try", "finally", "global", "nonlocal")


@dataclass(frozen=True)
class Changed:
    targets: frozenset[str]
    """The dotted names of the innermost importable definitions that it alters."""
    names: frozenset[str]
    """The bare names through which other code can reach what it alters."""
    statements: tuple[frozenset[int], ...]
    """For each changed statement, the lines, from 1, of which any shows that it ran."""
    is_module_wide: bool
    """It alters code that runs when the module is imported, which any example may depend on."""


def find_changed(change: FileChange, also: Span | None = None) -> Changed:
    """`also` are lines of the new text that count as changed whether they are or not."""
    old, new = outline(change.before.text), outline(change.after)
    spans = [hunk.new or _beside(hunk, old, new) for hunk in change.hunks]
    spans += [also] if also else []
    targets, names = _touched(new.statements, spans)
    names |= _touched(old.statements, [hunk.old for hunk in change.hunks if hunk.old])[1]
    statements = dict.fromkeys(_statements(new.statements, spans, new.statements, None))
    loose = (each for each in new.statements if not (each.name or each.is_import or each.is_string))
    is_wide = any(
        change.touches(n) for each in loose for n in range(each.span.start, each.span.stop)
    )
    return Changed(frozenset(targets), with_users(names, new.statements), (*statements,), is_wide)


def _beside(deletion: Hunk, old: Outline, new: Outline) -> Span:
    """A deletion has no line of its own, so a neighbor in its block stands for it."""
    at = deletion.new.start
    gone = [each for each in old.lines[deletion.old.start : deletion.old.stop] if each.code.strip()]
    before = [n for n in range(at) if new.lines[n].kind is Kind.START][-1:]
    after = [n for n in range(at, len(new.lines)) if new.lines[n].kind is Kind.START][:1]
    if gone and gone[0].kind is Kind.START:
        level = [n for n in before + after if new.lines[n].indent == gone[0].indent]
        before = level[:1] or before
    return Span(before[0], before[0] + 1) if gone and before else Span(0, 0)


def with_users(names: set[str], statements: Sequence[Statement]) -> frozenset[str]:
    """`names`, and those of a file's definitions that use them, however indirectly."""
    uses = [
        (_public_name(name), names_in(" ".join(part.code for part in walk([each]))))
        for name, each in definitions(statements, local=False)
        if each.is_function
    ]
    while users := {name for name, used in uses if used & names} - names:
        names = names | users
    return frozenset(names)


def _touched(statements: Sequence[Statement], spans: list[Span]) -> tuple[set[str], set[str]]:
    def is_hit(span: Span) -> bool:
        return any(span.overlaps(each) for each in spans)

    hit = [name for name, each in definitions(statements, local=False) if is_hit(each.span)]
    targets = {name for name in hit if not any(other.startswith(f"{name}.") for other in hit)}
    values = {s.bound_name for s in in_scope(statements) if not s.name and is_hit(s.head)}
    return targets, {*map(_public_name, targets), *filter(None, values)}


def _public_name(dotted: str) -> str:
    """Nobody writes `__init__` or `__eq__` to call it: they write the name of its class."""
    owner, _, name = dotted.rpartition(".")
    return owner.rpartition(".")[2] if owner and name.startswith("__") else name


def _statements(
    block: Sequence[Statement],
    spans: list[Span],
    file: Sequence[Statement],
    function: Statement | None,
) -> Iterator[frozenset[int]]:
    for each in block:
        head = Span(each.span.start, each.head.stop)
        if any(head.overlaps(span) for span in spans):
            owner = function if each.is_string else each
            if lines := _evidence_of(owner, file, is_local=function is not None):
                yield lines
        yield from _statements(each.children, spans, file, each if each.is_function else function)


def _evidence_of(
    statement: Statement | None, file: Sequence[Statement], *, is_local: bool
) -> frozenset[int]:
    if statement is None or (statement.is_import and not is_local):
        return frozenset()
    if statement.name or statement.code.rstrip(":").split()[0] in _NO_CODE_OF_THEIR_OWN:
        body = [each for each in walk(statement.children) if not each.is_string and not each.name]
        return _lines(body or ([statement] if statement.name else []))
    if not is_local and (name := statement.bound_name):
        # Importing the module runs this line, but only code that uses the value puts it to work.
        inside = [p for _, d in definitions(file) if d.is_function for p in walk(d.children)]
        if users := [each for each in inside if name in names_in(each.code)]:
            return _lines(users)
    return _lines([statement])


def _lines(statements: Sequence[Statement]) -> frozenset[int]:
    return frozenset(n + 1 for each in statements for n in range(each.head.start, each.head.stop))
