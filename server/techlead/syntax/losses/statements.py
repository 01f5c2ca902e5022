"""What the body of one function, class or module lost."""

import builtins
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, takewhile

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
_OF_A_SHIM = re.compile(
    r"version|\b_?(?:is_)?py(?:thon)?_?[23]|deprecat|hasattr|ImportError|NameError|AttributeError",
    re.IGNORECASE,
)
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
    standard_names: Set[str]
    """What the new file imports from the standard library."""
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
        twins = (new for new in self.alignment.new if new.key == step.key)
        return any(twin.path <= step.path for twin in twins)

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
        elif _attribute(step) and not self._is_set_again(_attribute(step)):
            return False
        elif step.role == "=" and not self._sets_dead_variables(step):
            needs -= step.binds
            if not needs and not (step.binds or step.terms) & gained:
                return False
        calls = needs.intersection(calls_in(step.tokens))
        return bool(gained) and calls <= gained and len(needs & gained) >= 0.7 * len(needs)

    def _is_set_again(self, attribute: str) -> bool:
        bodies = (self.around.bodies.get(name, ()) for name in self._gained)
        is_set = any(
            (attribute, "=") in pairwise(step.tokens) or attribute == _attribute(step)
            for step in self.alignment.gains
        )
        return is_set or "setattr" in self._gained or any(attribute in body for body in bodies)

    def _has_effect(self, step: Step) -> bool:
        is_update = step.role == "=" and step.binds and "=" not in step.tokens
        if self._fills_a_local(step) or (is_update and step.binds <= self._locals):
            return not self._is_reworked(step)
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
        return step.role in ("raise", "assert", "finally")

    def _has_traces(self, step: Step) -> bool:
        if step.role == "assert":
            return any(new.role in ("assert", "raise") for new in self._added)
        if step.tokens[0] in self._dead:
            return bool(self._gained)
        own = {step.callee if step.role == "call" else _attribute(step)} - {""}
        if own and self._has_effect(step):
            return own <= self._gained
        if not self._has_effect(step) and (step.terms & self._dead or self._is_reworked(step)):
            return bool(self._gained)
        telling = self._needs(step) - self._locals - (self.parameters or frozenset())
        return not (telling or step.terms - {"self"}).isdisjoint(self._gained)

    def _is_reworked(self, step: Step) -> bool:
        """Whether the variable that it updates is gone, or is dealt with by changed code."""
        name, gains = step.tokens[step.role == "del"], self.alignment.gains
        return name in self._dead or any(
            name in new.binds or new.tokens[0] != name or self._is_new_in_place(new, step)
            for new in gains
            if name in new.terms
        )

    def _is_new_in_place(self, new: Step, step: Step) -> bool:
        return new in self._added and new in self.alignment.in_place_of(step)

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
        is_rewritten = self._is_rewritten and not self._has_effect(step)
        if is_rewritten or not self._added.isdisjoint(alignment.in_place_of(step)):
            return "replaced"
        works_on_dead = bool(step.terms & self._dead) and not self._has_effect(step)
        return "replaced" if works_on_dead and self._gained else "deleted"

    @cached_property
    def _added(self) -> frozenset[Step]:
        return frozenset(step for step in self.alignment.added if step.role != "import")

    @cached_property
    def _is_rewritten(self) -> bool:
        """Whether so much changed that a statement's place no longer says what became of it."""
        is_mostly_new = len(self.alignment.hunks) > len(self.alignment.old) / 2
        return is_mostly_new and len(self.alignment.gains) > 1 and bool(self._added)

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

    def _new_calls(self, step: Step, terms: frozenset[str]) -> frozenset[str]:
        """Functions that are newly called in its place, and so may do its work."""
        found = set()
        for new in self.alignment.in_place_of(step):
            for name in (
                set(calls_in(new.tokens)) - self._old_calls - _BUILT_IN - _FILLS_A_CONTAINER
            ):
                if name in self.around.bodies:
                    may_do_it = not self._needs(step).isdisjoint(self._gained - new.terms)
                else:
                    is_standard = not new.terms.isdisjoint(self.around.standard_names)
                    is_method = bool(re.search(rf"\b(?:self|cls|super) \. {name}\b", new.key))
                    is_given_the_same = bool(terms & new.terms - {"self"})
                    may_do_it = not is_standard and (is_method or is_given_the_same)
                if (may_do_it and new.role != "if") or not self._has_effect(step):
                    found.add(name)
        return frozenset(found)

    def _statement(self, step: Step) -> Loss:
        heads = self._removed_around(step)
        outermost = (step, *heads)[-1]
        while (clause := outermost.previous_clause) is not None and clause in self._removed:
            outermost = clause
            heads.append(clause)
        place, fate, has_effect = self._place(step), self._fate(step), self._has_effect(step)
        terms = frozenset(term for part in (step, *heads) for term in part.terms)
        is_empty = self._added.isdisjoint(self.alignment.in_place_of(step)) and fate == "deleted"
        return Loss(
            _kind(step, outermost),
            _quoted(step.statement.source),
            self.owner,
            min(place.start, max(self.span.stop - 1, 0)),
            fate,
            step.callee if step.role == "call" else _attribute(step),
            terms,
            terms & (self._locals | (self.parameters or frozenset())) - {step.tokens[0]} | {"self"},
            self._new_calls(step, terms),
            outermost.statement.head.start,
            has_effect,
            is_alternative=outermost.role == "except" or outermost in self._heads_of_survivors,
            is_head=bool(step.statement.children) and step not in self._heads_of_kept,
            is_shim=any(_OF_A_SHIM.search(part.key) for part in (step, *heads)),
            has_traces=self._has_traces(step)
            or (not has_effect and any(map(self._has_traces, heads))),
            is_repeated=self._is_repeated(step),
            placeholder=placeholder_in(self.around.fillers, place, is_empty=is_empty),
        )

    @cached_property
    def _heads_of_survivors(self) -> frozenset[Step]:
        survivors = (step for step in self.alignment.old if step not in self._removed)
        return frozenset(head for step in survivors for head in step.ancestors if head.role == "if")

    @cached_property
    def _heads_of_kept(self) -> frozenset[Step]:
        kept = (step for step in self.alignment.old if step not in self.alignment.hunks)
        return frozenset(step.parent for step in kept if step.parent)

    def _import(self, step: Step) -> Iterator[Loss]:
        """An import that nothing in the file used is there for what importing does."""
        is_marked = any("noqa" in line.comment for line in step.statement.head_lines)
        for imported in parse_import(step.statement.source):
            name = imported.binds
            last = imported.dotted_name.rpartition(".")[2]
            is_plain = imported.is_standard and imported.name != "annotations"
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
                has_traces=part.kind == "condition" and bool(new.terms & self._gained),
                is_shim=bool(_OF_A_SHIM.search(" ".join(part.tokens))),
                placeholder=placeholder_in(fillers, new.statement.head, is_empty=False),
            )
        waits = Counter(old.tokens) - Counter(new.tokens)
        for word in ("await", "async"):
            if waits[word] and word not in self._gained and self._old_calls & new.terms:
                yield Loss("async", f"{word}` in `{edit.text}", self.owner, line, name=word)
        if self._does_something_else(old, new):
            yield replace(
                edit,
                kind="assertion" if old.role == "assert" else "statement",
                name=old.callee,
                terms=old.terms,
                variables=old.terms & variables,
                successors=new.terms - old.terms,
                has_traces=old.role == "call" and _called(old) == _called(new),
            )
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
        return (
            not lost.isdisjoint([old.callee, *_called(old)])
            or (bool(words) and words <= lost)
            or is_other_assertion
        )


def _kind(step: Step, outermost: Step) -> CodeKind:
    if step.role == "assert":
        return "assertion"
    if outermost.role in ("except", "finally"):
        return "handler"
    return "guard" if outermost.role == "if" or step.role == "raise" else "statement"


def _called(step: Step) -> list[str]:
    """The tokens before its first parenthesis."""
    return list(takewhile(lambda token: token != "(", step.tokens))


def _attribute(step: Step) -> str:
    """The attribute that it sets."""
    return next((target[-1] for target in step.targets if target[-2:-1] == (".",)), "")


def _quoted(code: str) -> str:
    line = " ".join(code.split())
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:_LONGEST_QUOTE]}…"
