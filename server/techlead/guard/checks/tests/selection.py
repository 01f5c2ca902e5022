"""Leaving out the tests that never enter the code that a change edits."""

import ast
import builtins
import copy
import re
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from techlead.core.document import split_lines
from techlead.core.tests_naming import belongs_to_tests
from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.nodes import Function
from techlead.guard.checks.tests.related import is_star_imported
from techlead.guard.checks.tests.running import Report
from techlead.guard.submission import Submission

_QUICK_SECONDS = 2
_FEW_TESTS, _SECONDS_FOR_FEW = 30, 10
"""A suite that is so quick, or so small, is run whole. Leaving tests out would save little."""


def edited_functions(submission: Submission) -> tuple[tuple[Path, str], ...]:
    """The functions whose bodies were edited. Empty if anything else may have changed."""
    functions, root = [], submission.project.root
    for file in submission.analysis.files:
        is_code = file.path.suffix == ".py" and file.change.before.exists
        is_test = belongs_to_tests(file.path, root)
        if not is_code or is_test or file.change.deletes or not (names := _edited_bodies(file)):
            return ()
        if _adds_an_import(file) and is_star_imported(file.path, root, submission.new_files):
            return ()
        functions += [(file.path, name) for name in sorted(names)]
    return () if submission.old_data else tuple(functions)


def unaffected_tests(old: Report, edited: Collection[tuple[Path, str]]) -> frozenset[str]:
    """The tests of `old` that would do just the same after an edit to these functions."""
    limit = _SECONDS_FOR_FEW if len(old.results) <= _FEW_TESTS else _QUICK_SECONDS
    if old.seconds < limit or not is_contained(old, edited):
        return frozenset()
    entered = old.dependence
    others = frozenset(t for t in old.results if t in entered and entered[t].isdisjoint(edited))
    # If no test enters it, it may run in a way that cannot be seen.
    return others if len(others) < len(old.results) else frozenset()


def is_contained(run: Report, edited: Collection[tuple[Path, str]]) -> bool:
    """Whether, in that run, these functions had no effect beyond the tests that entered them."""
    shared = run.dependence.get(None)
    is_known = shared is not None and bool(edited) and run.traced.issuperset(edited)
    return is_known and not (shared or set()).intersection(edited)


def _edited_bodies(file: FileAnalysis) -> set[str]:
    """The functions whose bodies were edited. Empty if what an import shows has changed too."""
    if not (file.old.parses and file.new.parses):
        return set()
    kept = [node for node in file.new.tree.body if not _is_harmless_addition(node, file.old.text)]
    old, new = (list(_parts(body, "")) for body in (file.old.tree.body, kept))
    if [name for name, _ in old] != [name for name, _ in new]:
        return set()
    was_lines, now_lines = split_lines(file.old.text), split_lines(file.new.text)
    edited = set()
    for (name, was), (_, now) in zip(old, new, strict=True):
        if _text_of(was, was_lines) == _text_of(now, now_lines):
            continue
        if _outside(was) != _outside(now):
            return set()
        if isinstance(was, Function) and ast.dump(was) != ast.dump(now):
            edited.add(name)
    return edited


def _adds_an_import(file: FileAnalysis) -> bool:
    old, new = (
        sum(isinstance(node, ast.Import | ast.ImportFrom) for node in source.tree.body)
        for source in (file.old, file.new)
    )
    return new > old


def _is_harmless_addition(node: ast.stmt, old_text: str) -> bool:
    """Whether it is an import or a private function, under names that the file never had."""
    if isinstance(node, Function):
        defaults = (*node.args.defaults, *filter(None, node.args.kw_defaults))
        is_inert = not node.decorator_list and all(isinstance(d, ast.Constant) for d in defaults)
        names = [node.name] if is_inert and re.match("_[^_]", node.name) else []
    elif isinstance(node, ast.Import | ast.ImportFrom) and _is_standard(node):
        names = [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    else:
        return False
    taken = (hasattr(builtins, name) or re.search(rf"\b{name}\b", old_text) for name in names)
    return bool(names) and not any(taken)


def _is_standard(node: ast.Import | ast.ImportFrom) -> bool:
    """Whether it takes names from the standard library. Other imports may register something."""
    if isinstance(node, ast.Import):
        modules = [alias.name for alias in node.names]
    else:
        modules = ["" if node.level or node.names[0].name == "*" else node.module or ""]
    names = {module.partition(".")[0] for module in modules}
    return names <= sys.stdlib_module_names - {"__future__"}


def _parts(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, ast.stmt]]:
    """The statements of a module and of its classes, each with its dotted name if it has one."""
    for node in body:
        name = prefix + getattr(node, "name", "")
        yield name, node
        if isinstance(node, ast.ClassDef):
            yield from _parts(node.body, f"{name}.")


def _text_of(node: ast.stmt, lines: list[str]) -> list[str]:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return lines[first - 1 : node.end_lineno]


def _outside(node: ast.stmt) -> object:
    """All of a statement that shows without running a function, less a class's statements."""
    if not isinstance(node, Function | ast.ClassDef):
        return ast.dump(node)
    head = copy.copy(node)
    head.body = []
    inside = ast.walk(node) if isinstance(node, Function) else ()
    is_generator = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in inside)
    return ast.dump(head), ast.get_docstring(node, clean=False), is_generator
