"""All that one file lost in a change."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from techlead.core.changes import FileChange
from techlead.core.document import Span
from techlead.syntax.imports import parse_import
from techlead.syntax.lexing import Kind
from techlead.syntax.losses.alignment import Alignment, align
from techlead.syntax.losses.characters import character_losses, plain
from techlead.syntax.losses.definitions import (
    Definition,
    match_definitions,
    match_members,
    most_alike,
    with_members,
)
from techlead.syntax.losses.elsewhere import added_steps, new_code
from techlead.syntax.losses.finer import finer_losses
from techlead.syntax.losses.flow import Flow, Surroundings
from techlead.syntax.losses.loss import Comparison, Fate, Loss
from techlead.syntax.losses.placeholders import new_fillers, placeholder_in
from techlead.syntax.losses.signatures import additions, parameters, signature_losses
from techlead.syntax.losses.statements import Body
from techlead.syntax.losses.steps import Step, steps_of
from techlead.syntax.losses.tokens import split, terms_of, tokens_of
from techlead.syntax.losses.words import words_of
from techlead.syntax.outline import Outline, Statement, outline, walk

_MOSTLY = 0.7
_PLAIN_DECORATORS = ("@staticmethod", "@classmethod", "@property")


def compare(change: FileChange, others: Sequence[FileChange] = ()) -> Comparison:
    """Code that moved to one of the `others` is not lost."""
    return _Comparer(change, others).comparison()


class _Comparer:
    def __init__(self, change: FileChange, others: Sequence[FileChange]) -> None:
        self._change = change
        self._old, self._new = outline(change.before.text), outline(change.after)
        self._matching = match_definitions(self._old, self._new)
        self._elsewhere = [new_code(other) for other in others if self._old.statements]
        self._foreign: set[Definition] = set()
        """The definitions that are now in another file."""
        self._successors = self._follow_definitions()

    def comparison(self) -> Comparison:
        losses = [*self._definitions(), *character_losses(self._old, self._new)]
        for (old, new), alignment in self._alignments.items():
            body = self._body(old, new, alignment)
            found = [*self._fields(old, new, alignment), *body.losses()]
            found += finer_losses(body, old, new, self._new_names, tuple(found))
            if old.statement and new.statement:
                signature = signature_losses(old.name, old.statement, new.statement)
                found += (replace(loss, is_local=old.is_local) for loss in signature)
            if new in self._foreign:
                found = [replace(loss, line=self._new_line(old.statement)) for loss in found]
            losses += found
        changed = self._matching.changed
        return Comparison(
            tuple(sorted(losses, key=lambda loss: loss.line)),
            self._words(),
            frozenset(old.name for old, new in changed if new.statement and new.statement.is_stub),
            only_characters=plain(self._old.code) == plain(self._new.code),
            only_removes=not self._adds_code(),
            edits=any(alignment.edited for alignment in self._alignments.values()),
            added=self._added_by_owner(),
            gone_terms=self._gone_terms(),
        )

    def _added_by_owner(self) -> Counter[str]:
        helpers = with_members(self._matching.added)
        helpers += [new for other in self._elsewhere for new in other.definitions]
        counts: Counter[str] = Counter()
        for (old, _), alignment in self._alignments.items():
            gained = {token for gain in alignment.gains.values() for token in gain}
            used = [new for new in helpers if new.own_name in gained]
            counts[old.name] += len(added_steps([alignment], used))
        return counts

    def _gone_terms(self) -> frozenset[str]:
        alignments = self._alignments.values()
        old = {term for found in alignments for step in found.old for term in step.description}
        new = {term for found in alignments for step in found.new for term in step.description}
        return frozenset(old - new)

    def _adds_code(self) -> bool:
        """Annotations and docstrings are not code here."""
        for (old, new), alignment in self._alignments.items():
            if any(gain.keys() - {"if"} for gain in alignment.gains.values()):
                return True
            if (
                old.statement
                and new.statement
                and _interface(new.statement) - _interface(old.statement)
            ):
                return True
        return False

    def _words(self) -> frozenset[str]:
        terms: set[str] = set()
        for (old, _), alignment in self._alignments.items():
            head = old.statement
            if alignment.hunks or head or self._matching.gone:
                terms.update(*(step.description for step in alignment.old))
            for part in (*head.decorators, head) if head else ():
                terms.update(terms_of(tokens_of(part)))
        return words_of(terms)

    def _follow_definitions(self) -> dict[Definition, Definition]:
        """Pair those that are gone with new ones: by name if they moved, else by their code."""
        matching, successors = self._matching, {}
        foreign = [new for other in self._elsewhere for new in other.definitions]
        self._foreign.update(foreign)
        by_name = {new.own_name: new for new in (*foreign, *with_members(matching.added))}
        for old, _ in matching.gone:
            if old.own_name in by_name:
                successors[old] = by_name.pop(old.own_name)
        left = [old for old, _ in matching.gone if old not in successors]
        fresh = [new for new in matching.added if new.own_name in by_name]
        successors.update(most_alike(left, fresh))
        for old, new in successors.items():
            known = len(matching.changed)
            match_members(matching, old, new)
            if new in self._foreign:
                self._foreign.update(member for _, member in matching.changed[known:])
        return successors

    @cached_property
    def _alignments(self) -> dict[tuple[Definition, Definition], Alignment]:
        return {
            (old, new): align(steps_of(old.block), steps_of(new.block))
            for old, new in self._matching.changed
        }

    @cached_property
    def _tokens(self) -> tuple[Counter[str], Counter[str]]:
        return _count_tokens(self._old), _count_tokens(self._new)

    @cached_property
    def _uses(self) -> tuple[Counter[str], Counter[str]]:
        old, new = (Counter(terms_of(list(tokens.elements()))) for tokens in self._tokens)
        return old, new

    @cached_property
    def _added_steps(self) -> list[Step]:
        """The statements that are new, in any function of any file."""
        own = added_steps(self._alignments.values(), self._matching.added)
        return own + [step for other in self._elsewhere for step in other.steps]

    @cached_property
    def _surroundings(self) -> Surroundings:
        alignments = self._alignments.values()
        # To read an attribute of a function or class is not to run it.
        gained = {
            token
            for found in alignments
            for step, gain in found.gains.items()
            for token, following in pairwise((*step.tokens, ""))
            if token in gain and following != "."
        }
        definitions = with_members(self._matching.changed[0][1].members())
        definitions += [new for other in self._elsewhere for new in other.definitions]
        bodies: dict[str, frozenset[str]] = {}
        for new in definitions:
            if new.own_name in gained or new.own_name not in self._uses[0]:
                bodies[new.own_name] = bodies.get(new.own_name, frozenset()) | new.tokens
        for step in self._added_steps:
            for name in step.binds:
                if step.role != "def" and (name.isupper() or not step.statement.indent):
                    bodies[name] = frozenset(step.tokens)
        return Surroundings(
            new_fillers(self._old, self._new),
            bodies,
            {step.key for step in self._added_steps},
            *self._uses,
            standard_names=_standard_names(self._new),
            is_package=self._change.before.path.name == "__init__.py",
        )

    def _body(self, old: Definition, new: Definition, alignment: Alignment) -> Body:
        function = old.statement if old.statement and old.statement.is_function else None
        names = frozenset(parameters(function)) if function else None
        return Body(old.name, self._span(new), Flow(alignment, names, self._surroundings))

    def _span(self, new: Definition) -> Span:
        """The lines of its body, with the comments that end it."""
        lines = self._new.lines
        if new in self._foreign:
            return Span(0, 0)
        if new.statement is None:
            return Span(0, len(lines))
        stop = new.statement.span.stop
        while stop < len(lines) and (
            lines[stop].kind is Kind.BLANK or len(lines[stop].indent) > len(new.statement.indent)
        ):
            stop += 1
        return Span(new.statement.head.stop, stop)

    def _new_line(self, old: Statement | None) -> int:
        return self._place(old).start if old else 0

    def _place(self, old: Statement) -> Span:
        """The new lines that stand where the statement began."""
        shift = 0
        for hunk in self._change.hunks:
            if hunk.old.overlaps(old.head):
                return hunk.new
            if hunk.old.stop <= old.head.start:
                shift = hunk.new.stop - hunk.old.stop
        return Span(old.head.start, old.head.start).moved(shift)

    def _lost_name(self, owner: str, name: str, old: Statement) -> Loss:
        place, (old_uses, new_uses) = self._place(old), self._uses
        own_uses = sum(tokens_of(part).count(name) for part in walk([old]))
        is_registered = any(line.code not in _PLAIN_DECORATORS for line in old.decorators)
        return Loss(
            "definition" if old.name else "field",
            f"{owner}.{name}" if owner else name,
            owner,
            max(0, min(place.start, len(self._new.lines) - 1)),
            name=name,
            terms=frozenset([name]),
            was_used=old_uses[name] > own_uses or is_registered,
            is_used=new_uses[name] > 0 or is_registered,
            placeholder=placeholder_in(self._surroundings.fillers, place, is_empty=False),
        )

    @cached_property
    def _added_terms(self) -> frozenset[str]:
        edits = (new for found in self._alignments.values() for new in found.edited.values())
        return frozenset(term for step in (*self._added_steps, *edits) for term in step.terms)

    def _definitions(self) -> Iterator[Loss]:
        holders = {new: old for old, new in self._matching.changed}
        assigned = {
            new: {
                name
                for step in alignment.gains
                if step in alignment.added or step.role == "="
                for name in step.binds
            }
            for (_, new), alignment in self._alignments.items()
        }
        for old, holder in self._matching.gone:
            successor = self._successors.get(old)
            if old.statement is None or old.own_name in assigned[holder]:
                continue
            if successor in self._foreign or (successor and old.is_local):
                continue
            loss = self._lost_name(old.name.rpartition(".")[0], old.own_name, old.statement)
            loss = replace(loss, is_local=old.is_local)
            terms = set(terms_of(list(old.tokens))) - {"self", *parameters(old.statement)}
            was, now = holders[holder].statement, holder.statement
            if successor:
                is_moved = successor.own_name == old.own_name
                names = frozenset([successor.own_name])
                yield replace(loss, fate="moved" if is_moved else "renamed", successors=names)
            elif was and now and old.own_name.endswith("__") and (names := additions(was, now)):
                yield replace(loss, fate="replaced", successors=names)
            elif terms and len(terms & self._added_terms) >= _MOSTLY * len(terms):
                yield replace(loss, fate="merged", successors=self._new_names)
            else:
                fate: Fate = "replaced" if self._new_names else "deleted"
                yield replace(loss, fate=fate, successors=self._new_names)

    @cached_property
    def _new_names(self) -> frozenset[str]:
        """The definitions that are new, and stand for no old one."""
        taken = set(self._successors.values())
        return frozenset(new.own_name for new in self._matching.added if new not in taken)

    def _fields(self, old: Definition, new: Definition, alignment: Alignment) -> Iterator[Loss]:
        if old.statement and old.statement.is_function:
            return
        kept = {name for step in alignment.new for name in step.binds}
        kept |= {name for step in alignment.new if step.role == "import" for name in step.terms}
        moved = {target[-1] for step in self._added_steps for target in step.targets}
        for step in (*alignment.removed, *alignment.edited):
            successor = alignment.edited.get(step)
            for name in sorted(step.binds - kept) if step.role == "=" else ():
                kept.add(name)
                loss = self._lost_name(old.name, name, step.statement)
                # A script's variables are seen by other code only if it runs the script.
                loss = replace(loss, is_local=not old.name and name.islower() and loss.was_used)
                if successor:
                    yield replace(loss, fate="renamed", successors=successor.binds)
                elif name not in moved:
                    yield loss
                elif not self._elsewhere:
                    yield replace(loss, fate="moved")


def _interface(definition: Statement) -> set[object]:
    """Its decorators, and its parameters with their defaults."""
    found = ((name, *split(item, "=")[1:]) for name, item in parameters(definition).items())
    return {*found, *(decorator.head_key for decorator in definition.decorators)}


def _standard_names(file: Outline) -> frozenset[str]:
    lines = (statement.source for statement in walk(file.statements) if statement.is_import)
    imports = (imported for line in lines for imported in parse_import(line))
    return frozenset(imported.binds for imported in imports if imported.is_standard)


def _count_tokens(file: Outline) -> Counter[str]:
    statements = (statement for statement in walk(file.statements) if not statement.is_string)
    parts = (part for statement in statements for part in (*statement.decorators, statement))
    return Counter(token for part in parts for token in tokens_of(part))
