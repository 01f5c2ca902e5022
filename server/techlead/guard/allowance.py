"""Reading what an instruction allows a change to remove."""

import re

from techlead.core.actions import Action
from techlead.core.intent import Allowance

_ABOUT_COMMENTS = re.compile(r"\b(?:comment|docstring|doctest|example)", re.IGNORECASE)
_ABOUT_EXAMPLES = re.compile(r"\b(?:example|doctest|docstring)", re.IGNORECASE)
_ASKS_TO_WEAKEN = re.compile(r"\b(?:remov|delet|drop|skip|merg|split|renam|parametri)", re.I)
_ASKS_TO_REMOVE = re.compile(
    r"\b(?:remov|delet|drop|renam|inlin|merg|replac|convert|split|combin|turn|rid\b|call it)",
    re.IGNORECASE,
)
_ASKS_FOR_A_STUB = re.compile(
    r"\b(?:stub(?:s|bed)?|abstract(?:method)?|no-?op|placeholders?)\b|NotImplemented"
    r"|\b(?:do|does|doing) nothing\b(?! else)",
    re.IGNORECASE,
)
_MEND = re.compile(r"^\W*(?:implement|fix (?:it|this|the bugs?))\b|(?:test|example)s? pass", re.I)


def allowance_of(action: Action, instructions: tuple[str, ...], same_behavior: bool) -> Allowance:
    words = "\n".join(instructions)
    mends = action.fixes_bugs or action.adds == "body"
    return Allowance(
        code=bool(_ASKS_TO_REMOVE.search(words)),
        bodies=bool(_ASKS_FOR_A_STUB.search(words)),
        comments=bool(_ABOUT_COMMENTS.search(words)),
        # Models reword docstrings unasked, and with them the examples that would show them wrong.
        docstring_wording=action.adds == "docstrings" or (bool(words) and not mends),
        # When behavior is meant to change, its examples have to change with it.
        examples=not (mends or same_behavior) or bool(_ABOUT_EXAMPLES.search(words)),
        test_strength=bool(_ASKS_TO_WEAKEN.search(words)),
        rules="techlead:ignore" in "".join(words.split()),
    )


def asks_to_mend(instructions: tuple[str, ...]) -> bool:
    """Whether the user asks for the code to do what its examples say."""
    return bool(_MEND.search("\n".join(instructions)))
