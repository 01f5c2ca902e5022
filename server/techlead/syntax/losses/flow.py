"""What each old statement of a body did, and whether the new code still does it."""

import builtins
import re
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from techlead.syntax.losses.alignment import Alignment
from techlead.syntax.losses.loss import Fate
from techlead.syntax.losses.placeholders import Filler
from techlead.syntax.losses.steps import Step
from techlead.syntax.losses.tokens import calls_in, terms_of

_BUILT_IN = frozenset(dir(builtins)) - {"print", "open", "input", "exit", "setattr", "delattr"}
_FILLS_A_CONTAINER = frozenset(
    name for kind in (list, set, dict) for name in dir(kind) if not name.startswith("_")
)
_CHOOSES = frozenset(
    ["if", "elif", "and", "or", "while", "except", "case", "suppress", "filter", "any", "all"]
) | {"min", "max", "get", "getattr", "setdefault", "defaultdict", "Counter", "next", "bool"}
_RELEASES = frozenset(["close", "acquire", "release", "cleanup", "shutdown", "finally"])
_OF_TEXT = frozenset(dir(str)) | frozenset(dir(bytes))
_WITHOUT_MUTATING = {
    "sort": {"sorted", "min", "max"},
    "reverse": {"reversed", "reverse", ":"},
    "remove": {"for", "filter"},
}
"""What makes a new list in place of each method that alters one."""
_JUMPS = ("return", "continue", "break")


@dataclass(frozen=True)
class Surroundings:
    """What the rest of the change says about one body."""

    fillers: list[Filler]
    bodies: Mapping[str, Set[str]]
    """The tokens of each definition and constant in the new files, by its own name."""
    moved: Set[str]
    """The keys of all statements that the change adds."""
    old_uses: Mapping[str, int]
    """How often each name occurs in the old file."""
    new_uses: Mapping[str, int]
    standard_names: Set[str]
    """What the new file imports from the standard library."""
    is_package: bool


