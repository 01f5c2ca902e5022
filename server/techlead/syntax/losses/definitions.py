"""Which new function or class each old one became."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from techlead.syntax.losses.alignment import likeness
from techlead.syntax.losses.one_liners import body_of
from techlead.syntax.losses.tokens import tokens_of
from techlead.syntax.outline import Outline, Statement, in_scope, walk

_ALIKE = 0.6
_MOST_COMPARED = 40_000


@dataclass(frozen=True, eq=False)
class Definition:
    name: str
    """Dotted, as in the old file. Empty for the module."""
    statement: Statement | None
    block: tuple[Statement, ...]
    is_local: bool = False

    def members(self) -> list["Definition"]:
        is_local = self.is_local or bool(self.statement and self.statement.is_function)
        prefix = f"{self.name}." if self.name else ""
        return [
            Definition(prefix + statement.name, statement, body_of(statement), is_local)
            for statement in in_scope(self.block)
            if statement.name
        ]

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]

    @cached_property
    def tokens(self) -> frozenset[str]:
        """The tokens of its body, docstrings aside."""
        body = (part for part in walk(self.block) if not part.is_string)
        return frozenset(token for part in body for token in tokens_of(part))


@dataclass
class Matching:
    changed: list[tuple[Definition, Definition]] = field(default_factory=list)
    """The old and new versions of those whose text differs. The first is the module."""
    gone: list[tuple[Definition, Definition]] = field(default_factory=list)
    """Each old one without a namesake, and the new version of what held it."""
    added: list[Definition] = field(default_factory=list)


def match_definitions(old: Outline, new: Outline) -> Matching:
    matching = Matching()
    modules = (Definition("", None, side.statements) for side in (old, new))
    match_members(matching, next(modules), next(modules))
    return matching


def match_members(matching: Matching, old: Definition, new: Definition) -> None:
    """Add the pair to `matching`, and then all that is defined inside it."""
    matching.changed.append((old, new))
    namesakes: dict[str, tuple[list[Definition], list[Definition]]] = defaultdict(lambda: ([], []))
    for side, owner in enumerate((old, new)):
        for member in owner.members():
            namesakes[member.own_name][side].append(member)
    for before, after in namesakes.values():
        pairs = dict(zip(before, after, strict=True)) if len(before) == len(after) == 1 else {}
        pairs = pairs or dict(most_alike(before, after, least=0))
        for was in before:
            if was not in pairs:
                matching.gone.append((was, new))
            elif _lines(was) != _lines(pairs[was]):
                match_members(matching, was, pairs[was])
        matching.added += [now for now in after if now not in pairs.values()]


def with_members(definitions: list[Definition]) -> list[Definition]:
    return [found for outer in definitions for found in (outer, *with_members(outer.members()))]


def most_alike(
    old: list[Definition], new: list[Definition], least: float = _ALIKE
) -> Iterator[tuple[Definition, Definition]]:
    """Pairs with like bodies and decorators, the most alike first."""
    if not old or not new:
        return
    features = {definition: _features(definition) for definition in (*old, *new)}
    if len(old) * len(new) > _MOST_COMPARED:
        candidates = list(zip(old, new, strict=False))
    else:
        candidates = [(was, now) for was in old for now in new]
    scores = {(was, now): likeness(features[was], features[now]) for was, now in candidates}
    taken: set[Definition] = set()
    for pair in sorted(scores, key=lambda pair: -scores[pair]):
        if scores[pair] >= least and taken.isdisjoint(pair):
            taken.update(pair)
            yield pair


def _features(definition: Definition) -> frozenset[str]:
    decorators = definition.statement.decorators if definition.statement else ()
    tokens = definition.tokens - set("().,:=") - {"self", "return"}
    return tokens | {decorator.head_key for decorator in decorators}


def _lines(definition: Definition) -> list[str]:
    statements = walk([definition.statement] if definition.statement else ())
    parts = (part for statement in statements for part in (*statement.decorators, statement))
    return [line.text for part in parts for line in part.head_lines]
