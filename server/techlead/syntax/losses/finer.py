"""The losses that leave a statement or a definition standing where the old one was."""

from collections.abc import Iterator, Sequence

from techlead.syntax.losses.definitions import Definition
from techlead.syntax.losses.loss import Loss
from techlead.syntax.losses.overwrites import hidden_definitions, overwritten, replaced_body
from techlead.syntax.losses.parts import part_losses
from techlead.syntax.losses.statements import Body


def finer_losses(
    body: Body, old: Definition, new: Definition, added: frozenset[str], known: Sequence[Loss]
) -> Iterator[Loss]:
    """`added` has the names of the new definitions. What is `known` is not reported again."""
    yield from hidden_definitions(old, new)
    yield from replaced_body(body, old, new, added)
    reported = [loss for loss in known if loss.kind in ("condition", "entry", "argument")]
    for loss in (*part_losses(body), *overwritten(body)):
        if not any(_covers(other, loss) for other in reported):
            yield loss


def _covers(known: Loss, loss: Loss) -> bool:
    is_the_same = known.text == loss.text or (loss.extent == "part" and loss.terms <= known.terms)
    return known.line == loss.line and is_the_same
