"""The edits that need no model, the likeliest first."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from techlead.agents.fix.search.edits import Edit
from techlead.agents.fix.search.lines import Site, expressions_of
from techlead.agents.fix.search.names import rewrites_of_names
from techlead.agents.fix.search.operators import rewrites_of_operators
from techlead.agents.fix.search.statements import edits_of_statement
from techlead.agents.fix.search.units import find_units
from techlead.core.document import Span

_MOST_SITES, _MOST_EDITS = 120, 3000
_MOST_COST_OF_A_VARIATION, _SHARE_OF_A_VARIATION = 2.6, 0.6
_MOST_EXPRESSIONS = 80
"""Of one statement, which may be a long table."""


def small_edits(sites: Sequence[Site]) -> list[Edit]:
    edits = (edit.costing(site.cost) for site in sites[:_MOST_SITES] for edit in _edits_at(site))
    found: dict[tuple[object, str], Edit] = {}
    for edit in sorted(edits, key=lambda edit: edit.cost):
        if len(found) < _MOST_EDITS and edit.text != edit.unit.text:
            found.setdefault((edit.unit, edit.text), edit)
    return list(found.values())


def variations_of(edit: Edit) -> list[Edit]:
    """`edit`, which is of whole lines, with each likely small edit of those lines."""
    old, added = edit.unit, range(edit.row, edit.row + edit.new.count("\n"))
    first = old.span.start
    units = find_units([(edit.change.result, Span(first, first + 1))])
    text, stop = edit.text, edit.start + len(edit.new)
    return [
        replace(
            edit,
            written=text[edit.start : small.start] + small.written + text[small.stop : stop],
            cost=edit.cost + small.cost * _SHARE_OF_A_VARIATION,
        )
        for unit in units[:1]
        for node in ast.walk(unit.node)
        if isinstance(node, ast.stmt) and unit.row(node) in added
        for small in _edits_at(Site(unit, node, 0))
        if small.cost <= _MOST_COST_OF_A_VARIATION
        and edit.start <= small.start <= small.stop <= stop
    ]


def _edits_at(site: Site) -> Iterator[Edit]:
    unit = site.unit
    yield from edits_of_statement(unit, site.node)
    for node in list(expressions_of(site.node))[:_MOST_EXPRESSIONS]:
        is_message = isinstance(site.node, ast.Raise) and not isinstance(node, ast.Name)
        is_wording = isinstance(unit.parents[node], ast.JoinedStr)
        if not is_message and not is_wording:
            start, stop = unit.range_of(node)
            for cost, text in (*rewrites_of_operators(unit, node), *rewrites_of_names(unit, node)):
                yield Edit(unit, start, stop, text, cost)
