"""A file's docstring examples, read without running it."""

import inspect
import warnings
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from techlead.guard.analysis.source import Source
from techlead.syntax.outline import Statement, definitions, names_in, walk
from techlead.syntax.parsing import parse_literal

MODULE = "the module"
SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Example:
    source: str
    want: str
    is_skipped: bool


@dataclass(frozen=True)
class Docstring:
    file: str
    owner: str
    text: str
    examples: tuple[Example, ...]
    line: int
    """Of its owner, from 0."""
    uses: frozenset[str]
    """The names in its examples, and in its owner's code."""

    @property
    def ids(self) -> list[str]:
        """An id for each example, which stays the same wherever it moves in its docstring."""
        seen: Counter[Example] = Counter()
        ids, set_up = [], self.file
        for example in self.examples:
            seen[example] += 1
            # The same line is another example in another file, or after other statements.
            context = f"{seen[example]} {zlib.crc32(set_up.encode(errors='replace'))}"
            ids.append(SEPARATOR.join((self.owner, example.source, example.want, context)))
            set_up += "" if example.want else example.source
        return ids


def split_id(test: str) -> tuple[str, str] | None:
    """The owner and the source of an example; None if `test` is some other test."""
    parts = test.split(SEPARATOR)
    return (parts[0], parts[1]) if len(parts) == 4 else None


def docstrings_in(path: Path, source: Source) -> list[Docstring]:
    """The docstrings that have examples. It works on a file with a syntax error, too."""
    statements = source.outline.statements if ">>>" in source.text else ()
    found = [(MODULE, statements[0], statements[0])] if statements else []
    found += [
        (name, owner, owner.docstring)
        for name, owner in definitions(statements, local=False)
        if owner.docstring
    ]
    read = (_read(path, name, owner, string) for name, owner, string in found if string.is_string)
    return [docstring for docstring in read if docstring and docstring.examples]


def _read(path: Path, name: str, owner: Statement, string: Statement) -> Docstring | None:
    if ">>>" not in string.source:
        return None
    import doctest  # Imported late: it brings unittest and pdb.

    try:
        with warnings.catch_warnings(action="ignore"):
            text = inspect.cleandoc(parse_literal(string.source))
        parsed = doctest.DocTestParser().get_examples(text)
    except (SyntaxError, ValueError):
        return None
    examples = tuple(
        Example(
            example.source.strip(), example.want.strip(), bool(example.options.get(doctest.SKIP))
        )
        for example in parsed
    )
    code = [part.code for part in walk([owner])] if owner.is_function else []
    uses = names_in(" ".join((*code, *(example.source for example in examples))))
    return Docstring(str(path), name, text, examples, owner.head.start, frozenset(uses))
