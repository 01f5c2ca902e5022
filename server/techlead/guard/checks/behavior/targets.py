"""Which functions a change can have affected, from the two syntax trees."""

import ast
from dataclasses import dataclass

from techlead.guard.checks.behavior.source import Function, Source, is_private, read_source

_CONSTRUCTORS = ("__init__", "__post_init__", "__new__")


@dataclass(frozen=True)
class Targets:
    old: Source
    new: Source
    changed: tuple[str, ...]
    """The names whose own code differs."""
    names: tuple[str, ...]
    """What to run, nearest to the change first. A class stands for its constructor."""
    left_out: dict[str, str]
    """What changed and cannot be run, with why."""
    reworked: tuple[str, ...]
    """Classes that set up their private attributes differently now."""


def find_targets(old_text: str, new_text: str) -> Targets:
    """Raises SyntaxError or ValueError if either text is not Python."""
    old, new = read_source(old_text), read_source(new_text)
    everything = dict.fromkeys([*old.parts, *new.parts])
    changed = [name for name in everything if old.fingerprint(name) != new.fingerprint(name)]
    mentions = {name: old.mentions(name) | new.mentions(name) for name in everything}
    affected = list(changed)
    for cause in affected:
        affected += [
            name
            for name in everything
            if name not in affected and _uses(name, mentions[name], cause)
        ]
    names = [each for name in affected if (each := _runnable(name, old, new))]
    # Constants come last, because a call shows better what a changed one does.
    names.sort(key=lambda name: name in old.variables)
    left_out = {
        name: "it is new, and nothing that was there before uses it"
        for name in changed
        if name in new.functions
        and name not in old.parts
        and not any(_uses(other, mentions[other], name) for other in everything if other != name)
    }
    if list(map(ast.dump, old.loose)) != list(map(ast.dump, new.loose)):
        left_out["the module's top level"] = "it is only run as far as importing runs it"
    reworked = [
        owner
        for owner in old.classes
        if _private_attributes(old, owner) != _private_attributes(new, owner)
    ]
    return Targets(old, new, tuple(changed), tuple(dict.fromkeys(names)), left_out, tuple(reworked))


def _uses(user: str, mentions: set[str], name: str) -> bool:
    owner, _, last = name.rpartition(".")
    if not owner:
        return name in mentions
    if last in _CONSTRUCTORS:
        return user == owner
    is_implicit = last.endswith("__") and owner.rpartition(".")[2] in mentions
    return f".{last}" in mentions or is_implicit


def _runnable(name: str, old: Source, new: Source) -> str | None:
    owner, _, last = name.rpartition(".")
    if owner and last in _CONSTRUCTORS:
        return _runnable(owner, old, new)
    if name in old.variables and name not in old.functions:
        is_shown = not is_private(name) and not owner and not name.startswith("__")
        return name if is_shown and name in new.variables else None
    if name not in old.functions and name not in old.classes:
        return None
    if is_private(name):
        signed = f"{name}.__init__" if name in old.classes else name
        before, after = old.functions.get(signed), new.functions.get(signed)
        if name not in new.parts or _signature(before) != _signature(after):
            return None
    return name


def _signature(function: Function | None) -> object:
    if function is None:
        return None
    given = function.args
    names = [each.arg for each in ast.walk(given) if isinstance(each, ast.arg)]
    kinds = list(map(ast.dump, function.decorator_list))
    return type(function), names, len(given.defaults), len(given.kwonlyargs), kinds


def _private_attributes(source: Source, owner: str) -> tuple[set[str], list[str]]:
    """Their names, and how the constructor and the class body set them."""

    def named(node: ast.AST) -> set[str]:
        found = (
            getattr(each, "attr", None) or getattr(each, "id", "")
            for each in ast.walk(node)
            if isinstance(getattr(each, "ctx", None), ast.Store)
        )
        return {each for each in found if is_private(each)}

    names = {each for method in source.methods(owner) for each in named(source.functions[method])}
    setup = [
        ast.dump(node)
        for name in (owner, *(f"{owner}.{each}" for each in _CONSTRUCTORS))
        for part in source.parts.get(name, ())
        for node in ast.walk(part)
        if isinstance(node, ast.Assign | ast.AnnAssign) and named(node)
    ]
    return names, setup
