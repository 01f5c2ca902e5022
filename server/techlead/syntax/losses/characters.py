"""Odd characters in strings, such as a no-break space, that a change turns into plain ones."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from techlead.core.changes import find_hunks
from techlead.syntax.losses.loss import Loss
from techlead.syntax.losses.tokens import HIDDEN_STRING
from techlead.syntax.outline import Outline

_CHARACTER = re.compile(r"\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|.)|.", re.DOTALL)
_QUOTES = re.compile(r"""[a-zA-Z]*("{3}(?=...)|'{3}(?=...)|.)""", re.DOTALL)
_LONGEST_COMPARED = 2000


@dataclass(frozen=True)
class Flattened:
    start: int
    stop: int
    """Where the plain characters are in the new text."""
    was: str
    """The odd ones, as they were written."""


@dataclass(frozen=True)
class _String:
    start: int
    written: list[str]
    """Each character as it is in the source, where it may be an escape."""
    value: str


def flattened(old: Outline, new: Outline) -> list[Flattened]:
    """The places at which it is clear which odd characters stood there."""
    before = _strings(old)
    if not any(_odd(string.value) for string in before):
        return []
    after = _strings(new)
    missing = _count_odd(before) - _count_odd(after)
    if not missing:
        return []
    return [
        found
        for was, now in _pairs(before, after)
        if was.value != now.value and not missing.keys().isdisjoint(was.value)
        for found in _differences(was, now)
    ]


def character_losses(old: Outline, new: Outline) -> Iterator[Loss]:
    places = [(found.start, _decoded(found.was)) for found in flattened(old, new)]
    if not places and any(_odd(string.value) for string in _strings(old)):
        before, after = (Counter(string.value for string in _strings(side)) for side in (old, new))
        more = after - before
        starts = {string.value: string.start for string in _strings(new)}
        places = [(starts[plain(value)], value) for value in before - after if plain(value) in more]
    for start, text in places:
        for character in _odd(text)[:1]:
            name = unicodedata.name(character, "control character").lower()
            line = new.code.count("\n", 0, start)
            yield Loss("character", f"U+{ord(character):04X} ({name})", "", line, name=character)


def _odd(text: str) -> list[str]:
    if text.isascii() and "\t" not in text:
        return []
    return [character for character in text if not character.isascii() or character == "\t"]


def _count_odd(strings: list[_String]) -> Counter[str]:
    return Counter(character for string in strings for character in _odd(string.value))


def plain(text: str) -> str:
    """The text with each character replaced by the plain one that it looks like."""
    return (
        text if not _odd(text) else "".join(map(_look_alike, unicodedata.normalize("NFKD", text)))
    )


def _look_alike(character: str) -> str:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category in ("Cf", "Mn"):
        return ""
    if category[0] == "Z" or character == "\t":
        return " "
    if category == "Pd" or name == "MINUS SIGN":
        return "-"
    if "QUOTATION MARK" in name or "APOSTROPHE" in name:
        return "'" if "SINGLE" in name or "APOSTROPHE" in name else '"'
    return "x" if name == "MULTIPLICATION SIGN" else character


def _decoded(written: str) -> str:
    return "".join(map(_character, _CHARACTER.findall(written)))


def _character(written: str) -> str:
    if len(written) > 2:
        return chr(int(written[2:], 16))
    return {"\\t": "\t", "\\n": "\n"}.get(written, written[-1])


def _strings(file: Outline) -> list[_String]:
    """Docstrings and other strings that stand alone are left out: they are not data."""
    hidden = "".join(f"{line.code.ljust(len(line.text))}\n" for line in file.lines)
    alone = {
        definition.docstring.head.start
        for _, definition in file.definitions()
        if definition.docstring
    } | {statement.head.start for statement in file.statements if statement.is_string}
    text, strings = file.code, []
    line = position = 0
    for match in HIDDEN_STRING.finditer(hidden):
        line += hidden.count("\n", position, match.start())
        position = match.start()
        opening = _QUOTES.match(text, match.start(), match.end())
        if opening and line not in alone:
            written = _CHARACTER.findall(text[opening.end() : match.end() - len(opening[1])])
            strings.append(_String(opening.end(), written, "".join(map(_character, written))))
    return strings


def _pairs(old: list[_String], new: list[_String]) -> Iterator[tuple[_String, _String]]:
    """Strings in the same place. Look-alikes are paired only if none was added or taken away."""
    before, after = ([plain(string.value) for string in side] for side in (old, new))
    surplus = Counter(before)
    surplus.subtract(after)
    old_start = new_start = 0
    unchanged: list[tuple[_String, _String]] = []
    for hunk in find_hunks(before, after):
        unchanged += zip(old[old_start : hunk.old.start], new[new_start:], strict=False)
        if len(hunk.old) == len(hunk.new):
            yield from zip(old[hunk.old.start : hunk.old.stop], new[hunk.new.start :], strict=False)
        old_start, new_start = hunk.old.stop, hunk.new.stop
    unchanged += zip(old[old_start:], new[new_start:], strict=False)
    yield from (pair for pair in unchanged if not surplus[plain(pair[0].value)])


def _differences(old: _String, new: _String) -> Iterator[Flattened]:
    if max(len(old.value), len(new.value)) > _LONGEST_COMPARED:
        return
    if len(old.value) == len(new.value) and plain(old.value) == plain(new.value):
        changes = [(n, n + 1, n, n + 1) for n in range(len(old.value))]
    else:
        matcher = difflib.SequenceMatcher(None, old.value, new.value, autojunk=False)
        if matcher.ratio() < 0.5 and plain(old.value).split() != plain(new.value).split():
            return
        changes = [opcode[1:] for opcode in matcher.get_opcodes()]
    for old_start, old_stop, start, stop in changes:
        was, now = old.value[old_start:old_stop], new.value[start:stop]
        is_same = plain(was) == plain(now) or (was == "\t" and now.isspace())
        if was != now and _odd(was) and is_same:
            offset = new.start + len("".join(new.written[:start]))
            length = len("".join(new.written[start:stop]))
            yield Flattened(offset, offset + length, "".join(old.written[old_start:old_stop]))
