"""Ranking the project's functions by how likely each is to hold the fault."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from techlead.agents.failure.frames import Frame
from techlead.agents.failure.reproducing import Spectrum
from techlead.agents.related_code import Place, RelatedCode
from techlead.core.document import Document, Span
from techlead.core.tests_naming import belongs_to_tests
from techlead.retrieval.words import spaced
from techlead.syntax.outline import Statement, in_scope, names_in

Key = TypeVar("Key")
# What each sign adds to a score. Ochiai's coefficient adds up to 1.
_IN_THE_TRACEBACK = 0.5
_RAISED = 0.4
_SAME_WORDS = 0.6
_NAMED = 0.3
_CLASS_NAMED = 0.15
_LOADED = 0.05
_REJECTS_THE_CALL = 1.5
"""A function that is called with the wrong arguments is in no frame, and runs no line."""
_IF_LOADED, _IF_NOT_RUN = 0.4, 0.1
"""How much its words count if a function ran only on import, or not at all."""
_USUAL_WORDS = 40
_REJECTED = re.compile(r"TypeError: (?:[\w<>]+\.)*?((?:\w+\.)?\w+)\(\) ")


@dataclass(frozen=True)
class Suspect:
    document: Document
    span: Span
    body: Span
    """The lines that show that it ran."""
    name: str = ""
    """A function's dotted name. Empty for a statement outside any."""


def rank_suspects(
    spectrum: Spectrum,
    frames: Sequence[Frame],
    tests: Sequence[Place],
    output: str,
    code: RelatedCode,
    root: Path,
) -> list[Suspect]:
    """The functions and statements that bear on the failure, the likeliest first."""
    frames = [frame for frame in frames if not belongs_to_tests(frame.path, root)]
    said = " ".join((output, *(span.cut(document.text) for document, span in tests)))
    signs = _Signs(spectrum, frames, said, output)
    lines = spectrum.loading.union(*spectrum.failing)
    paths = {path for path, _ in lines} | {frame.path for frame in frames}
    units = [
        suspect
        for path in sorted(paths)
        if not belongs_to_tests(path, root) and (document := code.read(path))
        for suspect in _units(document, code.outline(document.text).statements, "")
    ]
    scores = {}
    for suspect, likeness in zip(units, _likeness(units, said), strict=True):
        ran, named = signs.of_running(suspect), signs.of_naming(suspect)
        if ran:
            scores[suspect] = ran + (named + _SAME_WORDS * likeness) * (
                1 if ran != _LOADED else _IF_LOADED
            )
        elif named >= _NAMED:
            scores[suspect] = named * _IF_NOT_RUN
    return sorted(scores, key=lambda suspect: (-scores[suspect], len(suspect.span)))


class _Signs:
    def __init__(self, spectrum: Spectrum, frames: Sequence[Frame], said: str, output: str) -> None:
        self._ochiai = ochiai(spectrum.failing, spectrum.passing)
        self._loading, self._frames = spectrum.loading, frames
        self._names = {name.lower() for name in names_in(said)}
        self._titles = " ".join(re.findall(r"(?i)\btest\w*", said)).lower().replace("_", "")
        self._rejected = set(_REJECTED.findall(output))

    def of_running(self, suspect: Suspect) -> float:
        path, name = suspect.document.path, suspect.name
        lines = [(path, line + 1) for line in range(suspect.body.start, suspect.body.stop)]
        score = max((self._ochiai.get(line, 0) for line in lines), default=0)
        if not score and name and not self._loading.isdisjoint(lines):
            score = _LOADED
        inside = [own.path == path and own.line in suspect.span for own in self._frames]
        score += _IN_THE_TRACEBACK * any(inside) + _RAISED * any(inside[-1:])
        is_rejecting = not self._rejected.isdisjoint((name, name.rpartition(".")[2]))
        return score + _REJECTS_THE_CALL * is_rejecting

    def of_naming(self, suspect: Suspect) -> float:
        owner, name = ["", *suspect.name.lower().split(".")][-2:]
        return _NAMED * self._is_named(name) + _CLASS_NAMED * self._is_named(owner)

    def _is_named(self, name: str) -> bool:
        bare = name.replace("_", "")
        return name in self._names or (len(bare) > 3 and bare in self._titles)


def ochiai(failed: Sequence[frozenset[Key]], passed: Sequence[frozenset[Key]]) -> dict[Key, float]:
    """Ochiai's coefficient: high where the failing tests go, and the passing ones do not."""
    failing = Counter(line for lines in failed for line in lines)
    passing = Counter(line for lines in passed for line in lines if line in failing)
    return {
        line: count / math.sqrt(len(failed) * (count + passing[line]))
        for line, count in failing.items()
    }


def _likeness(units: Sequence[Suspect], said: str) -> list[float]:
    """How many rare words each shares with `said`, from 0 to 1.

    In a framework every test runs the same hundred functions, and only their words differ.
    """
    words = [_words("".join(own.document.lines[own.span.start : own.span.stop])) for own in units]
    wanted, counts = _words(said), Counter(word for own in words for word in own)
    scores = [
        sum(math.log(len(units) / counts[word]) for word in own & wanted)
        / math.sqrt(len(own) + _USUAL_WORDS)
        for own in words
    ]
    best = max(scores, default=0) or 1
    return [score / best for score in scores]


def _words(text: str) -> set[str]:
    """Its names, and their parts."""
    return {*re.findall(r"\w{3,}", text.lower()), *re.findall(r"[a-z]{3,}", spaced(text).lower())}


def _units(document: Document, statements: Sequence[Statement], owner: str) -> Iterator[Suspect]:
    """Each function, and each statement outside one."""
    for statement in in_scope(statements):
        name = ".".join(filter(None, (owner, statement.name)))
        if statement.is_class:
            yield from _units(document, statement.children, name)
        elif statement.is_function:
            start = statement.head.stop if statement.children else statement.head.start
            yield Suspect(document, statement.span, Span(start, statement.span.stop), name)
        elif not statement.is_string:
            yield Suspect(document, statement.head, statement.head)
