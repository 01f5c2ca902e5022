"""Strings that lost their `r`, and with it the meaning of their backslashes."""

import re
from collections import Counter
from collections.abc import Iterator

from techlead.syntax.losses.loss import Loss
from techlead.syntax.losses.statements import Body, quoted
from techlead.syntax.losses.steps import Step
from techlead.syntax.losses.tokens import HIDDEN_STRING

_ESCAPE = re.compile(r"\\.")
_MEANS_A_CHARACTER = re.compile(r"\\[abfnrtv0-7]")


def prefix_losses(body: Body) -> Iterator[Loss]:
    """Without its `r`, the `\\b` of a pattern is a backspace."""
    alignment = body.flow.alignment
    escaping = {step.key: step for step in alignment.new if "\\" in step.key}
    for old in alignment.old:
        new = alignment.edited.get(old) or escaping.get(old.key)
        if new is None or "\\" not in old.key or old.statement.source == new.statement.source:
            continue
        lost = _escapes(old, raw=True) - _escapes(new, raw=True)
        if lost & (_escapes(new, raw=False) - _escapes(old, raw=False)):
            yield Loss(
                "statement",
                f"r` before a string in `{quoted(old.statement.source)}",
                body.owner or "".join(old.binds),
                new.statement.head.start,
                terms=frozenset(["raw", "prefix", "backslash", "escape"]),
                extent="part",
            )


def _escapes(step: Step, *, raw: bool) -> Counter[str]:
    """Those that the prefix makes a difference to, in its raw strings or in its other ones."""
    source, found = step.statement.source, Counter[str]()
    for match in HIDDEN_STRING.finditer(step.statement.code):
        if ("r" in match[0].lower()) == raw:
            escapes = _ESCAPE.findall(source[match.start() : match.end()])
            found.update(filter(_MEANS_A_CHARACTER.match, escapes))
    return found
