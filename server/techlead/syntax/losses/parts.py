"""What a statement that stays lost: a call around a value, a link of a chain, an operand."""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from techlead.core.intent import CodeKind
from techlead.syntax.losses.alignment import likeness
from techlead.syntax.losses.fragments import (
    Form,
    Fragment,
    Slot,
    Tree,
    name_of,
    operands_of,
    tree_of,
)
from techlead.syntax.losses.gains import Gains
from techlead.syntax.losses.loss import Loss
from techlead.syntax.losses.statements import Body, quoted
from techlead.syntax.losses.steps import Step
from techlead.syntax.losses.tokens import is_name, terms_of
from techlead.syntax.losses.words import parts_of

_WORD = re.compile(r"\w+")
_ALIKE = 0.6
_MOST_COMPARED = 50
_KINDS: dict[Form, CodeKind] = {"condition": "condition", "exception": "handler"}
_WORDS: dict[Form, tuple[str, ...]] = {
    "slice": ("slice", "limit", "truncate", "cap"),
    "cause": ("cause", "chain", "traceback"),
}
"""What people call the parts that have no name of their own."""
_OFTEN_REDUNDANT = frozenset(["list", "tuple", "dict", "str", "bool", "iter", "cast", "keys"])
_TEXT_METHODS = (
    {"lower", "upper", "casefold", "title", "capitalize", "swapcase"},
    {"strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "replace", "translate"},
    {"ljust", "rjust", "center", "zfill"},
)
"""One may do the job of another in its set, and of none in the other sets."""


def part_losses(body: Body) -> Iterator[Loss]:
    gains = Gains(body.flow)
    for old, new in body.flow.alignment.edited.items():
        if old.role in ("import", "def"):
            continue
        try:
            was, now = tree_of(old), tree_of(new)
            found = list(_Edit(body, gains, old, new, was, now).losses()) if was and now else []
        except RecursionError:
            continue  # Python cannot compile it either.
        yield from found


def _terms(node: ast.AST) -> frozenset[str]:
    words = _WORD.findall(ast.unparse(node))
    return frozenset(word for word in words if is_name(word) or word[0].isdigit())


@dataclass(frozen=True)
class _Edit:
    body: Body
    gains: Gains
    old: Step
    new: Step
    was: Tree
    now: Tree
    _keys: dict[ast.AST, str] = field(default_factory=dict)
    _arrivals: dict[Slot, list[ast.AST]] = field(default_factory=dict)

    def losses(self) -> Iterator[Loss]:
        reported: set[ast.AST] = set()
        for fragment in self.was.fragments:
            if fragment.node in reported:
                continue
            if loss := self._call(fragment) if fragment.form == "call" else self._other(fragment):
                is_around = fragment.form in ("call", "slice")
                reported.update([fragment.node] if is_around else ast.walk(fragment.node))
                yield loss

    @cached_property
    def _counts(self) -> tuple[Counter[str], Counter[str]]:
        return Counter(terms_of(self.old.tokens)), Counter(terms_of(self.new.tokens))

    @cached_property
    def _fresh_calls(self) -> list[Fragment]:
        before, after = self._counts
        calls = (found for found in self.now.fragments if found.form == "call")
        return [call for call in calls if after[name_of(call.node)] > before[name_of(call.node)]]

    def _key(self, node: ast.AST) -> str:
        if node not in self._keys:
            text, renamed = ast.unparse(node), self.gains.renamed
            self._keys[node] = _WORD.sub(lambda word: "_" if word[0] in renamed else word[0], text)
        return self._keys[node]

    def _new_in(self, slot: Slot) -> list[ast.AST]:
        """The expressions that stand there now, and did not before."""
        if slot not in self._arrivals:
            known = {self._key(old) for old in self.was.by_slot[slot]}
            fresh = (new for new in self.now.by_slot.get(slot, ()) if self._key(new) not in known)
            self._arrivals[slot] = list(islice(fresh, _MOST_COMPARED))
        return self._arrivals[slot]

    def _is_kept_as(self, old: ast.AST, new: ast.AST) -> bool:
        if type(old) is not type(new):
            return False
        if self._key(old) == self._key(new):
            return True
        is_same_call = isinstance(old, ast.Call) and name_of(old) == name_of(new)
        if isinstance(old, ast.Name | ast.Attribute | ast.Call):
            return is_same_call
        return (
            likeness(_terms(old) - self.gains.renamed, _terms(new) - self.gains.renamed) >= _ALIKE
        )

    def _gave_way_to(self, node: ast.AST, rest: tuple[ast.expr, ...]) -> ast.expr | None:
        """The one of `rest` that now stands, or whose own operand stands, where the node did."""
        for slot in self.was.slots_of(node):
            for new in self._new_in(slot):
                for operand in rest:
                    if any(self._is_kept_as(old, new) for old in _cores(operand)):
                        return operand
        return None

    def _call(self, call: Fragment) -> Loss | None:
        name, (before, after) = name_of(call.node), self._counts
        if after[name] >= before[name] or name in self.gains.terms or name in self.gains.renamed:
            return None
        if (kept := self._gave_way_to(call.node, call.rest)) is not None:
            loss = self._loss(call, kept)
            return replace(loss, has_effect=name not in _OFTEN_REDUNDANT)
        for fresh in self._fresh_calls[:_MOST_COMPARED]:
            if call.rest and fresh.rest and self._key(call.rest[0]) == self._key(fresh.rest[0]):
                return self._swapped(call, name_of(fresh.node))
        return None

    def _swapped(self, call: Fragment, successor: str) -> Loss | None:
        name, kept = name_of(call.node), call.rest[0]
        families = [names for names in _TEXT_METHODS if {name, successor} & names]
        if len(families) > 1:
            return self._loss(call, kept)
        if families or parts_of(name) & parts_of(successor):
            return None
        is_in_a_chain = self.was.places[kept][1][0] == "Attribute" and (
            isinstance(kept, ast.Call) or self.was.places[call.node][1][0] == "Attribute"
        )
        if not is_in_a_chain:
            return None
        return replace(self._loss(call, kept), fate="replaced", successors=frozenset([successor]))

    def _other(self, fragment: Fragment) -> Loss | None:
        form = fragment.form
        if self._forms[1][form] >= self._forms[0][form]:
            return None
        if form == "slice":
            kept = self._gave_way_to(fragment.node, fragment.rest)
            bounds = _terms(fragment.node) - self.gains.renamed
            has_moved = self.gains.slices and bounds <= self.gains.terms
            return None if kept is None or has_moved else self._loss(fragment, kept)
        if form == "cause":
            return self._loss(fragment) if self.new.role == "raise" else None
        if form == "exception" and _is_still_caught(name_of(fragment.node), self.new):
            return None
        before, after = self._counts
        terms = _terms(fragment.node) - self.gains.renamed - {"self"}
        if not any(after[term] < before[term] for term in terms - self.gains.terms):
            return None
        if self._key(fragment.node) in self._new_keys:
            return None
        # What is left of an operation has its slot, or is an operand still.
        group = self.was.places[fragment.node][0]
        is_left = form in ("context", "exception") or isinstance(group, ast.comprehension)
        is_left |= self._forms[1][form] > 0
        if is_left and any(self._key(other) in self._new_keys for other in fragment.rest):
            fresh = (found for found in self.now.fragments if found.form == form)
            is_replaced = any(self._key(found.node) not in self._old_keys for found in fresh)
            return None if is_replaced and form != "context" else self._loss(fragment)
        is_left = self._gave_way_to(group, fragment.rest) is not None
        return self._loss(fragment) if is_left else None

    @cached_property
    def _forms(self) -> tuple[Counter[Form], Counter[Form]]:
        was, now = (Counter(found.form for found in t.fragments) for t in (self.was, self.now))
        return was, now

    @cached_property
    def _old_keys(self) -> set[str]:
        return {self._key(found.node) for found in self.was.fragments}

    @cached_property
    def _new_keys(self) -> set[str]:
        return {self._key(node) for node in self.now.places if isinstance(node, ast.expr)}

    def _loss(self, fragment: Fragment, kept: ast.expr | None = None) -> Loss:
        node, form = fragment.node, fragment.form
        terms = _terms(node) - (_terms(kept) if kept else frozenset())
        text = ast.unparse(node)
        if kept and isinstance(self.was.places[kept][0], ast.Attribute | ast.Subscript):
            text = text.partition(ast.unparse(kept))[2].lstrip(")") or text
        is_assertion = form == "condition" and self.old.role == "assert"
        return Loss(
            "assertion" if is_assertion else _KINDS.get(form, "statement"),
            quoted(f"from {text}" if form == "cause" else text),
            self.body.owner or "".join(self.old.binds),
            self.new.statement.head.start,
            name=name_of(node),
            terms=terms.union(_WORDS.get(form, ())),
            variables=terms & (self.body.flow.variables | {"self"}),
            has_traces=isinstance(kept, ast.Name) and self.gains.works_out(kept.id, but=self.new),
            extent="part",
        )


def _is_still_caught(name: str, handler: Step) -> bool:
    """Whether the handler names a built-in base or alias of the built-in exception."""
    lost, *kept = (getattr(builtins, term, None) for term in (name, *handler.terms))
    bases = tuple(base for base in kept if isinstance(base, type))
    return Exception in bases if not isinstance(lost, type) else issubclass(lost, bases)


def _cores(node: ast.expr) -> Iterator[ast.expr]:
    """The expression, and what is left as the calls and slices around it are taken off."""
    yield node
    for operand in operands_of(node):
        yield from _cores(operand)
