"""From a model's quote to the exact text that it stands for."""

import re
from collections.abc import Iterator, Mapping

from techlead.core.review import Position


def places_of(quote: str, lines: Mapping[int, str]) -> list[tuple[Position, Position]]:
    """Where `quote` starts and ends, the likeliest place first. Spaces and quotes may differ."""
    marks = [
        (number, column)
        for number, line in lines.items()
        for column, character in enumerate(line)
        if not character.isspace()
    ]
    text = squeezed("".join(lines.values()))
    for wording in _wordings(quote):
        places = [
            (marks[match.start()], (marks[match.end() - 1][0], marks[match.end() - 1][1] + 1))
            for match in re.finditer(re.escape(wording), text)
        ]
        # `pass` means the line that says only that, and not one with `password` in it.
        if places := sorted(places, key=lambda place: squeezed(lines[place[0][0]]) != wording):
            return places
    return []


def _wordings(quote: str) -> Iterator[str]:
    bare = quote.strip().strip("`")
    return filter(None, map(squeezed, (quote, bare, bare.removesuffix("..."))))


def squeezed(text: str) -> str:
    """The text without what a quote may differ in.

    Models reflow what they quote, and swap quotation marks to spare themselves JSON escapes.
    """
    return "".join(text.split()).replace("'", '"')
