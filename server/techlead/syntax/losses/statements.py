"""What the body of one function, class or module lost."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from techlead.core.document import Span
from techlead.core.intent import CodeKind
from techlead.syntax.imports import parse_import
from techlead.syntax.losses.entries import lost_parts
from techlead.syntax.losses.flow import Flow
from techlead.syntax.losses.loss import Loss
from techlead.syntax.losses.placeholders import placeholder_in
from techlead.syntax.losses.steps import Step
from techlead.syntax.losses.superseded import is_superseded
from techlead.syntax.losses.tokens import calls_in, is_name, shown, terms_of
from techlead.syntax.losses.words import words_of
from techlead.syntax.outline import walk

_TESTS_A_VERSION = re.compile(
    r"(?:\b|_)version(?:_info|_tuple)?\b.*[<>]|\b_?(?:is_)?py(?:thon)?_?[23]", re.IGNORECASE
)
_LONGEST_QUOTE = 60


@dataclass(frozen=True)
class Body:
    owner: str
    span: Span
    """Its lines in the new text, with the comments that end it."""
    flow: Flow

    def losses(self) -> Iterator[Loss]:
        for step in self.flow.alignment.removed:
            if step.role == "import":
                yield from self._import(step)
            elif not self.flow.is_harmless(step):
                yield self._statement(step)
        for old, new in self.flow.alignment.edited.items():
            yield from self._edits(old, new)

    def _removed_around(self, step: Step) -> list[Step]:
        """The removed heads that it is under, innermost first."""
        heads = []
        while (outer := step.parent) is not None and outer in self.flow.removed:
            heads.append(step := outer)
        return heads

    def _place(self, step: Step) -> Span:
        """The new lines between the unchanged statements around it."""
        place, new = self.flow.alignment.hunks[step].new, self.flow.alignment.new
        before = new[place.start - 1].statement if place.start else None
        start = (before.span if before.name else before.head).stop if before else self.span.start
        stop = new[place.stop].statement.span.start if place.stop < len(new) else self.span.stop
        return Span(start, max(start, stop))

    def _statement(self, step: Step) -> Loss:
        heads = self._removed_around(step)
        outermost = (step, *heads)[-1]
        while (clause := outermost.previous_clause) is not None and clause in self.flow.removed:
            outermost = clause
            heads.append(clause)
        place, fate, has_effect = (
            self._place(step),
            self.flow.fate(step),
            self.flow.has_effect(step),
        )
        terms = frozenset(term for part in (step, *heads) for term in part.description)
        in_place = self.flow.alignment.in_place_of(step)
        has_a_successor = is_superseded(step, self.flow)
        is_empty = fate == "deleted" and self.flow.added.isdisjoint(in_place)
        is_empty &= not (has_a_successor and step.role == "break")
        variables = terms & self.flow.variables | {"self"}
        if step.role == "raise":
            variables |= _message(step)
        return Loss(
            _kind(step, outermost),
            quoted(step.statement.source),
            self.owner,
            min(place.start, max(self.span.stop - 1, 0)),
            fate,
            step.callee if step.role == "call" else step.attribute,
            terms,
            variables,
            step.subject,
            self.flow.new_calls(step, terms),
            outermost.statement.head.start,
            has_effect,
            is_alternative=outermost.role == "except" or outermost in self._heads_of_survivors,
            is_head=bool(step.statement.children) and step not in self._heads_of_kept,
            is_shim=any(map(self._is_shim, (step, *heads))) or self._only_led_to_a_shim(step),
            is_superseded=has_a_successor,
            has_traces=self.flow.has_traces(step)
            or (not has_effect and any(map(self.flow.has_traces, heads))),
            is_repeated=self.flow.is_repeated(step),
            placeholder=placeholder_in(self.flow.around.fillers, place, is_empty=is_empty),
        )

    @cached_property
    def _heads_of_survivors(self) -> frozenset[Step]:
        survivors = (step for step in self.flow.alignment.old if step not in self.flow.removed)
        return frozenset(head for step in survivors for head in step.ancestors if head.role == "if")

    @cached_property
    def _heads_of_kept(self) -> frozenset[Step]:
        kept = (step for step in self.flow.alignment.old if step not in self.flow.alignment.hunks)
        return frozenset(step.parent for step in kept if step.parent)

    def _is_shim(self, step: Step) -> bool:
        if step.role == "except":
            return not step.terms.isdisjoint(["ImportError", "NameError", "AttributeError"])
        if step.role != "if":
            return step.callee == "warn"
        children = step.statement.children
        is_a_fallback = "hasattr" in step.terms and step in self._heads_of_survivors
        only_warns = any("Deprecat" in child.code for child in children)
        return is_a_fallback or only_warns or bool(_TESTS_A_VERSION.search(step.key))

    def _only_led_to_a_shim(self, step: Step) -> bool:
        """Whether it is a loop that went whole, and had a deprecation warning in it."""
        if step.role not in ("for", "while") or step in self._heads_of_kept:
            return False
        return any("Deprecat" in inner.code for inner in walk(step.statement.children))

    def _import(self, step: Step) -> Iterator[Loss]:
        """An import that nothing in the file used is there for what importing does."""
        is_marked = any("noqa" in line.comment for line in step.statement.head_lines)
        for imported in parse_import(step.statement.source):
            name = imported.binds
            last = imported.dotted_name.rpartition(".")[2]
            is_plain = imported.is_standard and imported.name != "annotations"
            own_uses = step.tokens.count(imported.alias or last)
            is_unused = self.flow.around.old_uses.get(imported.alias or last, 0) <= own_uses
            is_gone = name == "*" or not self.flow.around.new_uses.get(imported.alias or last)
            if is_unused and is_gone and (is_marked or not is_plain):
                is_dotted = not imported.name and "." in imported.module
                yield Loss(
                    "import",
                    str(imported),
                    self.owner,
                    self._place(step).start,
                    name=last,
                    terms=step.terms,
                    has_effect=is_marked or is_dotted or self.flow.around.is_package,
                )

    def _edits(self, old: Step, new: Step) -> Iterator[Loss]:
        if old.role == "import":
            yield from self._import(old)
            return
        line, fillers = new.statement.head.start, self.flow.around.fillers
        edit = Loss("statement", quoted(old.statement.source), self.owner, line, "edited")
        variables = self.flow.variables | {"self"}
        for part in lost_parts(old, new, self.flow.gained):
            terms = frozenset(terms_of(part.tokens))
            if terms and terms <= self.flow.alignment.renamed:
                continue
            yield Loss(
                part.kind,
                quoted(shown(part.tokens)),
                self.owner or "".join(old.binds),
                line,
                part.fate,
                part.name,
                terms,
                terms & variables,
                successors=self._new_calls_akin_to(terms - variables, new)
                if part.kind == "argument"
                else frozenset(),
                has_effect=part.kind != "condition",
                has_traces=part.kind == "condition" and self._reads_new_values(new),
                is_shim=bool(_TESTS_A_VERSION.search(" ".join(part.tokens))),
                placeholder=placeholder_in(fillers, new.statement.head, is_empty=False),
            )
        waits = Counter(old.tokens) - Counter(new.tokens)
        for word in ("await", "async"):
            if waits[word] and word not in self.flow.gained and self.flow.old_calls & new.terms:
                yield Loss("async", f"{word}` in `{edit.text}", self.owner, line, name=word)
        if self._does_something_else(old, new):
            new_variables = {name for step in self.flow.alignment.new for name in step.binds}
            yield replace(
                edit,
                kind="assertion" if old.role == "assert" else "statement",
                name=old.callee,
                terms=old.terms,
                variables=old.terms & variables,
                successors=new.terms - old.terms - new_variables,
                has_traces=old.role in ("if", "case")
                or (old.role == "call" and _called(old) == _called(new)),
            )
        is_constant = not any(is_name(token) for token in new.tokens)
        if old.role == "return" and is_constant and any(map(is_name, old.tokens)):
            filler = placeholder_in(fillers, self._place(old), is_empty=not self.flow.added)
            if filler:
                yield replace(edit, terms=new.terms | set(new.tokens), placeholder=filler)

    def _new_calls_akin_to(self, terms: frozenset[str], new: Step) -> frozenset[str]:
        """`sort_rows`, if `load(sort=True)` became `sort_rows(load())`."""
        names = set(calls_in(new.tokens)) - self.flow.old_calls
        return frozenset(name for name in names if words_of([name]) & words_of(terms))

    def _reads_new_values(self, new: Step) -> bool:
        others = (step for step in self.flow.alignment.gains if step is not new)
        return any(step.binds & new.terms for step in others)

    def _does_something_else(self, old: Step, new: Step) -> bool:
        """Whether a call, a case or an assertion gave way to another, and was not just adjusted."""
        if old.role in ("if", "case"):
            return bool(_message(old)) and _message(old).isdisjoint(
                self.flow.new_terms | self.flow.gained
            )
        if old.role not in ("call", "assert") and not (old.role == "=" and not old.binds):
            return False
        lost = self.flow.needs(old) - new.terms - self.flow.gained
        if old.role == "=":
            return not set(old.targets) & set(new.targets) and bool(lost)
        words = _message(old)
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


def _message(step: Step) -> set[str]:
    """The words in its strings."""
    return set(terms_of([token for token in step.tokens if token[0] == '"']))


def _called(step: Step) -> list[str]:
    """The tokens before its first parenthesis."""
    return list(takewhile(lambda token: token != "(", step.tokens))


def quoted(code: str) -> str:
    line = " ".join(code.split())
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:_LONGEST_QUOTE]}…"
