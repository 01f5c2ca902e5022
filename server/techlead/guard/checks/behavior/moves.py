"""Edits whose effect shows only under concurrency, interruption or subclassing, or on a boundary.

No input may show it, so they are read from the trees.
"""

import ast
import builtins
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product

from techlead.guard.analysis.nodes import Function
from techlead.guard.checks.behavior.plan import Plan

_OPERATORS = ast.operator | ast.cmpop | ast.boolop
_OF_VALUES = {name for kind in (str, list, dict, set) for name in dir(kind)}
_MOST_STEPS = 80
_HAVE_DEFAULTS = ("super", "range")


@dataclass(frozen=True)
class _Place:
    """Where in its function something is done."""

    blocks: frozenset[str] = frozenset()
    """The `with` blocks that it is in."""
    caught: frozenset[str] = frozenset()
    """The errors that a `try` around it catches."""
    is_final: bool = False
    branches: tuple[tuple[int, str], ...] = ()
    statement: int = 0


_Step = tuple[str, _Place]


def risky_moves(plan: Plan) -> Iterator[str]:
    """Each such edit, in words that follow "the effect of"."""
    for name in plan.changed:
        if name in plan.old.functions and name in plan.new.functions:
            old, new = plan.old.functions[name], plan.new.functions[name]
            before, after = (list(_steps(side.body, _Place())) for side in (old, new))
            if type(old) is not type(new):
                yield f"{'adding' if isinstance(new, ast.AsyncFunctionDef) else 'dropping'} `async`"
            yield from _across_blocks(before, after)
            yield from _across_handlers(_caught_in(old) & _caught_in(new), before, after)
            yield from _out_of_finally(old, new, before, after)
            yield from _reordered(before[:_MOST_STEPS], after[:_MOST_STEPS])
            yield from _swapped(old, new)
            yield from _trimmed(old, new)
            yield from _looked_up_elsewhere(old, new)
            yield from _truth_for_none(old, new)
            yield from _from_the_other_end(old, new)
            owner = name.rpartition(".")[0].rpartition(".")[2]
            calls = [{step for step, _ in side} for side in (before, after)]
            if calls[0] - calls[1] >= {"cls()"} and f"{owner}()" in calls[1]:
                yield f"calling `{owner}` for `cls`, which may be a subclass"


def _steps(nodes: list[ast.stmt] | list[ast.AST], place: _Place) -> Iterator[_Step]:
    """The calls, waits and uses of `self`'s attributes, in the order in which they happen."""
    for node in nodes:
        here = replace(place, statement=id(node)) if isinstance(node, ast.stmt) else place
        for field, value in ast.iter_fields(node):
            inner = here
            if field == "body" and isinstance(node, ast.With | ast.AsyncWith):
                opened = {ast.unparse(item.context_expr) for item in node.items}
                inner = replace(here, blocks=here.blocks | opened)
            elif field == "body" and isinstance(node, ast.Try):
                kinds = (ast.unparse(handler.type) for handler in node.handlers if handler.type)
                inner = replace(here, caught=here.caught.union(kinds))
            elif field == "finalbody":
                inner = replace(here, is_final=True)
            elif field in ("body", "orelse") and not isinstance(node, ast.Try):
                inner = replace(here, branches=(*here.branches, (id(node), field)))
            children = value if isinstance(value, list) else [value]
            yield from _steps([child for child in children if isinstance(child, ast.AST)], inner)
        match node:
            case ast.Call(ast.Name(name)) if not hasattr(builtins, name):
                yield f"{name}()", here
            case ast.Call(ast.Attribute(ast.Name(owner) | ast.Attribute(attr=owner), method)):
                yield f"{owner}.{method}()", here
            case ast.Await():
                yield "await", here
            case ast.YieldFrom():
                yield "yield from", here
            case ast.Attribute(ast.Name("self"), name):
                yield f"self.{name}", here


def _across_blocks(old: list[_Step], new: list[_Step]) -> Iterator[str]:
    blocks = [{block for _, place in side for block in place.blocks} for side in (old, new)]
    shared = dict.fromkeys(step for step, _ in old if step in dict(new))
    for block in sorted(blocks[0] & blocks[1]):
        for step in shared:
            before, after = (
                {block in place.blocks for found, place in side if found == step}
                for side in (old, new)
            )
            if False in before ^ after:
                way = "out of" if False in after else "into"
                yield f"moving `{step}` {way} `with {block[:40]}`"
                break


