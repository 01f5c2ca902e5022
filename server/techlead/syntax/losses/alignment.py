"""Which new statement each old statement of a function became."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from techlead.core.changes import Hunk, find_hunks
from techlead.syntax.losses.steps import Step
from techlead.syntax.losses.tokens import is_name

_MOST_PAIRS_TRIED = 20_000
_NEARBY = 10
"""How far from its own place a statement is looked for, when there are too many to try all."""
_MOST_IN_PLACE = 50
_ALIKE = 0.6


@dataclass(frozen=True)
class Alignment:
    old: Sequence[Step]
    new: Sequence[Step]
    hunks: dict[Step, Hunk]
    """For each old step that is not in its place, the run of changed steps that it is in."""
    edited: dict[Step, Step]
    renamed: frozenset[str]
    """Old names for which a new name stands in otherwise equal statements."""
    removed: list[Step]
    added: list[Step]

    @cached_property
    def gains(self) -> dict[Step, Counter[str]]:
        """For each new or edited step, the tokens that it did not have before."""
        gains = {step: Counter(step.tokens) for step in self.added}
        for old, new in self.edited.items():
            gains[new] = Counter(new.tokens) - Counter(old.tokens)
        return gains

    def in_place_of(self, step: Step) -> Sequence[Step]:
        """The changed steps between the same unchanged ones."""
        place = self.hunks[step].new
        return self.new[place.start : min(place.stop, place.start + _MOST_IN_PLACE)]


def align(old: Sequence[Step], new: Sequence[Step]) -> Alignment:
    found = find_hunks([step.key for step in old], [step.key for step in new])
    hunks = {step: hunk for hunk in found for step in old[hunk.old.start : hunk.old.stop]}
    places = {step: hunk for hunk in found for step in new[hunk.new.start : hunk.new.stop]}
    _, removed, added = _pair_equal(list(hunks), list(places), frozenset())
    old_names, new_names = _variables(old), _variables(new)
    edited, removed, added = _pair_equal(removed, added, old_names ^ new_names)
    renamed = frozenset(name for step in edited for name in step.terms) & (old_names - new_names)
    candidates = [
        (score, was, now)
        for was, now in _candidates(removed, added)
        if (score := _kinship(was, now, hunks[was] is places[now], old_names ^ new_names))
    ]
    taken: set[Step] = set()
    for _, was, now in sorted(candidates, key=lambda candidate: -candidate[0]):
        if was not in edited and now not in taken:
            edited[was] = now
            taken.add(now)
    removed = [step for step in removed if step not in edited]
    added = [step for step in added if step not in taken]
    return Alignment(old, new, hunks, edited, renamed, removed, added)


def likeness(old: frozenset[str], new: frozenset[str]) -> float:
    """From 0, for nothing in common, to 1."""
    return 2 * len(old & new) / (len(old) + len(new)) if old or new else 0


def _variables(steps: Sequence[Step]) -> frozenset[str]:
    """The names that are neither attributes nor called."""
    return frozenset(
        token
        for step in steps
        for before, token, after in zip(
            ("", *step.tokens), step.tokens, (*step.tokens[1:], ""), strict=False
        )
        if before != "." and after != "(" and is_name(token)
    )


def _pair_equal(
    old: list[Step], new: list[Step], ignored: frozenset[str]
) -> tuple[dict[Step, Step], list[Step], list[Step]]:
    """The pairs that are equal but for the `ignored` names, and the steps that are left over."""

    def key(step: Step) -> tuple[str, ...]:
        tokens = pairwise(("", *step.key.split(" ")))
        return tuple(
            "" if token in ignored and before != "." else token for before, token in tokens
        )

    waiting = defaultdict(list)
    for step in reversed(new):
        waiting[key(step)].append(step)
    pairs = {step: waiting[key(step)].pop() for step in old if waiting[key(step)]}
    taken = set(pairs.values())
    return (
        pairs,
        [step for step in old if step not in pairs],
        [step for step in new if step not in taken],
    )


def _candidates(old: list[Step], new: list[Step]) -> Iterator[tuple[Step, Step]]:
    is_small = len(old) * len(new) <= _MOST_PAIRS_TRIED
    for index, was in enumerate(old):
        middle = index * len(new) // len(old)
        for now in new if is_small else new[max(0, middle - _NEARBY) : middle + _NEARBY]:
            yield was, now


def _kinship(old: Step, new: Step, in_place: bool, ignored: frozenset[str]) -> float:
    """How likely it is that `new` is an edit of `old`. 0 if it is not."""
    was, now = (step.terms - ignored - {"self"} for step in (old, new))
    alike = likeness(was, now)
    if set(old.targets) & set(new.targets):
        is_kin = True
    elif old.role != new.role or old.role == "def":
        is_kin = {old.role, new.role} == {"for", "while"} and in_place and alike > 0
    elif old.role == "=":
        same_value = old.key.partition("=")[2] == new.key.partition("=")[2]
        is_kin = alike >= _ALIKE or (in_place and same_value and bool(old.binds))
    elif old.role == "call":
        is_kin = old.callee == new.callee or in_place
    elif old.role in ("return", "raise", "yield", "except", "else"):
        is_kin = in_place or alike > 0
    else:
        is_kin = alike >= _ALIKE or (in_place and (alike > 0 or _same_body(old, new)))
    if not is_kin:
        return 0
    same_form = likeness(frozenset(old.tokens), frozenset(new.tokens))
    same_depth = len(old.ancestors) == len(new.ancestors)
    return 1 + alike + same_form + 0.5 * in_place + 0.2 * same_depth + _same_body(old, new)


def _same_body(old: Step, new: Step) -> bool:
    was, now = old.statement.children, new.statement.children
    return bool(was and now) and was[0].head_key == now[0].head_key
