"""Ranking the statements of the suspected units by the tests that run them."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from techlead.agents.failure.ranking import ochiai
from techlead.agents.fix.search.trials import Observed, Trials
from techlead.agents.fix.search.units import Function, Unit, assigned_by, names_read
from techlead.core.document import Span

_IF_PASSING_TESTS_RUN_IT = 2.0
"""The most that is added to an edit's cost for a low coefficient."""
_FOR_EACH_LIKELIER_UNIT = 0.4
_IF_A_CONSTANT = 0.5


@dataclass(frozen=True)
class Site:
    """A statement that a failing test runs. Of a block, it is only the head."""

    unit: Unit
    node: ast.stmt
    cost: float
    """What is added to the cost of each edit here. It is 0 for the likeliest."""


def rank_sites(trials: Trials, within: Span | None) -> list[Site]:
    """The likeliest first. Without `within`, the units are in the order of their own ranking."""
    failing = [*trials.failing, *trials.also_failing]
    scores = ochiai(_rows(failing), _rows(trials.passing))
    named = frozenset[tuple[int, int]]().union(*_rows(trials.failing))
    best = max((scores[row] for row in named), default=1)
    sites, rank = [], 0
    for number, unit in enumerate(trials.units):
        own = []
        for node in _statements(unit):
            rows = [(number, row) for row in _head(unit, node) if (number, row) in named]
            if rows:
                doubt = 1 - max(scores[row] for row in rows) / best
                cost = doubt * _IF_PASSING_TESTS_RUN_IT + rank * _FOR_EACH_LIKELIER_UNIT
                own.append(Site(unit, node, cost))
        if own:
            # Its defaults run on import, and count as much as its likeliest line.
            sites += [*own, Site(unit, unit.node, min(site.cost for site in own))]
            rank += within is None
    sites += _constants(trials.units, sites)
    inside = (site for site in sites if within is None or site.node.lineno - 1 in within)
    return sorted(inside, key=lambda site: (site.cost, site.node.lineno))


def expressions_of(statement: ast.AST) -> Iterator[ast.expr]:
    """Those that a statement itself works out, and not the statements in its body."""
    for field, value in ast.iter_fields(statement):
        if field not in ("annotation", "returns", "decorator_list", "pattern", "format_spec"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and not isinstance(child, ast.stmt):
                    yield from [child] if isinstance(child, ast.expr) else []
                    yield from expressions_of(child)


def _rows(tests: Sequence[Observed]) -> list[frozenset[tuple[int, int]]]:
    return [
        frozenset((number, row) for number, rows in enumerate(test.lines) for row in rows)
        for test in tests
    ]


def _statements(unit: Unit) -> Iterator[ast.stmt]:
    for node in ast.walk(unit.node) if isinstance(unit.node, Function) else ():
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if isinstance(node, ast.stmt) and node is not unit.node and not is_text:
            yield node


def _head(unit: Unit, node: ast.stmt) -> range:
    first, body = unit.row(node), getattr(node, "body", None)
    stop = unit.row(body[0]) if body else first + (node.end_lineno or 0) - node.lineno + 1
    return range(first, max(stop, first + 1))


def _constants(units: Sequence[Unit], sites: Sequence[Site]) -> list[Site]:
    """The assignments whose names a suspected statement reads."""
    costs: dict[str, float] = {}
    for site in sorted(sites, key=lambda site: site.cost):
        for name in set[str]().union(*map(names_read, expressions_of(site.node))):
            costs.setdefault(name, site.cost + _IF_A_CONSTANT)
    return [Site(u, u.node, costs[name]) for u in units if (name := assigned_by(u.node)) in costs]