def _across_handlers(kinds: set[str], old: list[_Step], new: list[_Step]) -> Iterator[str]:
    """Other code runs in one version where an error is caught, and in the other where not."""
    shared = dict.fromkeys(step for step, _ in old if step in dict(new) and _is_an_act(step))
    for kind, step in product(sorted(kinds), shared):
        before, after = (
            {kind in place.caught for found, place in side if found == step} for side in (old, new)
        )
        if before.isdisjoint(after):
            way = "into" if True in after else "out of"
            yield f"moving `{step}` {way} the `try` that catches `{kind[:40]}`"
            return


def _caught_in(function: Function) -> set[str]:
    handlers = (node for node in ast.walk(function) if isinstance(node, ast.ExceptHandler))
    return {ast.unparse(handler.type) for handler in handlers if handler.type}


def _is_an_act(step: str) -> bool:
    """Whether it runs other code, and not only a method of a text or a collection."""
    is_of_a_value = step.removesuffix("()").rpartition(".")[2] in _OF_VALUES
    return (step in ("await", "yield from") or step.endswith("()")) and not is_of_a_value


def _out_of_finally(
    old: Function, new: Function, before: list[_Step], after: list[_Step]
) -> Iterator[str]:
    def guards(function: Function) -> int:
        nodes = ast.walk(function)
        return sum(
            isinstance(node, ast.With | ast.AsyncWith) or bool(getattr(node, "finalbody", None))
            for node in nodes
        )

    # One that is gone with all its steps was moved to another function.
    is_here = any(place.is_final and step in dict(after) for step, place in before)
    is_gone = {step for step, _ in after} <= {step for step, _ in before}
    if guards(new) < guards(old) and any(p.is_final for _, p in before) and (is_here or is_gone):
        yield "dropping a `finally`"


def _reordered(old: list[_Step], new: list[_Step]) -> Iterator[str]:
    """Two statements' calls that happen on one path, and have changed places."""
    before, after = _numbered(old, new), _numbered(new, old)
    order = list(after)
    for first, second in combinations(before, 2):
        is_swapped = order.index(first) > order.index(second)
        if is_swapped and all(_follow(side[first], side[second]) for side in (before, after)):
            yield f"putting `{second[0]}` before `{first[0]}`"
            return


def _numbered(steps: list[_Step], others: list[_Step]) -> dict[tuple[str, int], _Place]:
    """The calls that both versions make as often, each with how often it came before."""
    counts, other_counts = (Counter(step for step, _ in side) for side in (steps, others))
    seen: Counter[str] = Counter()
    numbered = {}
    for step, place in steps:
        if _is_an_act(step) and counts[step] == other_counts[step]:
            numbered[step, seen[step]] = place
            seen[step] += 1
    return numbered


def _follow(a: _Place, b: _Place) -> bool:
    return a.branches == b.branches and a.statement != b.statement


def _swapped(old: Function, new: Function) -> Iterator[str]:
    """An attribute or an operator for another, where nothing else has changed."""
    nodes = [[node for part in side.body for node in ast.walk(part)] for side in (old, new)]
    swaps = []
    for a, b in zip(*nodes, strict=False):
        if isinstance(a, _OPERATORS) and isinstance(b, _OPERATORS):
            swaps += ["another operator"] * (type(a) is not type(b))
        elif type(a) is not type(b) or getattr(a, "id", None) != getattr(b, "id", None):
            return
        elif isinstance(a, ast.Attribute) and isinstance(b, ast.Attribute) and a.attr != b.attr:
            if a.attr[0] == "_":
                return
            swaps.append(f"`{b.attr}` for `{a.attr}`")
    attributes = [sorted(getattr(node, "attr", "") for node in side) for side in nodes]
    is_shuffled = attributes[0] == attributes[1] and "another operator" not in swaps
    if len(nodes[0]) == len(nodes[1]) and not is_shuffled:
        yield from swaps[:1]


