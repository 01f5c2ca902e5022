"""What the body of one function, class or module lost."""

import builtins
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property

from techlead.core.document import Span
from techlead.core.intent import CodeKind
from techlead.syntax.imports import parse_import
from techlead.syntax.losses.alignment import Alignment
from techlead.syntax.losses.entries import lost_parts
from techlead.syntax.losses.loss import Fate, Loss
from techlead.syntax.losses.placeholders import Filler, placeholder_in
from techlead.syntax.losses.steps import Step
from techlead.syntax.losses.tokens import calls_in, is_name, shown, terms_of

_BUILT_IN = frozenset(dir(builtins)) - {"print", "open", "input", "exit", "setattr", "delattr"}
_FILLS_A_CONTAINER = frozenset(
    name for kind in (list, set, dict) for name in dir(kind) if not name.startswith("_")
)
_CHOOSES = frozenset(
    ["if", "elif", "and", "or", "while", "except", "case", "suppress", "filter", "any", "all"]
) | {"min", "max", "get", "getattr", "setdefault", "defaultdict", "Counter", "next", "bool"}
_RELEASES = frozenset(["close", "acquire", "release", "cleanup", "shutdown", "finally"])
_JUMPS = ("return", "continue", "break")
_LONGEST_QUOTE = 60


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
    is_package: bool


