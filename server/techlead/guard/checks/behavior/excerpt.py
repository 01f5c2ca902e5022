"""The part of a file that a model needs to understand a change."""

import ast

from techlead.guard.analysis.symbols import Symbols
from techlead.guard.checks.behavior.launch import as_python_reads
from techlead.guard.checks.behavior.plan import Plan

_MOST_DEFINITIONS = 20


def excerpt(symbols: Symbols, plan: Plan, text: str) -> str:
    """The changed definitions, their callers, what those use, and how their classes are made."""
    owners = (name.rpartition(".")[0] for name in plan.names)
    names = [*plan.changed, *plan.names, *(f"{owner}.__init__" for owner in owners if owner)]
    lines, shown = as_python_reads(text).split("\n"), set[int]()
    for name in symbols.reached_from(names)[:_MOST_DEFINITIONS]:
        if owner := symbols.classes.get(name.rpartition(".")[0] or name):
            shown.add(owner.lineno)
        for part in symbols.parts.get(name, ()):
            if isinstance(part, ast.stmt):
                first = min(node.lineno for node in (part, *getattr(part, "decorator_list", ())))
                shown.update(range(first, (part.end_lineno or 0) + 1))
    return "\n".join(("```python", *(lines[number - 1] for number in sorted(shown)), "```"))
