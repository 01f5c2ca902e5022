"""How large a model is, as far as its name tells."""

import re

_SMALL_BILLIONS = 4.5
# "1.5b", "1_5B", "360m", "8x7b", and Gemma's "e4b". The "a3b" of a mixture is not its size.
_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x|e)?(\d+(?:[._]\d)?\d?)([bm])(?![a-z\d])")
_FEWEST_MILLIONS = 50
"""A name with "1m" in it speaks of the window."""


def is_small(name: str) -> bool:
    """Whether the name says about 4 billion parameters or fewer."""
    billions = [
        int(experts or 1) * number / (1000 if unit == "m" else 1)
        for experts, digits, unit in _SIZE.findall(name.lower())
        if (number := float(digits.replace("_", "."))) >= _FEWEST_MILLIONS or unit == "b"
    ]
    return bool(billions) and max(billions) <= _SMALL_BILLIONS