@dataclass(frozen=True)
class Body:
    owner: str
    alignment: Alignment
    span: Span
    """Its lines in the new text, with the comments that end it."""
    parameters: frozenset[str] | None
    """None for a class or module, whose variables other code can see."""
    around: Surroundings

    def losses(self) -> Iterator[Loss]:
        for step in self.alignment.removed:
            if step.role == "import":
                yield from self._import(step)
            elif not self._is_harmless(step):
                yield self._statement(step)
        for old, new in self.alignment.edited.items():
            yield from self._edits(old, new)

    @cached_property
    def _removed(self) -> frozenset[Step]:
        return frozenset(self.alignment.removed)

    @cached_property
    def _new_terms(self) -> frozenset[str]:
        return frozenset(term for step in self.alignment.new for term in step.terms)

    @cached_property
    def _locals(self) -> frozenset[str]:
        """The variables that the old body sets."""
        old = self.alignment.old
        shared = {name for s in old if s.role in ("global", "nonlocal") for name in s.terms}
        return frozenset(name for step in old for name in step.binds) - shared

    @cached_property
    def _dead(self) -> frozenset[str]:
        return (self._locals - self._new_terms) | self.alignment.renamed

    @cached_property
    def _gained(self) -> frozenset[str]:
        """The tokens and terms of the new code, and of the definitions that it now refers to."""
        tokens = {token for gain in self.alignment.gains.values() for token in gain}
        for _ in range(2):
            tokens |= {token for name in tokens for token in self.around.bodies.get(name, ())}
        return frozenset((*tokens, *terms_of(list(tokens))))

    @cached_property
    def _old_calls(self) -> frozenset[str]:
        return frozenset(name for step in self.alignment.old for name in calls_in(step.tokens))

    def _is_repeated(self, step: Step) -> bool:
        path = {head.key for head in step.ancestors}
        twins = (new for new in self.alignment.new if new.key == step.key)
        return any(path.issuperset(head.key for head in twin.ancestors) for twin in twins)

    @cached_property
    def _readers(self) -> dict[str, list[Step]]:
        readers: dict[str, list[Step]] = {}
        for step in self.alignment.old:
            for name in step.terms - step.binds:
                readers.setdefault(name, []).append(step)
        return readers

    def _is_field(self, step: Step) -> bool:
        return self.parameters is None and step.role == "=" and bool(step.binds - self._new_terms)

    def _is_harmless(self, step: Step) -> bool:
        if step.role in ("def", "global", "nonlocal") or step.statement.is_placeholder:
            return True
        if self._is_field(step):
            return True  # It is reported with the definitions.
        if step.role in _JUMPS and not self._needs(step):
            is_last = step is self.alignment.old[-1] and step.key in ("return", "return None")
            if is_last or step.parent in self._removed or step.parent in self.alignment.edited:
                return True
        if self._sets_dead_variables(step):
            readers = [reader for name in step.binds for reader in self._readers.get(name, ())]
            if not readers and set(calls_in(step.tokens)) <= _BUILT_IN:
                return True
            if readers and self._removed.issuperset(readers):
                return True  # It shares the fate of what read it.
        if "with" in self._gained and (step.callee or step.role) in _RELEASES:
            return True
        is_only_of_imports = all(child.is_import for child in step.statement.children)
        return self._is_merged(step) or (bool(step.statement.children) and is_only_of_imports)

    def _sets_dead_variables(self, step: Step) -> bool:
        return step.role == "=" and len(step.targets) <= len(step.binds & self._dead)

    def _needs(self, step: Step) -> frozenset[str]:
        """The terms that new code must have, to do what the step did."""
        terms = step.terms - _BUILT_IN - self._dead - {"self", "0", "1", '"'}
        return terms - _FILLS_A_CONTAINER if self._fills_a_local(step) else terms

    def _fills_a_local(self, step: Step) -> bool:
        is_filling = step.role in ("=", "del") or step.callee in _FILLS_A_CONTAINER
        first = step.tokens[step.role == "del"]
        is_made_here = first in self._locals - (self.parameters or frozenset())
        return is_filling and is_made_here and (step.role == "call" or "[" in step.tokens[1:3])

    def _is_merged(self, step: Step) -> bool:
        """Whether the new code has what the step was made of."""
        needs, gained = self._needs(step), self._gained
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
        elif step.role == "=" and not self._sets_dead_variables(step):
            needs -= step.binds
            if not needs and not (step.binds or step.terms) & gained:
                return False
        calls = needs.intersection(calls_in(step.tokens))
        return bool(gained) and calls <= gained and len(needs & gained) >= 0.7 * len(needs)

    def _has_effect(self, step: Step) -> bool:
        if step.role in ("call", "del"):
            return not self._fills_a_local(step) and bool(step.callee or step.role == "del")
        if step.role == "=":
            is_unread = not any(name in self._readers for name in step.binds)
            if step.binds and len(step.binds) >= len(step.targets):
                return not step.binds <= self._locals or (is_unread and bool(step.callee))
            return not self._fills_a_local(step)
        if step.role == "with":
            return not step.binds or not step.binds <= self._dead
        if step.role in ("return", "yield"):
            return not any(new.role in ("return", "yield") for new in self.alignment.new)
        return step.role in ("raise", "assert", "finally")

    def _fate(self, step: Step) -> Fate:
        alignment = self.alignment
        if step.key in self.around.moved and len(step.terms) > 1:
            return "moved"
        if self._sets_dead_variables(step):
            readers = (reader for name in step.binds for reader in self._readers.get(name, ()))
            edits = (alignment.edited.get(reader) for reader in readers)
            if any(edit and terms_of(list(alignment.gains[edit])) for edit in edits):
                return "replaced"
        if step.role == "except":
            return "replaced" if self._gained & _CHOOSES else "deleted"
        if step.parent and step.parent.role == "except" and step.parent in self._removed:
            return self._fate(step.parent)
        if self._has_new_code_in_place(step):
            return "replaced"
        works_on_dead = bool(step.terms & self._dead) and not self._has_effect(step)
        return "replaced" if works_on_dead and self._gained else "deleted"

    @cached_property
    def _added(self) -> frozenset[Step]:
        return frozenset(step for step in self.alignment.added if step.role != "import")

    def _has_new_code_in_place(self, step: Step) -> bool:
        is_rewritten = len(self._added) > 1 and len(self._removed) > len(self.alignment.old) / 3
        return is_rewritten or not self._added.isdisjoint(self.alignment.in_place_of(step))

    def _removed_around(self, step: Step) -> list[Step]:
        """The removed heads that it is under, innermost first."""
        heads = []
        while (outer := step.parent) is not None and outer in self._removed:
            heads.append(step := outer)
        return heads

    def _place(self, step: Step) -> Span:
        """The new lines between the unchanged statements around it."""
        place, new = self.alignment.hunks[step].new, self.alignment.new
        before = new[place.start - 1].statement if place.start else None
        start = (before.span if before.name else before.head).stop if before else self.span.start
        stop = new[place.stop].statement.span.start if place.stop < len(new) else self.span.stop
        return Span(start, max(start, stop))

    def _new_calls(self, step: Step) -> frozenset[str]:
        """Functions that are newly called in its place, and so may do its work."""
        return frozenset(
            name
            for new in self.alignment.in_place_of(step)
            for name in calls_in(new.tokens)
            if name not in self._old_calls | _BUILT_IN | _FILLS_A_CONTAINER
            and (self.around.old_uses.get(name) or name not in self.around.bodies)
        )

    def _statement(self, step: Step) -> Loss:
        heads = self._removed_around(step)
        outermost = (step, *heads)[-1]
        while (clause := outermost.previous_clause) is not None and clause in self._removed:
            outermost = clause
            heads.append(clause)
        place, fate = self._place(step), self._fate(step)
        terms = frozenset(term for part in (step, *heads) for term in part.terms)
        is_empty = self._added.isdisjoint(self.alignment.in_place_of(step)) and fate == "deleted"
        return Loss(
            _kind(step, outermost),
            _quoted(step.statement.source),
            self.owner,
            min(place.start, max(self.span.stop - 1, 0)),
            fate,
            step.callee if step.role == "call" else "",
            terms,
            terms & (self._locals | (self.parameters or frozenset())) - {step.tokens[0]} | {"self"},
            self._new_calls(step),
            outermost.statement.head.start,
            self._has_effect(step),
            is_alternative=outermost.role == "except" or outermost in self._heads_of_survivors,
            is_repeated=self._is_repeated(step),
            placeholder=placeholder_in(self.around.fillers, place, is_empty=is_empty),
        )

    @cached_property
    def _heads_of_survivors(self) -> frozenset[Step]:
        survivors = (step for step in self.alignment.old if step not in self._removed)
        return frozenset(head for step in survivors for head in step.ancestors if head.role == "if")

    def _import(self, step: Step) -> Iterator[Loss]:
        """An import that nothing in the file used is there for what importing does."""
        is_marked = any("noqa" in line.comment for line in step.statement.head_lines)
        for imported in parse_import(step.statement.source):
            name, package = imported.binds, imported.module.partition(".")[0]
            last = imported.dotted_name.rpartition(".")[2]
            is_plain = package in sys.stdlib_module_names and imported.name != "annotations"
            own_uses = step.tokens.count(imported.alias or last)
            is_unused = self.around.old_uses.get(imported.alias or last, 0) <= own_uses
            is_gone = name == "*" or not self.around.new_uses.get(imported.alias or last)
            if is_unused and is_gone and (is_marked or not is_plain):
                is_dotted = not imported.name and "." in imported.module
                yield Loss(
                    "import",
                    str(imported),
                    self.owner,
                    self._place(step).start,
                    name=last,
                    terms=step.terms,
                    has_effect=is_marked or is_dotted or self.around.is_package,
                )

    def _edits(self, old: Step, new: Step) -> Iterator[Loss]:
        if old.role == "import":
            yield from self._import(old)
            return
        line, fillers = new.statement.head.start, self.around.fillers
        edit = Loss("statement", _quoted(old.statement.source), self.owner, line, "edited")
        variables = self._locals | (self.parameters or frozenset()) | {"self"}
        for part in lost_parts(old, new, self._gained):
            terms = frozenset(terms_of(part.tokens))
            if terms and terms <= self.alignment.renamed:
                continue
            yield Loss(
                part.kind,
                _quoted(shown(part.tokens)),
                self.owner or "".join(old.binds),
                line,
                part.fate,
                part.name,
                terms,
                terms & variables,
                has_effect=part.kind != "condition",
                placeholder=placeholder_in(fillers, new.statement.head, is_empty=False),
            )
        waits = Counter(old.tokens) - Counter(new.tokens)
        for word in ("await", "async"):
            if waits[word] and word not in self._gained and self._old_calls & new.terms:
                yield Loss("async", f"{word}` in `{edit.text}", self.owner, line, name=word)
        if self._does_something_else(old, new):
            yield replace(edit, name=old.callee, terms=old.terms, variables=old.terms & variables)
        is_constant = not any(is_name(token) for token in new.tokens)
        if old.role == "return" and is_constant and any(map(is_name, old.tokens)):
            filler = placeholder_in(fillers, self._place(old), is_empty=not self._added)
            if filler:
                yield replace(edit, terms=new.terms | set(new.tokens), placeholder=filler)

    def _does_something_else(self, old: Step, new: Step) -> bool:
        """Whether a call or an assertion gave way to another, and was not just adjusted."""
        if old.role not in ("call", "assert") and not (old.role == "=" and not old.binds):
            return False
        lost = self._needs(old) - new.terms - self._gained
        if old.role == "=":
            return not set(old.targets) & set(new.targets) and bool(lost)
        words = {term for token in old.tokens if token[0] == '"' for term in terms_of([token])}
        is_other_assertion = old.role == "assert" and bool(lost)
        return old.callee in lost or (bool(words) and words <= lost) or is_other_assertion


def _kind(step: Step, outermost: Step) -> CodeKind:
    if step.role == "assert":
        return "assertion"
    if outermost.role in ("except", "finally"):
        return "handler"
    return "guard" if outermost.role == "if" or step.role == "raise" else "statement"


def _quoted(code: str) -> str:
    line = " ".join(code.split())
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:_LONGEST_QUOTE]}…"
