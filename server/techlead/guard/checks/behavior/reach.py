"""The changed lines that can run, and which of them did."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from techlead.core.changes import FileChange
from techlead.guard.checks.behavior.source import Function, Source
from techlead.guard.checks.behavior.targets import Targets


@dataclass(frozen=True)
class ChangedLines:
    signs: dict[int, range]
    """For each changed line, counted from 1, the lines of which any shows that it ran."""
    are_removed: bool = False
    """The change only takes lines away, so these are lines of the old text."""

    def reached(self, ran: Collection[int]) -> list[int]:
        return [line for line, signs in self.signs.items() if any(each in ran for each in signs)]


def changed_lines(change: FileChange, targets: Targets) -> ChangedLines:
    """Those inside functions. The others run when the module is imported."""
    new = {line + 1 for hunk in change.hunks for line in range(hunk.new.start, hunk.new.stop)}
    old = {line + 1 for hunk in change.hunks for line in range(hunk.old.start, hunk.old.stop)}
    if signs := _signs(targets.new, targets.changed, new):
        return ChangedLines(signs)
    return ChangedLines(_signs(targets.old, targets.changed, old), are_removed=True)


def _signs(source: Source, names: Collection[str], touched: set[int]) -> dict[int, range]:
    signs: dict[int, range] = {}
    for part in (part for name in names for part in source.parts.get(name, ())):
        for own, shown_by in _statements(part) if isinstance(part, Function) else ():
            signs |= dict.fromkeys(touched.intersection(own), shown_by)
    return dict(sorted(signs.items()))


def _statements(function: Function) -> Iterator[tuple[set[int], range]]:
    """The lines of each statement without those of the statements inside it."""
    for node in ast.walk(function):
        if not isinstance(node, ast.stmt | ast.ExceptHandler):
            continue
        if isinstance(node, ast.Global | ast.Nonlocal | ast.Pass) or (
            isinstance(node, ast.AnnAssign) and node.value is None
        ):
            continue
        own, pending = {node.lineno}, list(ast.iter_child_nodes(node))
        while pending:
            child = pending.pop()
            if not isinstance(child, ast.stmt | ast.ExceptHandler):
                own.add(getattr(child, "lineno", node.lineno))
                pending += ast.iter_child_nodes(child)
        # Some headers run no code of their own, so their bodies speak for them.
        is_silent = isinstance(node, Function | ast.Try | ast.While | ast.Match)
        yield own, range(min(own), ((node.end_lineno or 0) if is_silent else max(own)) + 1)
