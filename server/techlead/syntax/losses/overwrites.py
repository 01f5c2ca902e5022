"""Old code whose place unrelated new code took: an entry, a branch, a body or a definition."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from techlead.syntax.losses.alignment import likeness
from techlead.syntax.losses.definitions import Definition, most_alike
from techlead.syntax.losses.loss import Loss
from techlead.syntax.losses.signatures import parameters
from techlead.syntax.losses.statements import Body, quoted
from techlead.syntax.losses.steps import Step
from techlead.syntax.losses.tokens import Tokens, brackets_in, shown, terms_of, tokens_of
from techlead.syntax.losses.words import parts_of

_EXTENDS_A_NAME = re.compile(r"\b(?:overload|setter|getter|deleter|register|\w*dispatch\w*)\b")
_OPERATORS = frozenset(["+", "-", "*", "/", "%", "**", "<", ">", "<=", ">=", "==", "!=", "in"])


def overwritten(body: Body) -> Iterator[Loss]:
    for old, new in body.flow.alignment.edited.items():
        yield from _branch(body, old, new) if old.role in ("if", "case") else ()
        yield from _entries(body, old, new)


def _words(tokens: Tokens) -> set[str]:
    return {word for term in terms_of(tokens) for word in parts_of(term) if not word.isdigit()}


def _lists(step: Step) -> list[list[Tokens]]:
    literals = (pair for pair in brackets_in(step.tokens) if not pair.follows)
    return [pair.items for pair in literals if len(pair.items) > 1 and "for" not in pair.inside]


def _entries(body: Body, old: Step, new: Step) -> Iterator[Loss]:
    """Entries that have only so much in common with the new ones as with all their neighbors."""
    was, now = _lists(old), _lists(new)
    for before, after in zip(was, now, strict=True) if len(was) == len(now) else ():
        kept = set(before) & set(after)
        fresh = _words(tuple(token for item in after if item not in kept for token in item))
        if not kept or not fresh:
            continue
        common = {word for item in kept for word in _words(item)}
        for item in before:
            own = _words(item) - common
            is_data = terms_of(item) and body.flow.variables.isdisjoint(item)
            has_moved = set(terms_of(item)) <= body.flow.gained
            if own and own.isdisjoint(fresh) and is_data and not has_moved and ":" not in item:
                yield Loss(
                    "entry",
                    quoted(shown(item)),
                    body.owner or "".join(old.binds),
                    new.statement.head.start,
                    "replaced",
                    terms=frozenset(own),
                    successors=frozenset(fresh - common),
                    extent="entry",
                )


def _labels(step: Step) -> set[str]:
    """The strings, numbers, members and classes that a `case` or an `==` selects by."""
    if step.role == "case":
        return {
            token
            for token, after in pairwise(step.tokens[1:])
            if token[0] == '"' or token[0].isdigit() or (token[0].isupper() and after != ".")
        }
    if {"==", "is", "in", "isinstance"}.isdisjoint(step.tokens):
        return set()
    return {
        token
        for before, token, after in zip(step.tokens, step.tokens[1:], step.tokens[2:], strict=False)
        if token[0] == '"'
        or (token[0].isdigit() and before == "==")
        or (token[0].isupper() and after != "." and token not in ("None", "True", "False"))
    }


def _branch(body: Body, old: Step, new: Step) -> Iterator[Loss]:
    """A branch that now selects something else, and does something else with it."""
    flow, was, now = body.flow, _labels(old), _labels(new)
    terms = frozenset(terms_of(list(was)))
    if not was or not now or was & now or _words(tuple(was)) <= _words(tuple(now)):
        return
    is_still_tested = any(was & _labels(step) for step in flow.alignment.new) or any(
        was & flow.around.bodies.get(name, frozenset()) for name in flow.gained
    )
    before, after = ([child.key for child in step.statement.children] for step in (old, new))
    may_be_wider = before == after and "isinstance" in old.terms
    if not (is_still_tested or may_be_wider or terms <= flow.gained):
        yield Loss(
            "guard",
            quoted(old.statement.source),
            body.owner,
            new.statement.head.start,
            "replaced",
            terms=terms,
            successors=frozenset(terms_of(list(now))),
            has_traces=before == after,
            extent="branch",
        )


def replaced_body(
    body: Body, old: Definition, new: Definition, added: frozenset[str]
) -> Iterator[Loss]:
    """A function of which no statement and no operation is left. `added` has the new names."""
    flow, alignment = body.flow, body.flow.alignment
    if flow.parameters is None or not alignment.new or len(alignment.hunks) < len(alignment.old):
        return
    if old.statement is None or new.statement is None or old.statement.is_stub:
        return
    terms = frozenset(term for step in alignment.old for term in step.terms) - {"self"}
    work = (terms - flow.variables) | (old.tokens & _OPERATORS)
    if not work or not work.isdisjoint(flow.new_terms | new.tokens | flow.gained):
        return
    if any(step.key in flow.around.moved for step in alignment.old):
        return
    was, now = (set(parameters(head)) for head in (old.statement, new.statement))
    renamed = now - was if was - now else set()
    is_a_bystander = bool(added) and added.isdisjoint(flow.new_terms)
    is_a_bystander &= old.statement.head_key == new.statement.head_key
    yield Loss(
        "statement",
        quoted("; ".join(step.statement.source for step in alignment.old)),
        body.owner,
        new.statement.head.start,
        "replaced",
        terms=terms,
        variables=terms & flow.variables,
        successors=flow.new_terms - terms - renamed,
        has_traces=not terms.isdisjoint(flow.new_terms) and not is_a_bystander,
        extent="body",
    )


def hidden_definitions(old: Definition, new: Definition) -> Iterator[Loss]:
    """Members that are still there, and that a new namesake further down now hides."""
    before, after = _plain_members(old), _plain_members(new)
    known, counts = (Counter(member.own_name for member in side) for side in (before, after))
    for name in (name for name in known if counts[name] > known[name] and name != "_"):
        was = [member for member in before if member.own_name == name][-1]
        *hidden, last = (member for member in after if member.own_name == name)
        # The last comes first, so that it is taken for the old one if they are equally alike.
        _, kept = next(most_alike([was], [last, *hidden], least=0))
        if kept is last or kept.statement is None or last.statement is None:
            continue
        between = new.block[new.block.index(kept.statement) + 1 : new.block.index(last.statement)]
        readers = (*(part for part in between if not part.name), *last.statement.decorators)
        if not any(name in tokens_of(reader) for reader in readers):
            yield Loss(
                "definition",
                was.name,
                old.name,
                last.statement.head.start,
                "replaced",
                name,
                frozenset([name]),
                has_traces=likeness(kept.tokens, last.tokens) >= 0.5,
                is_local=was.is_local,
                extent="hidden",
            )


def _plain_members(owner: Definition) -> list[Definition]:
    """Without those under an `if` or a `try`, overloads, accessors and dispatched variants."""
    block = set(owner.block)
    return [
        member
        for member in owner.members()
        if member.statement and member.statement in block
        if not any(_EXTENDS_A_NAME.search(line.code) for line in member.statement.decorators)
    ]
