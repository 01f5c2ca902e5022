"""Which declarations a change touches: classes' bodies, decorators, and parameters' names."""

import ast
from collections.abc import Iterator
from typing import Any

from techlead.guard.analysis.nodes import Function
from techlead.guard.analysis.symbols import Symbols, is_private
from techlead.guard.checks.behavior.plan import Plan

_FOR_TOOLS = ("__slots__", "__doc__", "__test__")


def declarations_of(plan: Plan) -> dict[str, Any]:
    """What the probe is to read from each version once it is imported."""
    sides = (plan.old, plan.new)
    shared = [name for name in plan.old.classes if name in plan.new.classes]
    decorated = [
        name
        for name in plan.changed
        if all(name in side.functions or name in side.classes for side in sides)
        and _decorators(plan.old, name) != _decorators(plan.new, name)
    ]
    # A class is also what its bases, its inner classes and its methods' decorators make it.
    touched = {name for name in shared if plan.old.fingerprint(name) != plan.new.fingerprint(name)}
    touched |= {name for name in shared if plan.old.mentions(name) & set(plan.changed)}
    touched |= {
        name.rpartition(".")[0] for name in (*touched, *decorated, *_added_or_removed(plan))
    }
    classes = {
        name: _attributes(name, plan) for name in shared if name in touched and not is_private(name)
    }
    is_served = any(_decorators(side, name) for side in sides for name in plan.changed)
    return {
        "classes": classes,
        "decorators": [
            {
                name: _decorators(side, name)
                for name in decorated
                if name in side.functions or not _is_data(side, name)
            }
            for side in sides
        ],
        "has_routes": is_served or bool(plan.left_out),
    }


def renamed_parameters(plan: Plan) -> Iterator[tuple[str, str]]:
    """Each public function of which a parameter lost its name, and that in words."""
    for name in plan.changed:
        if not is_private(name) and name in plan.old.functions and name in plan.new.functions:
            before, after = (_by_name(side.functions[name]) for side in (plan.old, plan.new))
            gone = [parameter for parameter in before if parameter not in (*after, "self", "cls")]
            if gone and (name.endswith("__init__") or not name.endswith("__")):
                yield (
                    name,
                    f"{name} no longer takes `{gone[0]}` by that name, as callers may pass it",
                )


def _by_name(function: Function) -> list[str]:
    return [parameter.arg for parameter in (*function.args.args, *function.args.kwonlyargs)]


def _added_or_removed(plan: Plan) -> list[str]:
    return [name for name in plan.changed if (name in plan.old.parts) != (name in plan.new.parts)]


def _attributes(owner: str, plan: Plan) -> list[str]:
    names = (name.rpartition(".") for name in sorted(plan.old.variables | plan.new.variables))
    return [
        last
        for home, _, last in names
        if home == owner and not is_private(last) and last not in _FOR_TOOLS
    ]


def _is_data(symbols: Symbols, name: str) -> bool:
    """Whether it is a data class, whose decorator shows in its fields and options."""
    return any("dataclass" in callee for callee, _ in _decorators(symbols, name))


def _decorators(symbols: Symbols, name: str) -> list[tuple[str, str | None]]:
    """The source of each decorator's name, and of its arguments."""
    definition = symbols.functions.get(name) or symbols.classes.get(name)
    return [
        (ast.unparse(node.func), ", ".join(map(ast.unparse, (*node.args, *node.keywords))))
        if isinstance(node, ast.Call)
        else (ast.unparse(node), None)
        for node in (definition.decorator_list if definition else ())
    ]
