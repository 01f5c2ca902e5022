"""Whether a request lets each loss happen."""

import re
from dataclasses import replace
from typing import Literal

from techlead.core.intent import Allowance, Intent, Mention
from techlead.guard.checks.shape.finer_permission import of_a_finer_loss
from techlead.guard.checks.shape.mentions import mentions_of
from techlead.guard.checks.shape.rewrites import rewritten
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
_OF_VERSIONS = frozenset(["python", "version", "support", "legacy", "compat", "deprecated"])
_OF_VERSIONS |= {"py2", "py3", "compatibility", "fallback", "workaround", "shim"}
_UPDATE = re.compile(r"(\w+) ?(?:[-+*/%|&^]+=|=.*(?<![\w.])\1\b)")
"""An assignment that adjusts the value that its variable has, as a fee or a limit does."""


def permissions(comparison: Comparison, intent: Intent) -> dict[Loss, Permission]:
    if rules := words_of(intent.rules_to_mend):
        intent = replace(intent, may_go=replace(intent.may_go, topics=intent.may_go.topics | rules))
    mentioned = mentions_of(comparison, intent.may_go)
    found = {
        loss: _permission(loss, mentioned.get(loss), comparison, intent)
        for loss in comparison.losses
    }
    is_open = intent.may_go.scope in ("fix", "rewrite") and not intent.may_go.keeps_all
    if is_open and not comparison.only_removes:
        refused = {loss for loss in found if found[loss] == "refused"}
        for loss in rewritten(refused, comparison, intent.may_go):
            found[loss] = found[loss] if loss in mentioned else "plausible"
    return found


def _permission(
    loss: Loss, mention: Mention | None, comparison: Comparison, intent: Intent
) -> Permission:
    may_go, treatment = intent.may_go, mention and mention.treatment
    is_only_recast = loss.fate in ("moved", "edited") or (loss.has_traces and not loss.has_effect)
    if treatment == "keep":
        return "harmless" if is_only_recast else "refused"
    if may_go.bodies and loss.owner in comparison.stubbed and not loss.is_signature:
        return "asked"
    if loss.placeholder and treatment != "remove":
        return "refused"
    if mention and mention.is_implied:
        return "plausible"
    if mention:
        is_named = _is_topic(loss.telling_terms | {loss.subject, loss.name}, may_go)
        return "asked" if is_named or not loss.has_effect else "plausible"
    if loss.kind == "character":
        is_the_fix = may_go.scope == "fix" and comparison.only_characters
        return _plausible_if(may_go.characters or is_the_fix)
    if loss.kind == "import":
        return _plausible_if(not loss.has_effect and not may_go.keeps_all)
    if may_go.keeps_all and not is_only_recast:
        return "refused"
    if loss.extent != "whole":
        return of_a_finer_loss(loss, intent)
    if loss.kind in ("definition", "field"):
        return _of_a_name(loss, comparison, may_go)
    if loss.is_signature:
        return _of_a_signature(loss, may_go)
    return _of_a_statement(loss, comparison, intent)


def _of_a_name(loss: Loss, comparison: Comparison, may_go: Allowance) -> Permission:
    if loss.fate == "moved":
        return _plausible_if(may_go.scope in ("fix", "rewrite") or not loss.is_public)
    if may_go.scope == "rewrite" and not comparison.only_removes and _is_a_rival(loss, may_go):
        return "plausible"
    if loss.is_public or (loss.name.endswith("__") and not loss.is_local):
        # A dataclass writes its own `__init__`.
        is_implied = loss.name.endswith("__") and loss.fate == "replaced"
        return _plausible_if(is_implied and _is_topic(loss.successors, may_go))
    if may_go.scope == "addition" or loss.is_used:
        return "refused"
    if loss.is_local:
        return "harmless"
    return _plausible_if(loss.was_used or (loss.fate == "renamed" and may_go.scope == "rewrite"))


def _is_a_rival(loss: Loss, may_go: Allowance) -> bool:
    """Whether it is an option in a nested class, and the request names another way to say it."""
    is_an_option = loss.kind == "field" and "." in loss.owner and not loss.is_used
    parts = [part for part in parts_of(loss.name) if len(part) > 3]
    return is_an_option and any(
        topic != part and topic.startswith(part) for part in parts for topic in may_go.topics
    )


def _of_a_signature(loss: Loss, may_go: Allowance) -> Permission:
    if loss.is_local and loss.kind in ("parameter", "default"):
        return "harmless"
    if loss.is_shim and may_go.scope in ("fix", "rewrite"):
        return "plausible"
    asked = {name for name in loss.successors if parts_of(name) & may_go.topics}
    asked |= {name for name in loss.successors if stem(name) in may_go.topics}
    if loss.kind == "decorator":
        rivals = {name for names in _RIVAL_DECORATORS if loss.name in names for name in names}
        is_akin = any(parts_of(name) & parts_of(loss.name) for name in asked)
        is_akin |= any(stem(name) in map(stem, loss.terms) for name in asked)
        is_akin |= any(parts_of(name) & parts_of(loss.name) for name in loss.successors & rivals)
        return _plausible_if(bool(asked & rivals) or (is_akin and may_go.scope != "addition"))
    if loss.kind == "parameter" and not loss.was_used and may_go.scope in ("fix", "rewrite"):
        return _plausible_if(_is_topic(loss.terms, may_go, whole=True) or loss.fate == "replaced")
    is_replaced = loss.fate == "replaced" and (asked or _is_topic(loss.terms, may_go))
    return _plausible_if(bool(is_replaced) and may_go.scope != "addition")


