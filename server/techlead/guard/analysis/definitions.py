"""Which of a file's definitions a change alters."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from techlead.core.document import Span
from techlead.guard.analysis.source import PARSE_ERRORS, Source
from techlead.syntax.outline import definitions, in_scope


@dataclass(frozen=True)
class ChangedDefinition:
    """A function, class, variable or imported name that was added, removed or edited."""

    name: str
    """Its dotted name. What is inside a function counts as part of that function."""
    is_cosmetic: bool
    """The syntax trees prove that its own code is the same, docstrings aside."""


def changed_definitions(
    old: Source, new: Source, old_spans: Sequence[Span], new_spans: Sequence[Span]
) -> tuple[ChangedDefinition, ...]:
    """The definitions whose syntax trees differ, then any others on the edited lines.

    Neither test is enough alone. A function changes with the `if` around it, though none of its
    lines do; and a text may have no tree, in which case nothing is taken to be cosmetic.
    """
    try:
        before, after = old.symbols, new.symbols
        known = dict.fromkeys([*before.parts, *after.parts])
        differing = [name for name in known if before.fingerprint(name) != after.fingerprint(name)]
    except PARSE_ERRORS:
        known, differing = {}, []
    same = known.keys() - differing
    names = dict.fromkeys([*differing, *_on_lines(old, old_spans), *_on_lines(new, new_spans)])
    return tuple(ChangedDefinition(name, is_cosmetic=name in same) for name in names)


def innermost(names: Collection[str]) -> list[str]:
    """Those of the dotted `names` that hold none of the others."""
    return [name for name in names if not any(other.startswith(f"{name}.") for other in names)]


def _on_lines(source: Source, spans: Sequence[Span]) -> list[str]:
    def is_edited(span: Span) -> bool:
        return any(edited and span.overlaps(edited) for edited in spans)

    top = source.outline.statements
    blocks = [name for name, block in definitions(top, local=False) if is_edited(block.span)]
    variables = [
        statement.bound_name
        for statement in in_scope(top)
        if not statement.name and statement.bound_name and is_edited(statement.head)
    ]
    return [*innermost(blocks), *variables]
