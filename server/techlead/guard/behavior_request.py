"""Reading whether an instruction asks for behavior to stay as it is."""

import re

from techlead.core.intent import Behavior

_REFACTORS = r"(?:simplify|refactor|tidy(?: up)?|clean up)"
_MUST_STAY = re.compile(
    r"\b(?:(?:without|(?:do not|don't)) (?:chang|alter)\w+|keep\w*|preserv\w+|(?:with )?the same)"
    r" (?:(?:the|its|their|any|same|existing|current) )*behaviou?r\W*$"
    r"|\bbehaviou?r (?:must|should) (?:stay|remain|not change)\b[^,;]*$"
    r"|\bno (?:change in|changes? to) behaviou?r\W*$",
    re.IGNORECASE,
)
_CODE = r"(?:function|method|class|code|file|module|logic|loop)s?"
# Not `simplify the message`, which is about what the code says.
_ONLY_REFACTORS = re.compile(
    rf"(?:please )?{_REFACTORS}(?: [\w.`():]+| (?:the|this|these|my)(?: \S+)? {_CODE})?\W*",
    re.IGNORECASE,
)
_ALSO_REFACTORS = re.compile(rf"\b{_REFACTORS}\b", re.IGNORECASE)
_ASKS_MORE = re.compile(r"\b(?:fix|add|also|except|other(?:wise)?|but (?!keep|do))", re.IGNORECASE)


def behavior_asked_for(instructions: tuple[str, ...]) -> Behavior:
    """`same` if that is all that is asked; `compared` if the user also asks for something else."""
    if len(instructions) == 1:
        [text] = instructions
        if _ONLY_REFACTORS.fullmatch(text):
            return "same"
        if _MUST_STAY.search(text) and not _ASKS_MORE.search(text):
            return "same"
    is_hinted = any(_ALSO_REFACTORS.search(t) or _MUST_STAY.search(t) for t in instructions)
    return "compared" if is_hinted else "free"
