"""`ChangeAnalysis`: what a change alters, and who uses it.

Each part is worked out when it is first read, and kept. That can mean parsing a long file, so a
check reads it first in a thread.
"""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from techlead.core.changes import FileChange, Hunk
from techlead.core.document import Span
from techlead.guard.analysis.definitions import ChangedDefinition, changed_definitions, innermost
from techlead.guard.analysis.interface import InterfaceChange, interface_change
from techlead.guard.analysis.nodes import Function, end_of
from techlead.guard.analysis.source import PARSE_ERRORS, Source, source_of
from techlead.guard.analysis.statements import ChangedStatement, Version, changed_statements
from techlead.guard.analysis.users import bare_name, references_in, with_possible_users, with_users
from techlead.syntax.outline import definitions


class FileAnalysis:
    """The analysis of the change to one file. No part raises on text that does not parse."""

    def __init__(self, change: FileChange) -> None:
        self.change = change
        self.old = source_of(change.before.text)
        self.new = source_of("" if change.deletes else change.after)

    @property
    def path(self) -> Path:
        return self.change.before.path

    @cached_property
    def definitions(self) -> tuple[ChangedDefinition, ...]:
        """The definitions that were added, removed or edited."""
        old, new = [hunk.old for hunk in self._hunks], [hunk.new for hunk in self._hunks]
        return changed_definitions(self.old, self.new, old, new)

    @cached_property
    def statements(self) -> tuple[ChangedStatement, ...]:
        """The statements that were written or removed, each with the lines that show it ran."""
        old, new = (
            Version(side.outline, self._same_code_in(side)) for side in (self.old, self.new)
        )
        return changed_statements(old, new, self._hunks)

    @cached_property
    def interface(self) -> InterfaceChange:
        """What other files can notice without running anything."""
        return interface_change(self.change, self.old, self.new)

    @cached_property
    def targets(self) -> frozenset[str]:
        """The innermost of the changed functions and classes that are still there."""
        present = {name for name, _ in definitions(self.new.outline.statements, local=False)}
        return frozenset(innermost(present.intersection(found.name for found in self.definitions)))

    @cached_property
    def references(self) -> dict[str, set[str]]:
        """What each definition refers to, before or after. Empty without both syntax trees."""
        try:
            return references_in([self.old.symbols, self.new.symbols])
        except PARSE_ERRORS:
            return {}

    @cached_property
    def affected(self) -> list[str]:
        """The definitions whose code changed, then those that use them, nearest first.

        Empty without both syntax trees.
        """
        changed = [found.name for found in self.definitions if not found.is_cosmetic]
        return with_users([name for name in changed if name in self.references], self.references)

    @cached_property
    def entry_names(self) -> frozenset[str]:
        """The bare names through which other code may reach anything that was edited."""
        names = {*self.affected, *(found.name for found in self.definitions)} - self._new_imports
        return with_possible_users(map(bare_name, names), self.new.outline.statements)

    @cached_property
    def is_module_wide(self) -> bool:
        """Whether it edits code that runs on import, which anything may depend on."""
        return any(
            span and span.overlaps(statement.span)
            for hunk in self.change.hunks
            for source, span in ((self.old, hunk.old), (self.new, hunk.new))
            for statement in source.outline.statements
            if not (statement.name or statement.is_import or statement.is_string)
        )

    @cached_property
    def is_cosmetic(self) -> bool:
        """Whether the syntax trees prove that only comments, docstrings or layout changed."""
        if not all(found.is_cosmetic for found in self.definitions):
            return False
        try:
            return ast.dump(self.old.symbols.tree) == ast.dump(self.new.symbols.tree)
        except PARSE_ERRORS:
            return False

    @property
    def _hunks(self) -> list[Hunk]:
        # With nothing changed, Fix and Implement still owe the tests of the whole selection.
        return self.change.hunks or [Hunk(Span(0, 0), self.change.new_span)]

    @property
    def _new_imports(self) -> set[str]:
        """The names that only the new text imports.

        No other file can have used these yet, and a name such as `Path` is in most of them.
        """
        if not self.references:
            return set()
        return self.new.symbols.imports - self.old.symbols.parts.keys()

    def _same_code_in(self, source: Source) -> Callable[[int], bool]:
        if self.is_cosmetic:
            return lambda _line: True
        spans = [
            Span(part.lineno - 1, end_of(part)[0] + 1)
            for found in self.definitions
            if found.is_cosmetic
            for part in source.symbols.parts.get(found.name, ())
            if isinstance(part, Function)
        ]
        return lambda line: any(line in span for span in spans)


@dataclass(frozen=True)
class ChangeAnalysis:
    """The analysis of every file of a change, in the order of the submission's `changes`."""

    files: tuple[FileAnalysis, ...]

    def of(self, change: FileChange) -> FileAnalysis:
        return next(file for file in self.files if file.change == change)
