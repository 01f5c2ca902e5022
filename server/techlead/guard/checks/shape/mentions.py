"""Which of a change's losses a request speaks of."""

import re
from dataclasses import replace

from techlead.core.intent import Allowance, Mention
from techlead.syntax.losses.loss import Comparison, Loss
from techlead.syntax.losses.words import parts_of, stem, words_of


def mentions_of(comparison: Comparison, may_go: Allowance) -> dict[Loss, Mention]:
    """What the request says of each loss that it mentions."""
    found: dict[Loss, Mention] = {}
    for mention in may_go.mentions:
        meant = _meant(mention, comparison, may_go)
        if mention.is_implied:
            meant = [loss for loss in meant if loss not in found]  # What is said outright holds.
        found |= dict.fromkeys(meant, mention)
    asked = {loss: mention for loss, mention in found.items() if mention.treatment != "keep"}
    for cause, mention in asked.items():
        for loss in comparison.losses:
            if loss not in found and _goes_with(loss, cause, mention):
                found[loss] = replace(mention, treatment="remove")
    return found


def _goes_with(loss: Loss, cause: Loss, mention: Mention) -> bool:
    """What used a name goes with it, and so does an `if` that only led to what went."""
    if cause.defines_a_name and not loss.defines_a_name and cause.name in loss.terms:
        is_gone = mention.treatment == "remove" or cause.fate == "deleted"
        if is_gone or loss.fate != "deleted":
            return True
    is_in_its_block = loss.block is not None and loss.block == cause.block
    return is_in_its_block and (not loss.has_effect or loss.is_head)


def _meant(mention: Mention, comparison: Comparison, may_go: Allowance) -> list[Loss]:
    possible = [loss for loss in comparison.losses if _is_treated_so(loss, mention, comparison)]
    of_its_kind = [loss for loss in possible if not mention.kinds or loss.kind in mention.kinds]
    if mention.treatment == "keep":
        return _named(mention, possible) or (of_its_kind if _is_general(mention) else [])
    if mention.is_implied:
        return _implied(mention, of_its_kind)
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


def _implied(mention: Mention, losses: list[Loss]) -> list[Loss]:
    if "definition" not in mention.kinds:
        losses = [loss for loss in losses if loss.kind != "definition"]
    if mention.condition:
        losses = [loss for loss in losses if _is_named(loss.terms, mention.condition)]
    if mention.words:
        said = mention.words | mention.condition
        wider = {loss.block for loss in losses if _tests_for_more(loss, said)} - {None}
        # Lifting one check does not lift the others that share its `if`.
        is_whole = mention.treatment == "replace"
        losses = _best_named(mention, [x for x in losses if is_whole or x.block not in wider])
    elif not mention.kinds:
        return []
    elif "entry" in mention.kinds and mention.only_one:
        # The choices of one list, and not the options beside them.
        losses = [loss for loss in losses if "=" not in loss.text]
        return losses if len({loss.line for loss in losses}) == 1 else []
    elif mention.only_effectless:
        losses = [loss for loss in losses if loss.is_alternative]
    return [] if mention.only_one and len(set(map(_group, losses))) > 1 else losses


def _tests_for_more(loss: Loss, words: frozenset[str]) -> bool:
    """Whether it is an `if a or b` with an operand of which the words say nothing."""
    operands = loss.text.split(" or ") if loss.is_head else []
    names = [frozenset(re.findall(r"\w+", operand)) for operand in operands]
    # `order` says nothing of `order.owner`, where each operand has it.
    shared = frozenset.intersection(*names) if len(names) > 1 else frozenset()
    is_named = [_is_named(terms - shared, words) for terms in names]
    return any(is_named) and not all(is_named)


def _is_treated_so(loss: Loss, mention: Mention, comparison: Comparison) -> bool:
    if (mention.only_unused and not loss.was_idle) or (mention.only_effectless and loss.has_effect):
        return False
    match mention.treatment:
        case "rename":
            return loss.fate in ("renamed", "replaced", "edited") and loss.defines_a_name
        case "replace":
            # What takes the place of a name may be far from it, but something has to.
            is_named_whole = loss.is_signature or (
                loss.defines_a_name and (comparison.edits or not comparison.only_removes)
            )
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
    named = [loss for loss in _named(mention, losses) if not _only_shares_a_word(loss, mention)]
    matches = {loss: words_of(loss.terms) & mention.words for loss in named}
    wholes = {loss for loss in matches if stem(loss.name) in mention.words}
    best = set(matches.values())
    return [
        loss
        for loss, words in matches.items()
        if not any(words < other for other in best)
        and (loss in wholes or not loss.defines_a_name or not _has_namesake(loss, wholes))
    ]


def _only_shares_a_word(loss: Loss, mention: Mention) -> bool:
    """`the email index` is neither `email` nor `send_email`."""
    if not loss.defines_a_name or not mention.head:
        return False
    if mention.treatment == "replace" and loss.fate == "deleted":
        return stem(loss.name) != mention.head
    return mention.head not in parts_of(loss.name) | {stem(loss.name)}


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
