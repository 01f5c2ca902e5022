"""Trees and outlines of syntax that may be newer than the Python that runs the tests."""

import ast
import json
import subprocess

import pytest

from techlead.syntax.fences import find_blocks
from techlead.syntax.imports import add_import, parse_import
from techlead.syntax.lexing import Kind, scan
from techlead.syntax.newer.nodes import unparse
from techlead.syntax.outline import outline, syntax_error
from techlead.syntax.parsing import parse_python
from tests.support.pythons import NEWEST_PYTHON, needs_newest_python

DIFFERENT = [
    "def f(x): pass",
    "def f[T](x): pass",
    "def f[U](x): pass",
    "def f[*T](x): pass",
    "def f[**T](x): pass",
    "def f[T: int](x): pass",
    "def f[T = int](x): pass",
    "def f[T: (int, str) = int, *Ts = *tuple[int], **P = [int],](x): pass",
    "async def f[\n    T,  # é\n\n    U: 'é'\n](x): return x",
    "class C(B): pass",
    "class C[T](B): pass",
    "X = int",
    "type X = int",
    "type X[T] = int",
    "if é: type X[T = str] = (\n    é | T\n); y",
    "import a",
    "lazy import a",
    "from . import a",
    "lazy from . import (a,\n    )",
    "try: a\nexcept A, B: b",
    "try: a\nexcept* A, B: b",
    "[a for a in b]",
    "[*a for a in b]",
    "{*a for a in b}",
    "{**a for a in b}",
    "f(*a or b for a in c)",
    "[*t'{a}' for a in t'']",
    "match x:\n    case 1: pass",
    "match x:\n    case +1: pass",
    "match x:\n    case -1: pass",
    "match x:\n    case {+1: C(a=+2.0)} if +a: pass",
    "f'{a}'",
    "t(f'{a}')",
    "t'{a}'",
    "t'{ a}'",
    "t'{a }'",
    "t'{b}'",
    "t'{a!r}'",
    "t'{a=}'",
    "t'{a:>{b}}'",
    "t'{{a}}'",
    r"t'\n{a}'",
    r"rt'\n{a}'",
    "t'é{a, b}' t'''\n'{(lambda: 1)}{ {1} }'''.c",
    'f"{a["k"]}" + b',
    'f"{a["#"]!r:>{w}}" "(" f"{é = }"',
    r'''f"{"\\".join(a)}\N{EM DASH}"''',
    r'''f"{"\0".join(a)}\N{EM DASH}"''',
    'f"{f"{f"{a}"}"}"',
    'f"{a  # why\n    + b}"; c',
]
BROKEN = [
    "def f[](x): pass",
    "def f[T(x): pass",
    "def f[T U](x): pass",
    "def f[*T: int](x): pass",
    "def f[T = ](x): pass",
    "def f[T]: pass",
    "def f[T](x):\nreturn x",
    "type X = ",
    "type X = int, str",
    "type X.y = int",
    "f = lambda: type X = int",
    "lazy import",
    "lazy x = 1",
    "try: a\nexcept A, B as error: b",
    "[**a for a in b]",
    "[*a or b for a in c]",
    "{*a: 1 for a in b}",
    "t'{a}' 'b'",
    "t'{a}' f'{b}'",
    "t'{a}' = 1",
    "t'{}'",
    "t'{a'",
    "t'a}'",
    "t'{a!x}'",
    "t'{a b}'",
    "t'{a}\0'",
    "ft'{a}'",
    'f"{a["k"}"',
    "match x:\n    case +a: pass",
]
_PLACES = """
import ast
def places(tree):
    kinds = (ast.Name, ast.Attribute, ast.Call, ast.Tuple, ast.UnaryOp, ast.alias, ast.stmt)
    nodes = [node for node in ast.walk(tree) if isinstance(node, kinds)]
    return sorted(
        [node.lineno, node.col_offset, node.end_lineno, node.end_col_offset]
        for node in nodes
        if not hasattr(node, "parts")
    )
"""
_ASK_PYTHON = f"""{_PLACES}
import json, sys
def read(text):
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return None
    return [ast.dump(tree), places(tree)]
print(json.dumps([read(text) for text in json.load(sys.stdin)]))
"""


def dump(text):
    return ast.dump(parse_python(text))


def read_by_the_newest_python(texts):
    command = [NEWEST_PYTHON, "-I", "-c", _ASK_PYTHON]
    return json.loads(subprocess.check_output(command, input=json.dumps(texts), text=True))


def test_texts_that_differ_have_different_trees():
    assert len({dump(text) for text in DIFFERENT}) == len(DIFFERENT)


