"""The code that a colleague would read beside some lines: what they use, and what uses them."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from techlead.context import RunContext
from techlead.core.document import Document, Span
from techlead.core.errors import InputError
from techlead.core.tests_naming import belongs_to_tests
from techlead.guard.analysis.users import bare_name
from techlead.syntax.imports import imports_of
from techlead.syntax.outline import Statement, definitions, in_scope, names_in, outline
from techlead.workspace.modules import find_module, module_stem, top_package
from techlead.workspace.visible import visible_files

Place = tuple[Document, Span]
_MOST_FILES = 5000
_RE_EXPORTS = 2
_MOST_USERS = 8
_SETS_UP = ("__init__", "__new__", "__post_init__", "setUp", "setUpClass", "setUpTestData", "setup")


class RelatedCode:
    """Goes by names alone, and reads only files that a model may see. Its methods block."""

    def __init__(self, context: RunContext) -> None:
        self._snapshot, self._project = context.snapshot, context.project
        self.outline = cache(outline)

    @cached_property
    def files(self) -> dict[Path, None]:
        files = (path for path in visible_files(self._project) if path.suffix == ".py")
        return dict.fromkeys(files)

    def read(self, path: Path | None) -> Document | None:
        with contextlib.suppress(InputError):
            return self._snapshot.read(path) if path and path in self.files else None
        return None

    def classes_around(self, document: Document, span: Span) -> list[Statement]:
        found = self.outline(document.text).definitions()
        return [own for _, own in found if own.is_class and own.span.covers(span)]

    def set_up_of(self, document: Document, span: Span) -> Iterator[Place]:
        """What its class does before it runs: constructors, set-up methods and attributes."""
        for holder in self.classes_around(document, span):
            for member in holder.children:
                is_set_up = member.name in _SETS_UP or (member.name or "").startswith("setup_")
                if is_set_up or not (member.name or member.is_string):
                    yield document, member.span

    def used_by(self, document: Document, span: Span) -> Iterator[Place]:
        """The imports and the definitions that it names, from its own file and from others."""
        file = self.outline(document.text)
        holders = self.classes_around(document, span)
        code = "\n".join(line.code for line in file.lines[span.start : span.stop])
        used = names_in(" ".join((code, *(holder.code for holder in holders))))
        used -= {holder.name or "" for holder in holders}
        for statement in in_scope(file.statements):
            if statement.is_import and names_in(statement.code) & used - {"import", "from", "as"}:
                yield document, statement.span
        for scope in (*(holder.children for holder in holders), file.statements):
            for statement in in_scope(scope):
                if statement.bound_name in used and not statement.span.overlaps(span):
                    yield from _in_parts(document, statement, used)
        for imported in imports_of(file):
            if imported.binds in used:
                whole = self.read(find_module(imported.dotted_name, document.path, self._root))
                names = re.findall(rf"\b{imported.binds}(?:\.\w+)*?\.(\w+)\b(?!\.)", code)
                source = whole or self.read(find_module(imported.module, document.path, self._root))
                for name in dict.fromkeys(names) if whole else [imported.name or ""]:
                    yield from self._defined(name, source, used, _RE_EXPORTS)

    def users_of(self, document: Document, span: Span, *, tests: bool) -> list[Place]:
        """The nearest functions that name what `span` defines or is in: tests, or the others."""
        found = definitions(self.outline(document.text).statements, local=False)
        inside = [name for name, own in found if own.span.overlaps(span)]
        names = [name for name in inside if not any(o.startswith(f"{name}.") for o in inside)]
        if not names:
            return []
        words = "|".join(
            (r"\." if "." in name and bare_name(name) == name.split(".")[-1] else r"(?<!def )\b")
            + bare_name(name)
            for name in names
        )
        use = re.compile(rf"(?:{words})\b")
        homes = {module_stem(document.path), *(name.partition(".")[0] for name in names)}
        package = top_package(document.path, self._root)
        ranked: list[tuple[bool, bool, int, Document]] = []
        for path in islice(self.files, _MOST_FILES):
            other = self.read(path) if belongs_to_tests(path, self._root) == tests else None
            if other and use.search(other.text):
                is_near = path == document.path or not homes.isdisjoint(names_in(other.text))
                if is_near or (tests and package in other.text):
                    is_named = module_stem(document.path) in path.stem
                    ranked.append((not is_named, not is_near, len(ranked), other))
        users = (
            (other, own.span)
            for *_, other in sorted(ranked)
            for _, own in definitions(self.outline(other.text).statements, local=False)
            if own.is_function and not (other.path == document.path and own.span.overlaps(span))
            if use.search("".join(other.lines[own.span.start : own.span.stop]))
        )
        return list(islice(users, _MOST_USERS))

    def fixtures_of(self, tests: Iterable[Place]) -> Iterator[Place]:
        """What sets these tests up: their classes' set-up, and the fixtures that they ask for."""
        waiting, seen = list(tests), set()
        for document, span in waiting:
            yield from self.set_up_of(document, span)
            found = self.outline(document.text).definitions()
            heads = [own.code for _, own in found if own.span == span]
            asked = names_in(" ".join(heads).partition("(")[2])
            conftests = (self.read(folder / "conftest.py") for folder in document.path.parents)
            for source in filter(None, (document, *conftests)):
                for _, own in self.outline(source.text).definitions():
                    marks = " ".join(decorator.code for decorator in own.decorators)
                    is_wanted = own.name in asked or "autouse" in marks
                    if "fixture" in marks and is_wanted and (source.path, own.span) not in seen:
                        seen.add((source.path, own.span))
                        waiting.append((source, own.span))
                        yield source, own.span

    @property
    def _root(self) -> Path:
        return self._project.root

    def _defined(
        self, name: str, document: Document | None, used: set[str], hops: int
    ) -> Iterator[Place]:
        if document is None:
            return
        file = self.outline(document.text)
        own = [statement for statement in in_scope(file.statements) if statement.bound_name == name]
        for statement in own:
            yield from _in_parts(document, statement, used)
        for imported in imports_of(file) if hops and not own else ():
            if imported.name and imported.binds in (name, "*"):
                source = self.read(find_module(imported.module, document.path, self._root))
                meant = name if imported.name == "*" else imported.name
                yield from self._defined(meant, source, used, hops - 1)


def _in_parts(document: Document, statement: Statement, used: set[str]) -> Iterator[Place]:
    """A definition; of a class, its attributes and the members in `used`. Each head comes first."""
    yield document, statement.head
    if not statement.is_class:
        yield document, statement.span
        return
    for member in statement.children:
        if not member.is_string and member.name in (None, *_SETS_UP, *used):
            yield document, member.span
