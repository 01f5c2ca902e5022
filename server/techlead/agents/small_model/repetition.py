"""Noticing that a model has begun to repeat itself.

A small one goes on so until its limit, which takes a processor minutes.
"""

import re

_LONGEST_CIRCLE, _SHORTEST_CIRCLING, _ROUNDS = 300, 160, 3
_NUMBER, _BLANKS = re.compile(r"\d+"), re.compile(r"[ \t]+")


def is_repeating(text: str, *, counting_too: bool = False) -> bool:
    """With `counting_too`, rounds that differ only in numbers and indentation are the same."""
    text = text[-_LONGEST_CIRCLE * 8 :]
    if counting_too:
        text = _BLANKS.sub(" ", _NUMBER.sub("0", text))
    for period in range(3, min(_LONGEST_CIRCLE, len(text) // (_ROUNDS + 1))):
        length = max(_ROUNDS * period, _SHORTEST_CIRCLING)
        # A table's rule repeats too, but has few different characters.
        if text[-length:] == text[-length - period : -period] and len(set(text[-period:])) > 3:
            return True
    return False
