"""Whether a request lets part of a statement go, or lets new code take the place of old."""

from typing import Literal

from techlead.core.intent import Intent
from techlead.syntax.losses.loss import Loss
from techlead.syntax.losses.words import words_of


def of_a_finer_loss(loss: Loss, intent: Intent) -> Literal["harmless", "plausible", "refused"]:
    """For a loss that the request neither names nor forbids."""
    may_go, scope = intent.may_go, intent.may_go.scope
    is_open = scope in ("fix", "rewrite")
    is_topic = not may_go.topics.isdisjoint(words_of(loss.telling_terms))
    is_successor_asked_for = not may_go.topics.isdisjoint(words_of(loss.successors))
    if loss.extent == "hidden":
        return "plausible" if is_open and (is_topic or loss.has_traces) else "refused"
    if is_open:
        is_rewritten = loss.extent == "body" or (scope == "rewrite" and loss.fate == "replaced")
        # Where old and new are run and compared, that is better evidence.
        is_compared = may_go.computations or bool(intent.rules_to_mend)
        return "harmless" if is_rewritten or is_compared else "plausible"
    match loss.extent:
        case "body" if loss.has_traces:
            return "harmless"
        case "body":
            may_be_meant = scope == "detail" or is_successor_asked_for
        case "branch":
            may_be_meant = is_topic or (scope == "detail" and loss.has_traces)
        case "entry":
            may_be_meant = is_topic or scope == "detail"
        case _:
            # `show all rows` does not name the slice, but the change does nothing else.
            is_the_detail = scope == "detail" and (loss.is_the_change or loss.fate == "replaced")
            may_be_meant = is_topic or is_the_detail or loss.has_traces or not loss.has_effect
    return "plausible" if may_be_meant else "refused"
