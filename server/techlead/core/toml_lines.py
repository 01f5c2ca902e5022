"""Finding a key's line in a TOML file, which tomllib does not report."""

import tomllib
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import Any

from techlead.core.document import Span, split_lines


def lines_of(text: str, keys: Sequence[str | int]) -> Span | None:
    """The statement that first makes `keys` exist, found by parsing beginnings of `text`."""
    lines = split_lines(text)

    @cache
    def parsed(count: int) -> dict[str, Any] | None:
        try:
            return tomllib.loads("".join(lines[:count]))
        except tomllib.TOMLDecodeError:
            return None

    def whole(count: int) -> int:
        """A beginning that stops inside a statement, cut back to before that statement."""
        return next(fewer for fewer in range(count, -1, -1) if parsed(fewer) is not None)

    def holds_keys(count: int) -> bool:
        value: Any = parsed(whole(count))
        try:
            for key in keys:
                value = value[key]
        except (LookupError, TypeError):
            return False
        return True

    stop = bisect_left(range(len(lines) + 1), True, key=holds_keys)
    return Span(whole(stop - 1), stop) if 0 < stop <= len(lines) else None
