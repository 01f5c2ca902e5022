"""Noticing that a model has begun to repeat itself.

A small model keeps that up until its token limit, which takes minutes on a CPU.
"""

import re

_LONGEST_PERIOD, _SHORTEST_REPETITION, _ROUNDS = 300, 160, 3
_NUMBER, _BLANKS = re.compile(r"\d+"), re.compile(r"[ \t]+")


def is_repeating(text: str, *, counting_too: bool = False) -> bool:
    """Whether `text` ends in a repeating pattern.

    With `counting_too`, rounds that differ only in numbers and indentation count as the same.
    """
    text = text[-_LONGEST_PERIOD * 8 :]
    if counting_too:
        text = _BLANKS.sub(" ", _NUMBER.sub("0", text))
    for period in range(3, min(_LONGEST_PERIOD, len(text) // (_ROUNDS + 1))):
        length = max(_ROUNDS * period, _SHORTEST_REPETITION)
        # A table's rule repeats too, but has few different characters.
        if text[-length:] == text[-length - period : -period] and len(set(text[-period:])) > 3:
            return True
    return False
