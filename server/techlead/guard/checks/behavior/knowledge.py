"""All that can be read from the text about the inputs of the functions to be run."""

import ast
import contextlib
from collections.abc import Sequence
from itertools import islice
from typing import Any

from techlead.guard.analysis.callers import find_callers
from techlead.guard.analysis.nodes import Function
from techlead.guard.analysis.symbols import Symbols, is_private
from techlead.guard.checks.behavior.constants import constants_of
from techlead.guard.checks.behavior.examples import find_examples, recorded_examples
from techlead.guard.checks.behavior.frames import frame_for
from techlead.guard.checks.behavior.likely_types import also_taken, likely_shape, other_classes
from techlead.guard.checks.behavior.probe.shapes import NONE, slot
from techlead.guard.checks.behavior.probe.values import Node
from techlead.guard.checks.behavior.uses import find_uses, parameters
from techlead.guard.submission import Submission

_CALLERS = 12
_COMPANIONS = 8
_OBSERVERS = ("__len__", "__str__", "__iter__", "__getitem__", "__setitem__", "__contains__")


def input_hints(
    submission: Submission, names: Sequence[str], tables: Sequence[Symbols], texts: Sequence[str]
) -> dict[str, Any]:
    """What the probe needs to make inputs for `names`, by dotted name.

    `tables` and `texts` are versions of the module.
    """
    return with_recorded_calls(written_hints(submission, names, tables, texts), submission)


def with_recorded_calls(known: dict[str, Any], submission: Submission) -> dict[str, Any]:
    file = submission.project.name_of(submission.change.before.path)

    def recorded(name: str) -> list[dict[str, Any]]:
        examples = recorded_examples(submission.cache.recorded_calls, file, name)
        return [example.model_dump() for example in examples]

    return {
        name: hints | {"examples": hints["examples"] + recorded(name)}
        for name, hints in known.items()
    }


def written_hints(
    submission: Submission, names: Sequence[str], tables: Sequence[Symbols], texts: Sequence[str]
) -> dict[str, Any]:
    """The part of `input_hints` that needs no run of the tests."""
    first, path = tables[0], submission.change.before.path
    companions = {name: _companions(first, name) for name in names}
    owners = [name.rpartition(".")[0] for name in names if "." in name]
    others = [companion for listed in companions.values() for companion in listed]
    wanted = list(dict.fromkeys([*names, *owners, *others, *list(first.classes)[:20]]))
    key = ("behavior", "callers", path, tuple(names))
    memo = submission.cache.memo
    if key not in memo:
        found = find_callers(submission.project.root, path, [*names, *owners], submission.old_files)
        memo[key] = [text for _, text in islice(found, _CALLERS)]
    written = find_examples(wanted, texts, memo[key])
    known = {}
    for name in wanted:
        signed = f"{name}.__init__" if name in first.classes else name
        uses = find_uses(signed, tables)
        defaults = _defaults(first.functions[signed]) if signed in first.functions else {}
        usage, extras = {}, {}
        for parameter, use in uses.items():
            default = defaults.get(parameter, ...)
            extras[parameter] = also_taken(use) + ([NONE] if default is None else [])
            if type(default) in (bool, int, float, str, bytes):
                usage[parameter] = Node(type(default).__name__)
            else:
                usage[parameter] = frame_for(use, signed, tables) or likely_shape(use)
        known[name] = {
            "usage": usage,
            "extras": extras,
            "classes": {parameter: other_classes(use) for parameter, use in uses.items()},
            "examples": [example.model_dump() for example in written[name]],
            "constants": constants_of([name, *companions[name]], tables) if name in names else [],
            "companions": companions.get(name, []),
            "then": _inner_signature(first.functions.get(name)),
        }
    return known


def _companions(symbols: Symbols, name: str) -> list[str]:
    """The other methods, which put an object into new states, and show the state that it is in."""
    owner = name if name in symbols.classes else name.rpartition(".")[0]
    function = symbols.functions.get(name)
    decorators = set(map(ast.unparse, function.decorator_list)) if function else set()
    if not owner or decorators & {"staticmethod", "classmethod"}:
        return []
    methods = [
        method
        for method in symbols.methods(owner)
        for last in [method.rpartition(".")[2]]
        if method != name and not is_private(last) and (last[0] != "_" or last in _OBSERVERS)
    ]
    used = symbols.mentions(name)
    return sorted(methods, key=lambda method: -len(symbols.mentions(method) & used))[:_COMPANIONS]


def _defaults(function: Function) -> dict[str, Any]:
    given = function.args
    pairs = (
        *zip(reversed(given.posonlyargs + given.args), reversed(given.defaults), strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    )
    found = {}
    for parameter, default in pairs:
        with contextlib.suppress(ValueError, TypeError):
            found[parameter.arg] = ast.literal_eval(default) if default else ...
    return found


def _inner_signature(function: Function | None) -> Node | None:
    """The parameters of the function that `function` makes and returns, if it does."""
    if function is None or not function.body or not isinstance(function.body[-1], ast.Return):
        return None
    result = function.body[-1].value
    inner = {
        statement.name: statement for statement in function.body if isinstance(statement, Function)
    }
    made: Any = result if isinstance(result, ast.Lambda) else inner.get(getattr(result, "id", ""))
    if made is None:
        return None
    names = [
        name
        for name in parameters(made)
        if name not in {parameter.arg for parameter in made.args.kwonlyargs}
    ]
    return Node("call", "", tuple(slot("positional", name, Node("unknown")) for name in names))
