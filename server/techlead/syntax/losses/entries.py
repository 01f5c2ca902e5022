"""What an edited statement lost: entries, keyword arguments, conditions and `await`."""

from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass

from techlead.core.intent import CodeKind
from techlead.syntax.losses.alignment import likeness
from techlead.syntax.losses.loss import Fate
from techlead.syntax.losses.steps import Step
from techlead.syntax.losses.tokens import Brackets, Tokens, brackets_in, is_name, split, terms_of
from techlead.syntax.losses.words import words_of

_MOST_BRACKETS_COMPARED = 50


@dataclass(frozen=True)
class LostPart:
    kind: CodeKind
    tokens: Tokens
    fate: Fate

    @property
    def name(self) -> str:
        return "".join(_label(self.tokens) or self.tokens[:1]).lstrip('"')


def lost_parts(old: Step, new: Step, gained: Set[str]) -> Iterator[LostPart]:
    """`gained` holds the terms of the new code nearby, to which a part may have moved."""
    yield from lost_in_brackets(_bracketed(old), _bracketed(new), gained)
    if not _filters(new.tokens) and "for" in new.tokens:
        yield from _lost_items("condition", _filters(old.tokens), [], gained)
    if old.role in ("if", "while", "assert"):
        was, now = (_conditions(step) for step in (old, new))
        if any(condition in now for condition in was):
            yield from _lost_items("condition", was, now, gained)


def lost_in_brackets(old: Tokens, new: Tokens, gained: Set[str]) -> Iterator[LostPart]:
    before, after = Counter(brackets_in(old)), Counter(brackets_in(new))
    changed = list(after - before) or list(after)
    gone = list(before - after)
    for index, was in enumerate(gone):
        if "for" in was.inside or (was.follows and was.opening != "("):
            continue
        nearby = changed[max(0, index - _MOST_BRACKETS_COMPARED) : index + _MOST_BRACKETS_COMPARED]
        # The outermost pair closes last, however many entries went.
        nearby += changed[-1:] if was is gone[-1] else []
        if (now := _counterpart(was, nearby)) is None:
            continue
        if was.follows:
            named = [item for item in was.items if _label(item) or item[0] in ("*", "**")]
            positional = [item for item in was.items if item not in named]
            rest = [item for item in now.items if item not in positional]
            yield from _lost_items("argument", named, rest, gained)
        else:
            yield from _lost_items("entry", was.items, now.items, gained)


def _bracketed(step: Step) -> Tokens:
    """The tokens, with brackets around a tuple that has none."""
    tokens = step.tokens
    value = tokens[1:] if step.role == "return" else split(tokens, "=")[-1]
    if step.role in ("return", "=") and len(split(value, ",")) > 1:
        return (*tokens[: len(tokens) - len(value)], "(", *value, ")")
    return tokens


def _filters(tokens: Tokens) -> list[Tokens]:
    """The conditions of its comprehensions."""
    loops = (loop for pair in brackets_in(tokens) for loop in split(pair.inside, "for")[1:])
    return [condition for loop in loops for condition in split(loop, "if")[1:]]


def _conditions(step: Step) -> list[Tokens]:
    test = split(step.tokens[1:], ":", ",")[0]
    if test[:1] == ("(",) and any(pair.inside == test[1:-1] for pair in brackets_in(test)):
        test = test[1:-1]
    return [condition for condition in split(test, "and", "or") if condition]


def _counterpart(old: Brackets, candidates: list[Brackets]) -> Brackets | None:
    is_grouping = old.opening == "(" and not old.follows and len(split(old.inside, ",")) == 1
    fitting = (
        new
        for new in candidates
        if new.follows == old.follows and not new.is_comprehension
        if (new.opening == old.opening and (old.follows or old.opening != "("))
        or (len(new.items) > 1 and not old.terms.isdisjoint(new.terms))
    )
    best = max(fitting, key=lambda new: likeness(old.terms, new.terms), default=None)
    if best is None and old.follows:
        best = next((new for new in candidates if _is_renamed_call(old, new)), None)
    return None if is_grouping else best


def _is_renamed_call(old: Brackets, new: Brackets) -> bool:
    """Whether another function is called with what the old one got first, and with nothing new."""
    is_call = bool(new.follows) and new.opening == "("
    return is_call and bool(new.inside) and new.items == old.items[: len(new.items)]


def _label(item: Tokens) -> Tokens:
    """The key of a dictionary's entry, or the name of a keyword argument."""
    if item[1:2] == ("=",) and is_name(item[0]):
        return item[:1]
    key, *value = split(item, ":")
    return key if value else ()


def _lost_items(
    kind: CodeKind, old: list[Tokens], new: list[Tokens], gained: Set[str]
) -> Iterator[LostPart]:
    before, after = ({_label(item) or item: item for item in items if item} for items in (old, new))
    fresh = [item for label, item in after.items() if label not in before and item != ("...",)]
    fresh_terms = {term for item in fresh for term in terms_of(item)}
    values = {item[len(_label(item)) + 1 :] if _label(item) else item for item in fresh}
    fresh_words = words_of(fresh_terms)
    gone = [item for label, item in before.items() if label not in after]
    for item in gone:
        label = _label(item)
        value = item[len(label) + 1 :] if label else item
        terms = set(terms_of(item))
        has_moved = bool(terms) and all(term in gained or term in fresh_terms for term in terms)
        is_reworded = not label and len(fresh) >= len(gone) and bool(terms & fresh_terms)
        if not (value in values or has_moved or is_reworded):
            is_akin = not label or bool(words_of(terms) & fresh_words)
            yield LostPart(
                kind, item, "replaced" if is_akin and len(fresh) >= len(gone) else "deleted"
            )