def _trimmed(old: Function, new: Function) -> Iterator[str]:
    """An operand, an argument or an item that only one version has, beside the same others."""
    for verb, own, other in (("dropping", old, new), ("adding", new, old)):
        lists, other_lists = _lists_in(own), _lists_in(other)
        counts, other_counts = (_expressions_in(side) for side in (own, other))
        for head, parts in sorted(lists - other_lists):
            for index, part in enumerate(parts):
                rest = (head, parts[:index] + parts[index + 1 :])
                is_passed_by_name = other_counts[part] >= counts[part]
                if rest in other_lists - lists and not is_passed_by_name:
                    yield f"{verb} `{part[:40]}`"
                    return


def _lists_in(function: Function) -> set[tuple[str, tuple[str, ...]]]:
    found = set()
    for node in (inner for part in function.body for inner in ast.walk(part)):
        match node:
            case ast.BoolOp(operator, parts):
                head = type(operator).__name__
            case ast.Call(callee, [_, *_] as parts) if ast.unparse(callee) not in _HAVE_DEFAULTS:
                head = ast.unparse(callee)
            case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts) if parts:
                head = ""
            case _:
                continue
        # A plain constant is mostly a default that was spelled out.
        if not (head and isinstance(parts[-1], ast.Constant)):
            found.add((head, tuple(map(ast.unparse, parts))))
    return found


def _expressions_in(function: Function) -> Counter[str]:
    nodes = (inner for part in function.body for inner in ast.walk(part))
    return Counter(ast.unparse(node) for node in nodes if isinstance(node, ast.expr))


def _looked_up_elsewhere(old: Function, new: Function) -> Iterator[str]:
    """A plain function in the place of an object's method, which another object may override."""
    before, after = (
        {ast.unparse(node.func) for node in ast.walk(side) if isinstance(node, ast.Call)}
        for side in (old, new)
    )
    names = (node for node in ast.walk(new) if isinstance(node, ast.Name))
    gained = after - before - {node.id for node in names if isinstance(node.ctx, ast.Store)}
    for method in sorted(before - after):
        if method.startswith("self.") and (name := method.rpartition(".")[2]) in gained:
            yield f"calling `{name}` for `{method[:50]}`"


def _truth_for_none(old: Function, new: Function) -> Iterator[str]:
    """`if x` for `if x is not None`, or the reverse. They part on an object that is false."""
    (old_truths, old_nones), (new_truths, new_nones) = _tested(old), _tested(new)
    for value in sorted((old_truths - new_truths) & (new_nones - old_nones)):
        yield f"testing `{value[:40]}` for `None`, and not for its truth"
    for value in sorted((new_truths - old_truths) & (old_nones - new_nones)):
        yield f"testing `{value[:40]}` for its truth, and not for `None`"


def _tested(function: Function) -> tuple[set[str], set[str]]:
    """What is tested for its truth, and what for being `None`."""
    truths: list[ast.expr] = []
    nones: list[ast.expr] = []
    for node in ast.walk(function):
        match node:
            case ast.If(test) | ast.IfExp(test) | ast.While(test):
                truths += test.values if isinstance(test, ast.BoolOp) else [test]
            case ast.UnaryOp(ast.Not(), value):
                truths.append(value)
            case ast.BoolOp(_, [*values, _]):
                truths += values
            case ast.Compare(value, [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
                nones.append(value)
    return set(map(ast.unparse, truths)), set(map(ast.unparse, nones))


def _from_the_other_end(old: Function, new: Function) -> Iterator[str]:
    before, after = _taken(old), _taken(new)
    for items, is_backward in sorted(before - after):
        if (items, not is_backward) in after - before:
            yield f"taking the items of `{items[:40]}` from the other end"


def _taken(function: Function) -> set[tuple[str, bool]]:
    """The collections that it goes through or takes from, and whether the last item is first."""
    found = set()
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Attribute(items, "pop"), []) | ast.Call(
                ast.Name("reversed"), [items]
            ):
                found.add((ast.unparse(items), True))
            case (
                ast.Call(ast.Attribute(items, "pop"), [ast.Constant(0)])
                | ast.Call(ast.Attribute(items, "popleft"))
                | ast.For(iter=items)
            ):
                found.add((ast.unparse(items), False))
    return found
