"""Leaving out the tests that never enter the code that a change edits."""

import ast
import copy
import re
import sys
from collections.abc import Iterator

from techlead.core.document import split_lines
from techlead.core.tests_naming import belongs_to_tests
from techlead.guard.analysis.change import FileAnalysis
from techlead.guard.analysis.nodes import Function
from techlead.guard.checks.tests.running import Report
from techlead.guard.submission import Submission

_FEW_TESTS, _QUICK_SECONDS = 30, 10
"""So small a suite is run whole, since its start takes longer than its tests."""


def unaffected_tests(old: Report, submission: Submission) -> frozenset[str]:
    """The tests of `old` that would do just the same on the new code."""
    is_small = len(old.results) <= _FEW_TESTS and old.seconds < _QUICK_SECONDS
    if is_small or old.timed_out or None not in old.dependence or submission.old_data:
        return frozenset()
    functions = set()
    for file in submission.analysis.files:
        is_code = file.path.suffix == ".py" and file.change.before.exists
        is_test = belongs_to_tests(file.path, submission.project.root)
        if not is_code or is_test or file.change.deletes or not (names := _edited_bodies(file)):
            return frozenset()
        functions |= {(file.path, name) for name in names}
    if not functions <= old.traced or functions & old.dependence[None]:
        return frozenset()
    others = frozenset(t for t in old.results if not functions & old.dependence.get(t, functions))
    # If no test enters it, it may run in a way that cannot be seen.
    return others if len(others) < len(old.results) else frozenset()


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
    return bool(names) and not any(re.search(rf"\b{name}\b", old_text) for name in names)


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