@pytest.mark.parametrize("text", DIFFERENT)
def test_a_tree_is_written_back_as_the_same_code(text):
    tree = parse_python(text)
    assert syntax_error(text) is None
    assert ast.unparse(tree)
    assert dump(unparse(tree)) == ast.dump(tree)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("def f[T:int](x): pass", "def f[\n    T: int,  # why\n](x):\n    pass"),
        ("t'a{b}'", 't"a" t"""{b}"""'),
        ("f'{a[\"k\"]:>3}b'", 'f"{a["k"]:>3}" "b"'),
        ("try: a\nexcept (A, B): b", "try: a\nexcept A, B: b"),
        ("type X = int\ny = 1\n", "\ufefftype X = int\r\ny = 1\r\n"),
    ],
)
def test_layout_and_quotes_make_no_difference(one, other):
    assert dump(one) == dump(other)


@pytest.mark.parametrize("text", BROKEN)
def test_broken_code_is_still_an_error(text):
    assert syntax_error(f"type Sound = int\n{text}\n", whole_file=False)


def test_an_error_is_reported_at_its_own_line_as_written():
    error = syntax_error("def f[\n    T\n](x):\n    return t'{x}' +\n")
    assert (error.lineno, error.text) == (4, "    return t'{x}' +")
    assert syntax_error("type X = int\nbreak\n").lineno == 2
    assert syntax_error("match x:\n    case t'a': pass\n").lineno == 2


def test_names_in_and_after_newer_syntax_have_their_true_positions():
    text = (
        "lazy import é\ndef f[T: one = 'é',\n  U = two](x: three):\n"
        "    type X[V] = 'é' | four; five\n"
        '    return t"é{six!r:{seven}}" + f"{"é" +\n  eight}" + [*nine for x in ten]\n'
    )
    names = [node for node in ast.walk(parse_python(text)) if isinstance(node, ast.Name)]
    found = {node.id for node in names if ast.get_source_segment(text, node) == node.id}
    assert found >= {"one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}


def test_soft_keywords_are_still_names():
    text = "from lazy import type\ntype = lazy = t\ntype[x] = 1\nraise lazy from type\ncase + 1\n"
    assert list(map(ast.dump, parse_python(f"{text}t''").body[:-1])) == list(
        map(ast.dump, ast.parse(text).body)
    )


@needs_newest_python
def test_the_newest_python_reads_these_texts_the_same_way():
    scope = {}
    exec(_PLACES, scope)
    trees = [parse_python(text) for text in DIFFERENT]
    theirs = read_by_the_newest_python(DIFFERENT)
    written_back = read_by_the_newest_python([unparse(tree) for tree in trees])
    assert [tree for tree, _ in written_back] == [tree for tree, _ in theirs]
    for text, tree, (_, places) in zip(DIFFERENT, trees, theirs, strict=True):
        assert scope["places"](tree) == places, text
    assert read_by_the_newest_python(BROKEN) == [None] * len(BROKEN)


def test_a_field_with_quotes_and_line_breaks_is_part_of_its_string():
    lines = scan('a = f"{b["#("]}"  # c\nd = t"{\nreturn_value}"\ne = 1\n')
    assert [line.kind for line in lines] == [Kind.START, Kind.START, Kind.IN_STRING, Kind.START]
    assert (lines[0].code, lines[0].comment) == ('a = f"""""""""""  ', "# c")


def test_a_field_left_open_hides_no_later_line():
    text = 'a = f"{b"\ndef g():\n    return f"{c}" + "}"\n'
    assert [statement.bound_name for statement in outline(text).statements] == ["a", "g"]


def test_the_outline_knows_lazy_imports_and_aliases():
    lazy, alias, variable = outline("lazy import a\ntype X[T] = int\ntype = 1\n").statements
    assert lazy.is_import
    assert (alias.bound_name, variable.bound_name) == ("X", "type")


@pytest.mark.parametrize(
    ("text", "added", "expected"),
    [
        ("lazy import json\n", "import json", "lazy import json\n"),
        ("import os\n", "lazy import re", "import os\nlazy import re\n"),
        ("lazy from a import b\n", "lazy from a import c", "lazy from a import b, c\n"),
        ("lazy from a import b\n", "from a import c", "lazy from a import b\nfrom a import c\n"),
    ],
)
def test_an_import_stays_as_lazy_as_it_was(text, added, expected):
    assert add_import(text, parse_import(added)[0]) == expected


def test_a_reply_without_a_fence_may_start_with_a_generic_function():
    code = "def first[T](items: list[T]) -> T:\n    return items[0]\n"
    assert [block.code for block in find_blocks(f"Here it is:\n\n{code}")] == [code]
