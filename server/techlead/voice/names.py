"""Matching a name as it is said, "late fee", to one as it is written, `late_fee`."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import TypeVar

Thing = TypeVar("Thing")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z\d]+|\d+")
_SPOKEN_PUNCTUATION = ("underscore", "dot", "slash", "dunder")
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_LEAST_SIMILARITY = 0.8
_AMBIGUITY_MARGIN = 0.05


def as_said(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()


def best_matches(said: str, named: Iterable[tuple[str, Thing]]) -> list[Thing]:
    """The things whose names are nearest: none if none is near, and several if it is unclear."""
    wanted = _letters(said)
    matcher, scores = SequenceMatcher(None, b=wanted), dict[Thing, float]()
    for name, thing in named if wanted else ():
        matcher.set_seq1(letters := _letters(name))
        # `parse_v2` is not `parse_v1`, nor `decode` `encode`, however alike they sound.
        if letters[:2] != wanted[:2] or re.sub(r"\D", "", letters) != re.sub(r"\D", "", wanted):
            continue
        if matcher.real_quick_ratio() >= _LEAST_SIMILARITY <= matcher.quick_ratio():
            # One who types a name exactly means that one, and not its twin in another case.
            is_exact = name == said and not (said.isalpha() and said.islower())
            score = matcher.ratio()
            score += (score == 1) + is_exact
            scores[thing] = max(score, scores.get(thing, 0))
    least = max(_LEAST_SIMILARITY, max(scores.values(), default=0) - _AMBIGUITY_MARGIN)
    return [thing for thing, score in scores.items() if score >= least]


def is_the_same(said: str, name: str) -> bool:
    """Whether the names are equal apart from case, spacing and a plural."""
    return _letters(said).removesuffix("s") == _letters(name).removesuffix("s")


def _letters(name: str) -> str:
    words = as_said(name).split()
    words = [word for word in words if word not in _SPOKEN_PUNCTUATION] or words
    return "".join(str(_DIGITS.index(word)) if word in _DIGITS else word for word in words)
