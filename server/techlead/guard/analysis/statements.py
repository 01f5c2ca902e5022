"""The statements that a change writes or removes, and whether a run reached them.

They come from the outline, so a file needs no syntax tree. Lines count from 1, as a tracer's do.
The unit is the logical line: `if a: return b` is one statement, and so is `def f(): return 1`,
whose line an import also runs.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from techlead.core.changes import Hunk
from techlead.core.document import Span
from techlead.guard.analysis.witnesses import Located, Witnesses
from techlead.syntax.lexing import Kind
from techlead.syntax.outline import Outline

StatementKind = Literal["code", "declaration", "cosmetic"]
"""A `declaration` is an import outside functions, or inside one `global`, `nonlocal` or a bare
annotation. `cosmetic` is a docstring, or a statement of a function or file whose syntax tree is the
same as before, so also of a function that only moved. All else is `code`."""


@dataclass(frozen=True)
class ChangedStatement:
    """A simple statement, or the header of one clause, that is new, edited or removed."""

    line: int
    """Where to point in the new text: its first changed line, or where it used to be."""
    lines: tuple[int, ...]
    """Its changed lines: of the old text if it `is_removed`, else of the new."""
    kind: StatementKind
    in_function: bool
    """It is a `def` or inside one. The others run when the module is imported."""
    witnesses: frozenset[int]
    """Lines of the new text of which any shows that it ran, or that the run passed where it was.
    Empty if none can, as for a removed branch."""
    old_witnesses: frozenset[int] | None = None
    """For a removed statement, the lines of the old text of which any shows that it ran."""

    @property
    def is_removed(self) -> bool:
        return self.old_witnesses is not None

    def was_run(self, new_lines: Collection[int], old_lines: Collection[int] | None = None) -> bool:
        """Whether a run of these lines reached it. Give `old_lines` if the old code was traced."""
        if self.old_witnesses is not None and old_lines is not None:
            return not self.old_witnesses.isdisjoint(old_lines)
        return not self.witnesses.isdisjoint(new_lines)


@dataclass(frozen=True)
class Version:
    """The old or the new text of a file."""

    outline: Outline
    is_same_code: Callable[[int], bool]
    """Whether a line, from 0, is in code that the other version is proven to have too."""


def changed_statements(
    old: Version, new: Version, hunks: Sequence[Hunk]
) -> tuple[ChangedStatement, ...]:
    """The changed statements, in order. One that is replaced counts once, as what replaces it."""
    before, after = Witnesses(old.outline), Witnesses(new.outline)
    written = [
        ChangedStatement(
            lines[0], lines, _kind(located, new), bool(located.function), after.of(located)
        )
        for located, lines in _on_lines(after, [hunk.new for hunk in hunks])
    ]
    removed = []
    for hunk in hunks:
        successors = [
            statement
            for statement in written
            if any(line - 1 in hunk.new for line in statement.lines)
        ]
        line = max(min(hunk.new.start + 1, len(new.outline.lines)), 1)
        body_end = 0
        for located, lines in _on_lines(before, [hunk.old]):
            kind = _kind(located, old)
            if _is_replaced(located, kind, successors):
                continue
            is_nested = located.head.start < body_end
            body_end = max(body_end, located.statement.span.stop)
            witnesses = frozenset[int]() if is_nested else _place(located, hunk, successors, after)
            in_function = bool(located.function)
            removed.append(
                ChangedStatement(line, lines, kind, in_function, witnesses, before.of(located))
            )
    return tuple(sorted([*written, *removed], key=lambda statement: statement.line))


def _on_lines(text: Witnesses, spans: Sequence[Span]) -> Iterator[tuple[Located, tuple[int, ...]]]:
    """The statements that have code on any of the lines of `spans`, each with those lines."""
    rows = text.outline.lines
    edited = {
        line
        for span in spans
        for line in range(span.start, min(span.stop, len(rows)))
        if rows[line].code.strip() or rows[line].kind is Kind.IN_STRING
    }
    for located in text.statements if edited else ():
        head = located.head
        if lines := tuple(line + 1 for line in range(head.start, head.stop) if line in edited):
            yield located, lines


def _kind(located: Located, version: Version) -> StatementKind:
    if located.statement.is_string or version.is_same_code(located.statement.head.start):
        return "cosmetic"
    return "declaration" if located.is_declaration else "code"


def _is_replaced(old: Located, kind: StatementKind, successors: list[ChangedStatement]) -> bool:
    """Whether running what was written in its place says as much as running it would."""
    if kind != "code":
        return any(kind in ("cosmetic", new.kind) or new.kind == "code" for new in successors)
    return any(new.kind == "code" and (new.in_function or not old.function) for new in successors)


def _place(
    removed: Located, hunk: Hunk, successors: list[ChangedStatement], after: Witnesses
) -> frozenset[int]:
    """The lines of the new text that stand for a removed statement."""
    if removed.head.start < hunk.old.start:
        return after.at(hunk.new.start - 1)  # It only lost some lines.
    if removed.head.stop > hunk.old.stop:
        return after.at(hunk.new.stop)
    outside = [
        new.witnesses for new in successors if new.kind != "cosmetic" and not new.in_function
    ]
    return frozenset[int]().union(*outside) or after.of_gap(hunk.new.stop, removed)