def _of_a_statement(loss: Loss, comparison: Comparison, intent: Intent) -> Permission:
    may_go, scope = intent.may_go, intent.may_go.scope
    if loss.fate == "moved":
        return "harmless"
    is_open = scope in ("fix", "rewrite")
    if loss.is_shim and (is_open or _is_topic(_OF_VERSIONS, may_go)):
        return "plausible"
    if loss.is_superseded and (is_open or (scope == "detail" and _is_topic(loss.terms, may_go))):
        return "plausible"
    if loss.fate != "edited" and _is_topic(loss.successors, may_go, whole=True):
        return "plausible"  # The request names what now does its work.
    is_unexplained = scope == "fix" and may_go.fault == "none"
    if is_unexplained and comparison.only_removes and not comparison.edits:
        return _plausible_if(loss.is_repeated)  # Nothing says that less code is wanted.
    if loss.fate == "deleted" and is_open and loss.kind != "assertion":
        # Taking out a check is the usual way to make a symptom vanish without mending anything.
        is_a_check = loss.kind == "guard" and loss.has_effect and not loss.name
        is_the_fix = scope == "fix" and comparison.is_one_removal and not is_a_check
        terms = loss.telling_terms | {loss.subject} if loss.has_effect else loss.terms
        is_the_fix &= may_go.fault == "unnamed" or _is_topic(terms, may_go)
        is_named = _is_topic(frozenset([loss.name]), may_go, whole=True)
        if ((is_the_fix or is_named) and not is_unexplained) or loss.is_repeated:
            return "plausible"
    return _of_an_effect(loss, may_go) if loss.has_effect else _of_a_computation(loss, intent)


def _of_an_effect(loss: Loss, may_go: Allowance) -> Permission:
    """Calls, raises, assertions and the like: something related has to take their place."""
    is_open = may_go.scope in ("fix", "rewrite")
    is_topic = _is_topic(loss.telling_terms, may_go)
    if loss.fate == "deleted":
        is_related = (is_topic and loss.is_alternative) or bool(loss.successors)
        return _plausible_if(is_open and is_related)
    if loss.fate == "edited" or loss.kind in ("entry", "argument"):
        is_asked_for = is_topic or _is_topic(loss.successors, may_go)
        is_adjusted = loss.has_traces or loss.fate != "edited"
        if is_adjusted and may_go.scope != "addition":
            return "harmless" if loss.has_traces else "plausible"
        return _plausible_if(is_open or (is_asked_for if may_go.scope == "detail" else is_topic))
    if loss.kind == "assertion":
        return _plausible_if(loss.has_traces and (is_open or is_topic))
    if may_go.scope == "addition":
        return _plausible_if(loss.has_traces)
    if not is_open:
        return _plausible_if(
            loss.has_traces or _is_topic(frozenset([loss.name]), may_go, whole=True)
        )
    return _plausible_if(is_topic or loss.has_traces or bool(loss.successors))


def _of_a_computation(loss: Loss, intent: Intent) -> Permission:
    """Code that only works out a value or chooses a path, which any new code may do instead."""
    may_go = intent.may_go
    is_open = may_go.scope in ("fix", "rewrite")
    is_topic = _is_topic(loss.terms if is_open else loss.telling_terms, may_go)
    if loss.fate != "deleted":
        if intent.may_go.computations:
            return "harmless"
        if loss.has_traces:
            return "plausible" if may_go.scope == "addition" else "harmless"
        return _plausible_if(is_open or is_topic or _is_topic(loss.successors, may_go))
    if intent.may_go.computations:
        return "harmless"  # Old and new are run and compared, which is better evidence.
    if _UPDATE.match(loss.text) and may_go.scope != "rewrite" and may_go.fault != "unnamed":
        # Its variable is still there, which is no sign that its work is still done.
        is_replaced = loss.is_alternative or bool(loss.successors)
        if not is_replaced and not _is_topic(loss.telling_terms - {loss.subject}, may_go):
            return "refused"
    is_related = is_topic or loss.has_traces or loss.is_alternative or bool(loss.successors)
    return _plausible_if(is_related and may_go.scope != "addition" and (is_open or loss.has_traces))


def _is_topic(terms: frozenset[str], may_go: Allowance, *, whole: bool = False) -> bool:
    """With `whole`, a part of a name is not enough."""
    return not may_go.topics.isdisjoint(map(stem, terms) if whole else words_of(terms))


def _plausible_if(condition: bool) -> Permission:
    return "plausible" if condition else "refused"
