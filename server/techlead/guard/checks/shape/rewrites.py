"""The losses that nothing allows by themselves, but that are part of rewriting their function."""

from collections.abc import Iterator

from techlead.core.intent import Allowance
from techlead.syntax.losses.loss import Comparison, Loss
from techlead.syntax.losses.placeholders import has_dots

_LEAST_ANEW = 3


def rewritten(refused: set[Loss], comparison: Comparison, may_go: Allowance) -> Iterator[Loss]:
    """Those of the `refused` that go with a rewrite. One function's excuses none in another."""
    is_elided = any(has_dots(loss.placeholder) for loss in comparison.losses)
    for owner in {loss.owner for loss in refused}:
        losses = {loss for loss in comparison.losses if loss.owner == owner}
        yield from _part_of_what_was_replaced(losses, refused, comparison.gone_terms)
        if not is_elided:
            yield from _written_anew(losses, refused, comparison.added[owner], may_go)


def _part_of_what_was_replaced(
    losses: set[Loss], refused: set[Loss], gone_terms: frozenset[str]
) -> set[Loss]:
    """The refused statements that share a name with replaced code, where that name is gone too."""
    replaced = {loss for loss in losses - refused if loss.fate == "replaced"}
    waiting = {
        loss for loss in losses & refused if loss.kind == "statement" and not loss.placeholder
    }
    joined: set[Loss] = set()
    while True:
        names = {name for loss in replaced | joined for name in loss.terms} & gone_terms
        if not (more := {loss for loss in waiting - joined if loss.terms & names}):
            return joined
        joined |= more


def _written_anew(
    losses: set[Loss], refused: set[Loss], added: int, may_go: Allowance
) -> set[Loss]:
    """The refused insides of a function that is written anew, rather than edited.

    Its old and new statements cannot be paired, so a loss cannot be told from the rewrite itself.
    """
    inside = {loss for loss in losses if _is_inside(loss)}
    is_anew = added >= _LEAST_ANEW and len(inside) >= _LEAST_ANEW
    if may_go.scope == "rewrite":
        is_anew |= added >= _LEAST_ANEW and any(loss.is_local for loss in inside)
        is_anew |= added > 0 and len(inside - refused) > 1
    has_room = added >= 2 * len(inside)  # Too much is written for a comment to stand in.
    return {loss for loss in inside & refused if is_anew and (has_room or not loss.placeholder)}


def _is_inside(loss: Loss) -> bool:
    if loss.kind in ("definition", "async"):
        return loss.is_local if loss.kind == "definition" else loss.text != "async"
    return loss.kind in ("statement", "guard", "handler") and loss.extent == "whole"
