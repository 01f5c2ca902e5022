"""Whether a request lets each loss happen."""

from dataclasses import replace
from typing import Literal

from techlead.core.intent import Allowance, Intent
from techlead.guard.checks.shape.mentions import treatments
from techlead.syntax.losses.loss import Comparison, Loss
from techlead.syntax.losses.words import parts_of, stem, words_of

Permission = Literal["harmless", "asked", "plausible", "refused"]
"""A plausible loss is part of rewriting what the request is about, and the user is told of it."""

_RIVAL_DECORATORS = (
    {"staticmethod", "classmethod", "property", "cached_property"},
    {"cache", "lru_cache", "cached_property"},
    {"dataclass", "define", "frozen", "s", "attrs", "BaseModel", "NamedTuple", "TypedDict"},
    {"contextmanager", "asynccontextmanager"},
)
"""Each does the job of the others in its set, so asking for one is asking for another to go."""


def permissions(comparison: Comparison, intent: Intent) -> dict[Loss, Permission]:
    may_go = intent.may_go
    if intent.rules_to_mend:
        may_go = replace(may_go, topics=may_go.topics | words_of(intent.rules_to_mend))
    mentioned = treatments(comparison, may_go)
    found: dict[Loss, Permission] = {}
    for loss in comparison.losses:
        treatment = mentioned.get(loss)
        if treatment == "keep":
            found[loss] = "harmless" if loss.fate in ("moved", "edited") else "refused"
        elif (
            treatment == "remove"
            or (treatment and not loss.placeholder)
            or (may_go.bodies and loss.owner in comparison.stubbed and not loss.is_signature)
        ):
            found[loss] = "asked"
        elif loss.placeholder:
            found[loss] = "refused"
        else:
            found[loss] = _unmentioned(loss, comparison, may_go)
    return found


def _unmentioned(loss: Loss, comparison: Comparison, may_go: Allowance) -> Permission:
    if loss.kind == "character":
        is_the_fix = may_go.scope == "fix" and comparison.only_characters
        return _plausible_if(may_go.characters or is_the_fix)
    if loss.kind == "import":
        return _plausible_if(not loss.has_effect and not may_go.keeps_all)
    if may_go.keeps_all and loss.fate == "deleted":
        return "refused"
    if loss.kind in ("definition", "field"):
        return _of_a_name(loss, may_go)
    if loss.is_signature:
        return _of_a_signature(loss, may_go)
    return _of_a_statement(loss, comparison, may_go)


def _of_a_name(loss: Loss, may_go: Allowance) -> Permission:
    if loss.fate == "moved":
        return _plausible_if(may_go.scope == "rewrite" or not loss.is_public)
    if loss.is_public or (loss.name.endswith("__") and not loss.is_local):
        # A dataclass writes its own `__init__`.
        is_implied = loss.name.endswith("__") and loss.fate == "replaced"
        return _plausible_if(is_implied and _is_topic(loss.successors, may_go))
    if may_go.scope == "addition" or loss.is_used:
        return "refused"
    if loss.is_local:
        return "harmless"
    return _plausible_if(loss.was_used or (loss.fate == "renamed" and may_go.scope == "rewrite"))


def _of_a_signature(loss: Loss, may_go: Allowance) -> Permission:
    if loss.is_local and loss.kind in ("parameter", "default"):
        return "harmless"
    asked = {name for name in loss.successors if parts_of(name) & may_go.topics}
    asked |= {name for name in loss.successors if stem(name) in may_go.topics}
    if loss.kind == "decorator":
        rivals = {name for names in _RIVAL_DECORATORS if loss.name in names for name in names}
        is_akin = any(parts_of(name) & parts_of(loss.name) for name in asked)
        return _plausible_if(bool(asked & rivals) or (is_akin and may_go.scope != "addition"))
    is_replaced = loss.fate == "replaced" and (asked or _is_topic(loss.terms, may_go))
    return _plausible_if(bool(is_replaced) and may_go.scope != "addition")


def _of_a_statement(loss: Loss, comparison: Comparison, may_go: Allowance) -> Permission:
    scope = may_go.scope
    is_topic = _is_topic(loss.telling_terms, may_go)
    is_asked_for = _is_topic(loss.successors, may_go)
    if loss.fate == "moved":
        return "harmless"
    if loss.fate == "deleted":
        if scope not in ("fix", "rewrite") or loss.kind == "assertion":
            return "refused"
        is_named = bool(loss.name) and stem(loss.name) in may_go.topics
        is_the_fix = scope == "fix" and comparison.is_one_removal
        return _plausible_if(is_named or is_the_fix or loss.is_repeated or not loss.has_effect)
    if not loss.has_effect:
        return "harmless" if scope != "addition" or is_topic or is_asked_for else "plausible"
    if loss.fate == "edited":
        return _plausible_if(scope != "addition" or is_topic)
    if scope == "addition":
        return _plausible_if(is_topic and is_asked_for)
    return _plausible_if(is_topic or is_asked_for or scope != "detail")


def _is_topic(terms: frozenset[str], may_go: Allowance) -> bool:
    return not may_go.topics.isdisjoint(words_of(terms))


def _plausible_if(condition: bool) -> Permission:
    return "plausible" if condition else "refused"
