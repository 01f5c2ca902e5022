"""What a change does to the names that other code can use, and which files may use them."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from techlead.core.changes import FileChange
from techlead.guard.analysis.nodes import Function, last_name
from techlead.guard.analysis.source import Source
from techlead.workspace.modules import module_stem

_CALLED_THROUGH_THE_CLASS = {"__init__", "__new__", "__call__"}


@dataclass(frozen=True)
class InterfaceChange:
    """How the names that a change's files offer differ afterwards."""

    altered: frozenset[str]
    """Names that are gone, or that are called differently now."""
    retyped: frozenset[str]
    """Names whose type hints differ."""
    modules: frozenset[str]
    """The last part of the name of each changed module."""
    changes_hints: bool

    def users(self, texts: Mapping[Path, str]) -> list[Path]:
        """The files that mention an affected name, the likeliest to break first."""
        if not (names := self.altered | self.retyped):
            return []
        affected, altered, module = _any_of(names), _any_of(self.altered), _any_of(self.modules)

        def rank(path: Path) -> tuple[bool, bool, Path]:
            return not altered.search(texts[path]), not module.search(texts[path]), path

        def mentions(text: str) -> bool:
            # The plain search is many times faster, and rules out nearly every file.
            return any(name in text for name in names) and bool(affected.search(text))

        return sorted((path for path, text in texts.items() if mentions(text)), key=rank)


def interface_change(change: FileChange, old: Source, new: Source) -> InterfaceChange:
    """The change to one file's interface. Without both trees, any user of the module may break."""
    module = module_stem(change.before.path)
    modules = frozenset({module})
    altered, retyped = {module} if change.deletes else set(), set()
    if not (old.parses and new.parses):
        return InterfaceChange(frozenset(altered), modules, modules, changes_hints=False)
    before, after = _surface(old), _surface(new)
    for key, forms in before.items():
        name = key[-2] if key[-1] in _CALLED_THROUGH_THE_CLASS and len(key) > 1 else key[-1]
        now = after.get(key, set())
        if {shape for shape, _ in forms} != {shape for shape, _ in now}:
            altered.add(name)
        elif forms != now:
            retyped.add(name)
    for key in after.keys() - before.keys():
        if key[-1] in _CALLED_THROUGH_THE_CLASS and key[:-1] in before:
            altered.add(key[-2])
    # These bring in or let out names that the file does not spell.
    if "*" in altered or "__all__" in altered:
        altered = altered - {"*", "__all__"} | {module}
    changes_hints = _hints(_may_have_hints(old.tree)) != _hints(_may_have_hints(new.tree))
    return InterfaceChange(frozenset(altered), frozenset(retyped), modules, changes_hints)


def combined(changes: Sequence[InterfaceChange]) -> InterfaceChange:
    """The changes to several files' interfaces, as one."""
    return InterfaceChange(
        frozenset(name for change in changes for name in change.altered),
        frozenset(name for change in changes for name in change.retyped),
        frozenset(name for change in changes for name in change.modules),
        any(change.changes_hints for change in changes),
    )


def _any_of(names: frozenset[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, names)) or '(?!)'})\b")


def _may_have_hints(parent: ast.AST) -> Iterator[ast.AST]:
    """The nodes that can carry a type hint. Expressions, which are most of a tree, hold none."""
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, ast.expr):
            yield node
            yield from _may_have_hints(node)


def _hints(nodes: Iterable[ast.AST]) -> list[str]:
    hints = (getattr(node, "annotation", None) or getattr(node, "returns", None) for node in nodes)
    return [ast.unparse(hint) for hint in hints if hint]


def _surface(source: Source) -> dict[tuple[str, ...], set[tuple[str, str]]]:
    """The shape and the hints of each definition, by its dotted name."""
    found = defaultdict(set)
    for key, shape, hints in _definitions(source.tree, ()):
        found[key].add((shape, hints))
    return dict(found)


def _definitions(
    parent: ast.AST, scope: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], str, str]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Function):
            yield (*scope, node.name), _call_shape(node), str(_hints([node, *ast.walk(node.args)]))
            for inner in ast.walk(node) if scope else ():
                if isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Store):
                    yield (*scope, inner.attr), "", ""
        elif isinstance(node, ast.ClassDef):
            yield (*scope, node.name), _class_shape(node), ""
            yield from _definitions(node, (*scope, node.name))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                origin = f"{getattr(node, 'module', '')}.{alias.name}"
                yield (*scope, (alias.asname or alias.name).partition(".")[0]), origin, ""
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            shape = ast.unparse(parent) if node.id == "__all__" else ""
            yield (*scope, node.id), shape, str(_hints([parent]))
        else:
            yield from _definitions(node, scope)


def _call_shape(function: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    given = function.args
    groups = (given.posonlyargs, given.args, given.kwonlyargs)
    names = [[parameter.arg for parameter in group] for group in groups]
    optional = (len(given.defaults), [default is not None for default in given.kw_defaults])
    decorators = [last_name(decorator) for decorator in function.decorator_list]
    return str((type(function), names, optional, bool(given.vararg), bool(given.kwarg), decorators))


def _class_shape(node: ast.ClassDef) -> str:
    head = [ast.unparse(part) for part in (*node.bases, *node.keywords, *node.decorator_list)]
    # Only a base or a decorator can turn fields into a constructor's parameters.
    fields = [
        (last_name(member.target), member.value is None)
        for member in node.body
        if isinstance(member, ast.AnnAssign) and head
    ]
    return str((head, fields))
