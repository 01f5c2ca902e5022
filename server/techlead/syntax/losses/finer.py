"""The losses that leave a statement or a definition standing where the old one was."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from techlead.syntax.losses.definitions import Definition
from techlead.syntax.losses.flow import Flow
from techlead.syntax.losses.loss import Loss
from techlead.syntax.losses.overwrites import hidden_definitions, overwritten, replaced_body
from techlead.syntax.losses.parts import part_losses
from techlead.syntax.losses.raw_strings import prefix_losses
from techlead.syntax.losses.statements import Body


def finer_losses(
    body: Body, old: Definition, new: Definition, added: frozenset[str], known: Sequence[Loss]
) -> Iterator[Loss]:
    """`added` has the names of the new definitions. What is `known` is not reported again."""
    yield from hidden_definitions(old, new)
    parts = list(part_losses(body))
    if not parts:
        yield from replaced_body(body, old, new, added)
    elif _only_takes_away(body.flow):
        parts = [replace(loss, is_the_change=True) for loss in parts]
    reported = [loss for loss in known if loss.kind in ("condition", "entry", "argument")]
    for loss in (*parts, *prefix_losses(body), *overwritten(body)):
        if not any(_covers(other, loss) for other in reported):
            yield loss


def _only_takes_away(flow: Flow) -> bool:
    """Strings are compared by their words, since an f-string is one token."""
    around, gains = flow.around, flow.alignment.gains.values()
    return all(token[0] == '"' for gain in gains for token in gain) and all(
        count <= around.old_uses.get(term, 0) for term, count in around.new_uses.items()
    )


def _covers(known: Loss, loss: Loss) -> bool:
    is_the_same = known.text == loss.text or (loss.extent == "part" and loss.terms <= known.terms)
    return known.line == loss.line and is_the_same
