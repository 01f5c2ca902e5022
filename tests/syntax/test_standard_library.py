"""Real code by many hands. STDLIB_FILES=200 takes a larger sample than the usual one."""

import ast
import os
import random
import sysconfig
import tokenize
from pathlib import Path

import pytest

from techlead.core.document import Document
from techlead.syntax.fences import fence
from techlead.syntax.outline import outline
from techlead.syntax.splice.selection import splice
from techlead.syntax.target import MAX_SELECTION_LINES, find_target

STDLIB = Path(sysconfig.get_path("stdlib"))
# Python's own tests hold files that are wrong on purpose.
LEFT_OUT = {"site-packages", "dist-packages", "test", "tests"}
FILES = sorted(
    str(name)
    for path in STDLIB.rglob("*.py")
    if not LEFT_OUT & set((name := path.relative_to(STDLIB)).parts) and b"def " in path.read_bytes()
)


@pytest.mark.parametrize(
    "name", random.Random(1).sample(FILES, int(os.environ.get("STDLIB_FILES", "12")))
)
def test_it_is_outlined_as_python_parses_it_and_a_repeated_function_changes_no_byte(name):
    with tokenize.open(STDLIB / name) as file:
        document = Document(Path("/project/app.py"), file.read())
    kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    nodes = [node for node in ast.walk(ast.parse(document.text)) if isinstance(node, kinds)]
    definitions = [definition for _, definition in outline(document.text).definitions()]
    assert {
        (definition.name, definition.head.start + 1, definition.span.stop)
        for definition in definitions
    } == {(node.name, node.lineno, node.end_lineno) for node in nodes}
    for definition in definitions:
        if definition.is_function and len(definition.span) <= MAX_SELECTION_LINES:
            target = find_target(document, definition.span)
            change = splice(target, fence(target.code), keep_docstrings=True).change
            assert change.diff(name) == ""