@dataclass(frozen=True)
class Flow:
    """The variables and effects of one function, class or module, before and after a change."""

    alignment: Alignment
    parameters: frozenset[str] | None
    """None for a class or module, whose variables other code can see."""
    around: Surroundings

    @cached_property
    def removed(self) -> frozenset[Step]:
        return frozenset(self.alignment.removed)

    @cached_property
    def added(self) -> frozenset[Step]:
        return frozenset(step for step in self.alignment.added if step.role != "import")

    @cached_property
    def new_terms(self) -> frozenset[str]:
        return frozenset(term for step in self.alignment.new for term in step.terms)

    @cached_property
    def _locals(self) -> frozenset[str]:
        """The variables that the old body sets."""
        old = self.alignment.old
        shared = {name for s in old if s.role in ("global", "nonlocal") for name in s.terms}
        return frozenset(name for step in old for name in step.binds) - shared

    @cached_property
    def variables(self) -> frozenset[str]:
        return self._locals | (self.parameters or frozenset())

    @cached_property
    def _dead(self) -> frozenset[str]:
        return (self._locals - self.new_terms) | self.alignment.renamed

    @cached_property
    def gained(self) -> frozenset[str]:
        """The tokens and terms of the new code, and of the definitions that it now refers to."""
        tokens = {token for gain in self.alignment.gains.values() for token in gain}
        for _ in range(2):
            tokens |= {token for name in tokens for token in self.around.bodies.get(name, ())}
        return frozenset((*tokens, *terms_of(list(tokens))))

    @cached_property
    def old_calls(self) -> frozenset[str]:
        return frozenset(name for step in self.alignment.old for name in calls_in(step.tokens))

    @cached_property
    def _readers(self) -> dict[str, list[Step]]:
        readers: dict[str, list[Step]] = {}
        for step in self.alignment.old:
            for name in step.terms - step.binds:
                readers.setdefault(name, []).append(step)
        return readers

    @cached_property
    def _is_rewritten(self) -> bool:
        """Whether so much changed that a statement's place no longer says what became of it."""
        is_mostly_new = len(self.alignment.hunks) > len(self.alignment.old) / 2
        return is_mostly_new and len(self.alignment.gains) > 1

    def is_repeated(self, step: Step) -> bool:
        twins = (new for new in self.alignment.new if new.key == step.key)
        return any(twin.path <= step.path for twin in twins)

    def is_harmless(self, step: Step) -> bool:
        if step.role == "def" or step.statement.is_placeholder:
            return True
        if step.role in ("global", "nonlocal"):
            return all(step.terms.isdisjoint(new.binds) for new in self.alignment.new)
        if self._is_field(step):
            return True  # It is reported with the definitions.
        if step.role in _JUMPS and not self.needs(step):
            is_last = step is self.alignment.old[-1] and step.key in ("return", "return None")
            if is_last or step.parent in self.removed or step.parent in self.alignment.edited:
                return True
        if self._sets_dead_variables(step):
            readers = [reader for name in step.binds for reader in self._readers.get(name, ())]
            if not readers and set(calls_in(step.tokens)) <= _BUILT_IN:
                return True
            if readers and self.removed.issuperset(readers):
                return True  # It shares the fate of what read it.
        if "with" in self.gained and (step.callee or step.role) in _RELEASES:
            return True
        is_only_of_imports = all(child.is_import for child in step.statement.children)
        return self._is_merged(step) or (bool(step.statement.children) and is_only_of_imports)

    def _is_field(self, step: Step) -> bool:
        return self.parameters is None and step.role == "=" and bool(step.binds - self.new_terms)

    def _sets_dead_variables(self, step: Step) -> bool:
        return step.role == "=" and len(step.targets) <= len(step.binds & self._dead)

    def needs(self, step: Step) -> frozenset[str]:
        """The terms that new code must have, to do what the step did."""
        terms = step.terms - _BUILT_IN - self._dead - {"self", "0", "1", '"'}
        if not self._fills_a_local(step):
            return terms
        return terms - _FILLS_A_CONTAINER - (self._set_anew & {step.subject})

    def _fills_a_local(self, step: Step) -> bool:
        is_filling = step.role in ("=", "del") or step.callee in _FILLS_A_CONTAINER
        first = step.subject
        is_made_here = first in self._locals - (self.parameters or frozenset())
        return is_filling and is_made_here and (step.role == "call" or "[" in step.tokens[1:3])

    def _is_merged(self, step: Step) -> bool:
        """Whether the new code has what the step was made of."""
        needs, gained = self.needs(step), self.gained
        if step.role in ("if", "except"):
            is_a_test = all(
                child.code in ("return True", "return False") for child in step.statement.children
            )
            if not (gained & _CHOOSES or is_a_test):
                return False
        elif step.role == "assert":
            if not any(token.startswith("assert") or token == "raise" for token in gained):
                return False
        elif step.role in ("raise", "with", "yield", "finally", "break", "continue"):
            if step.role not in gained:
                return False
        elif step.role == "call" and step.subject in _BUILT_IN - gained:
            return False  # Its result was not used, so it was there for its effect.
        elif step.attribute and not self._is_set_again(step.attribute):
            return False
        elif step.role == "=" and not self._sets_dead_variables(step):
            needs -= step.binds
            if not needs and not (step.binds or step.terms) & gained:
                return False
        calls = needs.intersection(calls_in(step.tokens))
        if "for" in gained and needs - calls:
            gained |= {new.callee for new in self.alignment.gains}
        if calls and any(calls <= self.around.bodies.get(name, frozenset()) for name in gained):
            needs -= self.variables  # A helper has its own names for them.
        return bool(gained) and calls <= gained and len(needs & gained) >= 0.7 * len(needs)

    def _is_set_again(self, attribute: str) -> bool:
        bodies = (self.around.bodies.get(name, ()) for name in self.gained)
        is_set = any(
            (attribute, "=") in pairwise(step.tokens) or attribute == step.attribute
            for step in self.alignment.gains
        )
        return is_set or "setattr" in self.gained or any(attribute in body for body in bodies)

    def has_effect(self, step: Step) -> bool:
        is_update = step.role == "=" and step.binds and "=" not in step.tokens
        if self._fills_a_local(step) or (is_update and step.binds <= self._locals):
            return not self._is_reworked(step)
        if step.role == "call" and not self.gained.isdisjoint(
            _WITHOUT_MUTATING.get(step.callee, ())
        ):
            return step.subject not in self.variables
        if step.role == "call" and step.tokens[:2] == (step.callee, "("):
            return step.callee not in self._dead
        if step.role in ("call", "del"):
            return bool(step.callee or step.role == "del")
        if step.role == "=":
            is_unread = not any(name in self._readers for name in step.binds)
            if step.binds and len(step.binds) >= len(step.targets):
                return not step.binds <= self._locals or (is_unread and bool(step.callee))
            return True
        if step.role == "with":
            return not step.binds or not step.binds <= self._dead
        if step.role in ("return", "yield"):
            return not any(new.role in ("return", "yield") for new in self.alignment.new)
        return step.role in ("raise", "assert", "finally", "global", "nonlocal")

    def has_traces(self, step: Step) -> bool:
        if step.role == "assert":
            return any(new.role in ("assert", "raise") for new in self.added)
        if step.role == "return" and self.has_effect(step):
            return len(self.alignment.old) == 1 or any(new.role == "raise" for new in self.added)
        if step.subject in self._dead:
            return bool(self.gained)
        own = {step.callee if step.role == "call" else step.attribute} - {""}
        if own and self.has_effect(step):
            return own <= self.gained
        is_set_anew = bool(step.binds & self._set_anew)
        is_reworked = is_set_anew if "=" in step.tokens and step.binds else self._is_reworked(step)
        if not self.has_effect(step) and (step.terms & self._dead or is_reworked):
            return bool(self.gained)
        telling = self.needs(step) - self.variables
        return not (telling or step.terms - {"self"}).isdisjoint(self.gained)

    def _is_reworked(self, step: Step) -> bool:
        """Whether the variable that it updates is gone, or is dealt with by changed code."""
        name, in_place = (
            step.subject,
            self.alignment.in_place_of(step) if step in self.removed else (),
        )
        is_updated_here = any(new.subject == name and new in self.added for new in in_place)
        return name in self._dead or name in self._reworked or is_updated_here

    @cached_property
    def _reworked(self) -> frozenset[str]:
        """The names that changed statements set or read. Merely adding to one is neither."""
        gains = self.alignment.gains
        return frozenset(name for new in gains for name in new.terms - {new.subject} | new.binds)

    @cached_property
    def _set_anew(self) -> frozenset[str]:
        return frozenset(name for new in self.alignment.gains for name in new.binds)

    def fate(self, step: Step) -> Fate:
        alignment = self.alignment
        if step.key in self.around.moved and len(step.terms) > 1:
            return "moved"
        if self._sets_dead_variables(step):
            readers = (reader for name in step.binds for reader in self._readers.get(name, ()))
            edits = (alignment.edited.get(reader) for reader in readers)
            if any(edit and terms_of(list(alignment.gains[edit])) for edit in edits):
                return "replaced"
        if step.role == "except":
            return "replaced" if self.gained & _CHOOSES else "deleted"
        if step.parent and step.parent.role == "except" and step.parent in self.removed:
            return self.fate(step.parent)
        is_rewritten = self._is_rewritten and not self.has_effect(step)
        if is_rewritten or not self.added.isdisjoint(alignment.in_place_of(step)):
            return "replaced"
        works_on_dead = bool(step.terms & self._dead) and not self.has_effect(step)
        return "replaced" if works_on_dead and self.gained else "deleted"

    def new_calls(self, step: Step, terms: frozenset[str]) -> frozenset[str]:
        """Functions that are newly called in its place, and so may do its work."""
        found = set()
        for new in self.alignment.in_place_of(step):
            is_in_the_same_branch = step.parent and new in self.added and new.path == step.path
            if is_in_the_same_branch and new.role in ("return", "raise"):
                found.add(new.role)
            if "super" in new.terms and terms_of(list(self.alignment.gains.get(new, ()))):
                found.add(new.callee)
            for name in set(calls_in(new.tokens)) - self.old_calls - _BUILT_IN - _FILLS_A_CONTAINER:
                if name in self.around.bodies:
                    may_do_it = not self.needs(step).isdisjoint(self.gained - new.terms)
                else:
                    is_standard = not new.terms.isdisjoint(self.around.standard_names)
                    is_method = bool(re.search(rf"\b(?:self|cls|super) \. {name}\b", new.key))
                    is_given_the_same = bool(terms & new.terms - {"self"})
                    is_standard |= name in _OF_TEXT
                    may_do_it = not is_standard and (is_method or is_given_the_same)
                if (may_do_it and new.role != "if") or (
                    name not in _OF_TEXT and not self.has_effect(step)
                ):
                    found.add(name)
        return frozenset(found)
