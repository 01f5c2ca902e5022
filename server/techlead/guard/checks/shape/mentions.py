"""Which of a change's losses a request speaks of."""

from techlead.core.intent import Allowance, Mention, Treatment
from techlead.syntax.losses.loss import Comparison, Loss
from techlead.syntax.losses.words import stem, words_of


def treatments(comparison: Comparison, may_go: Allowance) -> dict[Loss, Treatment]:
    """What the request wants done with each loss that it mentions."""
    found: dict[Loss, Treatment] = {}
    for mention in may_go.mentions:
        found |= dict.fromkeys(_meant(mention, comparison, may_go), mention.treatment)
    asked = [loss for loss, treatment in found.items() if treatment != "keep"]
    # What used a name goes with it, and so does an `if` that only led to what went.
    names = {
        loss.name
        for loss in asked
        if loss.defines_a_name and (found[loss] == "remove" or loss.fate == "deleted")
    }
    replaced = {loss.name for loss in asked if loss.defines_a_name}
    blocks = {loss.block for loss in asked} - {None}
    for loss in comparison.losses:
        uses = names if loss.fate == "deleted" else replaced
        is_dependent = not loss.defines_a_name and not uses.isdisjoint(loss.terms)
        if is_dependent or (loss.block in blocks and (not loss.has_effect or loss.is_head)):
            found.setdefault(loss, "remove")
    return found


def _meant(mention: Mention, comparison: Comparison, may_go: Allowance) -> list[Loss]:
    possible = [loss for loss in comparison.losses if _is_treated_so(loss, mention)]
    of_its_kind = [loss for loss in possible if not mention.kinds or loss.kind in mention.kinds]
    if mention.treatment == "keep":
        return _named(mention, possible) or (of_its_kind if _is_general(mention) else [])
    if mention.is_implied:
        return _best_named(mention, [loss for loss in of_its_kind if loss.kind != "definition"])
    # `the TIMEOUT setting` need not be a field: it may be a statement that reads one.
    in_bodies = [loss for loss in possible if not loss.is_signature and not loss.defines_a_name]
    if named := _best_named(mention, of_its_kind) or _best_named(mention, in_bodies):
        return named
    if by_noun := [loss for loss in possible if _is_named_by_its_kind(loss, mention)]:
        return by_noun
    if mention.treatment == "rename":
        return [
            loss
            for loss in possible
            if _is_named(loss.successors, may_go.topics)
            or (loss.fate == "renamed" and not mention.words & comparison.words)
        ]
    if mention.words and mention.words <= comparison.words and not mention.only_unused:
        return []  # It speaks of other code.
    if mention.kinds:
        # With words that fit nothing, as in `drop the empty lines`, it may be about the data.
        is_doubtful = bool(mention.words) and not comparison.only_removes
        is_too_many = len(set(map(_group, of_its_kind))) > 1 if mention.only_one else is_doubtful
        return [] if is_too_many and mention.treatment != "merge" else of_its_kind
    if mention.treatment == "merge" or mention.only_unused:
        return [loss for loss in possible if not loss.is_signature]
    return _described_loosely(mention, comparison) if mention.treatment == "remove" else []


def _is_treated_so(loss: Loss, mention: Mention) -> bool:
    if mention.only_unused and not loss.was_idle:
        return False
    match mention.treatment:
        case "rename":
            return loss.fate in ("renamed", "replaced", "edited") and loss.defines_a_name
        case "replace":
            # What takes the place of a name may be far from it, but something has to.
            is_named_whole = loss.defines_a_name or loss.is_signature
            return loss.fate != "deleted" or (
                is_named_whole and stem(loss.name) in mention.words | mention.nouns
            )
        case "merge":
            is_named_whole = loss.defines_a_name and stem(loss.name) in mention.words
            is_recast = (loss.kind, loss.fate) == ("definition", "replaced") and not mention.words
            return loss.fate in ("merged", "moved", "renamed") or is_named_whole or is_recast
    return True


def _is_general(mention: Mention) -> bool:
    return bool(mention.kinds) and not mention.words


def _named(mention: Mention, losses: list[Loss]) -> list[Loss]:
    return [loss for loss in losses if _is_named(_known_by(loss, mention), mention.words)]


def _known_by(loss: Loss, mention: Mention) -> frozenset[str]:
    """A check is known by what it checks; other code is not known by the variables in it."""
    is_a_check = "statement" not in mention.kinds and mention.kinds & {"guard", "assertion"}
    if is_a_check and loss.kind in mention.kinds:
        return loss.terms
    if mention.treatment != "replace" or not loss.has_effect:
        return loss.telling_terms | {loss.subject}
    # `convert the price` is about a value, and not about `check_price()`.
    is_of_code = mention.kinds or loss.defines_a_name or loss.is_signature
    return frozenset(
        term for term in loss.telling_terms if is_of_code or stem(term) in mention.words
    )


def _best_named(mention: Mention, losses: list[Loss]) -> list[Loss]:
    """`the debug logging` is not any logging, if some of what went is for debugging."""
    matches = {loss: words_of(loss.terms) & mention.words for loss in _named(mention, losses)}
    wholes = {loss for loss in matches if stem(loss.name) in mention.words}
    best = set(matches.values())
    return [
        loss
        for loss, words in matches.items()
        if not any(words < other for other in best)
        and (loss in wholes or not loss.defines_a_name or not _has_namesake(loss, wholes))
    ]


def _has_namesake(loss: Loss, wholes: set[Loss]) -> bool:
    """`remove save` does not mean `save_all` too."""
    return any(other.kind == loss.kind for other in wholes)


def _is_named(terms: frozenset[str], words: frozenset[str]) -> bool:
    return not words.isdisjoint(words_of(terms))


def _is_named_by_its_kind(loss: Loss, mention: Mention) -> bool:
    """Whether `the check` is `check_user()`, or `the key` a parameter of that name."""
    if mention.words or mention.only_unused:
        return False
    if loss.kind == "statement":
        return _is_named(frozenset([loss.name]), mention.nouns)
    return stem(loss.name) in mention.nouns


def _described_loosely(mention: Mention, comparison: Comparison) -> list[Loss]:
    """What `the old workaround` may be: branches that are no longer taken, or all that went."""
    losses = comparison.losses
    if not mention.words:
        return list(losses) if comparison.only_removes else []
    in_bodies = [loss for loss in losses if not loss.is_signature and not loss.defines_a_name]
    if comparison.only_removes and len({_group(loss) for loss in in_bodies}) == 1:
        return in_bodies
    return [
        loss
        for loss in in_bodies
        if loss.is_shim
        or (comparison.only_removes and loss.is_alternative)
        or (not loss.has_effect and (comparison.only_removes or loss.is_alternative))
    ]


def _group(loss: Loss) -> object:
    return loss if loss.block is None else loss.block
