"""The words in code and in a request, in one form so that they can be compared."""

import re
from collections.abc import Iterable
from functools import lru_cache

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z\d]+|\d+")
_ENDING = re.compile(r"(?<=...)(?:ations?|ated|ates?|ating|ings?|ed|ers?|(?<![su])s|es|e)$")
_DOUBLED = re.compile(r"(?<=..)([^aeiou\d])\1$")


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Equal for `log`, `logs`, `logger` and `logging`. A name of several parts stays whole."""
    if len(_PART.findall(word)) > 1:
        return word.lower().replace("_", "")
    singular = re.sub(r"ies$", "y", word.lower().strip("_"))
    return _DOUBLED.sub(r"\1", _ENDING.sub("", singular))


def parts_of(name: str) -> frozenset[str]:
    """The stems of `get` and `user`, for `get_user` or `getUser`."""
    return frozenset(map(stem, _PART.findall(name)))


def words_of(names: Iterable[str]) -> frozenset[str]:
    """The stem of each name, and of each of its parts."""
    return frozenset(word for name in names for word in (stem(name), *parts_of(name)) if word)
