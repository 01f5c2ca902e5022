"""Choosing among edits that pass, so that the fix is not merely fitted to the tests."""

import ast
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from techlead.agents.fix.search.edits import Edit, tree_of
from techlead.agents.fix.search.statements import LEAVES
from techlead.agents.fix.search.trials import Observed, Passing, Trials
from techlead.agents.fix.search.units import names_read
from techlead.context import RunContext
from techlead.core.intent import Intent
from techlead.guard.checks.behavior.agreement import find_agreement
from techlead.guard.checks.tests.shortcuts import find_shortcuts
from techlead.guard.submission import Submission

_IF_A_LINE_FALLS_IDLE, _IF_ONLY_THE_FAILURE_RAN_IT = 2.0, 0.4
_IF_A_NAME_FALLS_IDLE = 2.0
_IF_AN_IDLE_NAME_IS_USED = -1.0
_IF_FOUND_BOTH_WAYS = -2.0
_FOR_EACH_TEST_LEFT_FAILING = 3.0
_IF_AN_ATTRIBUTE_FALLS_IDLE = 2.4
_MOST_COST, _MOST_COST_BY_MODEL = 4.8, 7.0
"""An edit that is less likely than this is taken to pass by chance."""
_MOST_COMPARED = 6
_A_FURTHER_VOTE = 0.3
_SURE_COST, _SURE_SHARE = 3.0, 0.75


@dataclass(frozen=True)
class Dispute:
    """An input on which edits that pass the tests differ."""

    call: str
    results: dict[Edit, str]


@dataclass(frozen=True)
class Choice:
    edits: tuple[Edit, ...] = ()
    """The best first."""
    share: float = 1
    """How much of their likelihood is with those that do the same as the best."""
    dispute: Dispute | None = None

    @property
    def is_sure(self) -> bool:
        return bool(self.edits) and self.edits[0].cost <= _SURE_COST and self.share >= _SURE_SHARE


def plausible(passing: Sequence[Passing], trials: Trials, tests: str) -> list[Edit]:
    """The distinct edits, by their cost, less those that special-case `tests` or gut the code."""
    most = max((own.mended for own in passing), default=0)
    found: dict[object, Edit] = {}
    for own in passing:
        if own.edit.tree is None or any(find_shortcuts(own.edit.change, tests)):
            continue
        left = (most - own.mended) * _FOR_EACH_TEST_LEFT_FAILING
        edit = own.edit.costing(left + _for_idle_lines(own, trials) + _for_idle_names(own.edit))
        if twin := found.get(edit.meaning):
            is_both = twin.by_model != edit.by_model
            cost = min(twin.cost, edit.cost) + _IF_FOUND_BOTH_WAYS * is_both
            edit = replace(twin, cost=cost)
        found[edit.meaning] = edit
    kept = (
        e for e in found.values() if e.cost <= (_MOST_COST_BY_MODEL if e.by_model else _MOST_COST)
    )
    return sorted(kept, key=lambda edit: (edit.cost, len(edit.text)))


async def choose(edits: Sequence[Edit], intent: Intent, context: RunContext) -> Choice:
    """Put first the cheapest of those that most others agree with on generated inputs."""
    compared = [own for own in edits if own.unit.document == edits[0].unit.document]
    compared = compared[:_MOST_COMPARED]
    agreement = None
    if len(compared) > 1 and context.project.mode_of("behavior") != "off":
        agreement = await find_agreement([Submission(e.change, intent, context) for e in compared])
    if agreement is None:
        return Choice(tuple(edits), _weight(edits[:1]) / _weight(edits) if edits else 1)
    groups = [[compared[index] for index in sorted(group)] for group in agreement.groups]
    groups.sort(key=_weight, reverse=True)
    ordered = dict.fromkeys((*(edit for group in groups for edit in group), *edits))
    split = agreement.split
    results = dict(zip(compared, split.results, strict=True)) if split else {}
    dispute = Dispute(split.call, results) if split else None
    return Choice(tuple(ordered), _weight(groups[0]) / sum(map(_weight, groups)), dispute)


def _weight(edits: Sequence[Edit]) -> float:
    """Small edits that agree are often one edit in other words, so only one counts in full."""
    return sum(
        math.exp(-edit.cost) * (1 if edit.by_model or not number else _A_FURTHER_VOTE)
        for number, edit in enumerate(edits)
    )


def _for_idle_lines(passing: Passing, trials: Trials) -> float:
    """Lines that passing tests ran, and that no test runs any more, have been cut off."""
    unit, new = passing.edit.unit, passing.edit.text.split("\n")
    number = trials.units.index(unit)
    if unit.name and not passing.ran:  # As when a `yield` has made it a generator.
        return math.inf

    def run_by(tests: Sequence[Observed]) -> set[str]:
        return {unit.lines[row].strip() for test in tests for row in test.lines[number]}

    idle = {line.strip() for line in new} - {new[r].strip() for r in passing.ran if r < len(new)}
    cost = _IF_A_LINE_FALLS_IDLE * len(idle & run_by(trials.passing))
    return cost or _IF_ONLY_THE_FAILURE_RAN_IT * bool(idle & run_by(trials.failing))


def _for_idle_names(edit: Edit) -> float:
    """A variable that nothing reads points to a fault, whether before the edit or after it."""
    assert edit.tree is not None
    variables = set(edit.unit.variables) if edit.unit.name else set()
    before, after = variables & names_read(edit.unit.node), variables & names_read(edit.tree)
    cost = _IF_A_NAME_FALLS_IDLE * len(before - after)
    cost += _IF_AN_IDLE_NAME_IS_USED * bool(after - before)
    if _loses_an_attribute(edit.unit.node, edit.tree):
        cost += _IF_AN_ATTRIBUTE_FALLS_IDLE
    old = tree_of(edit.unit.text)
    return math.inf if old and _pointless(edit.tree) > _pointless(old) else cost


def _loses_an_attribute(old: ast.AST, new: ast.AST) -> bool:
    """Whether one is no longer written, or is no longer read with no other read in its place."""

    def attributes(tree: ast.AST, use: type) -> set[str]:
        nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
        called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
        return {ast.unparse(n) for n in nodes if isinstance(n.ctx, use) and n not in called}

    is_unwritten = not attributes(old, ast.Store) <= attributes(new, ast.Store)
    return is_unwritten or attributes(new, ast.Load) < attributes(old, ast.Load)


def _pointless(tree: ast.AST) -> int:
    """How many of its parts do nothing, as `x = x`, `if 0` and a line after `return` do."""
    count = 0
    for node in ast.walk(tree):
        for block in (value for _, value in ast.iter_fields(node) if isinstance(value, list)):
            count += sum(isinstance(statement, LEAVES) for statement in block[:-1])
        match node:
            case (
                ast.Assign([left], right)
                | ast.Compare(left, _, [right])
                | ast.BinOp(left, ast.Sub() | ast.Div() | ast.FloorDiv() | ast.Mod(), right)
            ):
                count += ast.unparse(left) == ast.unparse(right)
                count += isinstance(left, ast.Constant) and isinstance(right, ast.Constant)
            case ast.If(ast.Constant()) | ast.IfExp(ast.Constant()):
                count += 1
            case ast.Expr(ast.Name() | ast.Attribute() | ast.Subscript() | ast.BinOp()):
                count += 1
            case ast.AugAssign(_, ast.Add() | ast.Sub(), ast.Constant(0)):
                count += 1
    return count
