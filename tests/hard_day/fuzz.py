"""Fuzzing the reply parser and the splicer: `make fuzz`. Each find becomes a test in workspace/."""

import ast
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["techlead"]):
    from techlead.core.document import Document, Span
    from techlead.core.errors import InputError
    from techlead.syntax.errors import SpliceError
    from techlead.syntax.fences import fence, find_blocks
    from techlead.syntax.splice.blocks import is_answered
    from techlead.syntax.splice.selection import splice
    from techlead.syntax.target import find_target

# Bytes from 128 up stand for these, since random bytes seldom spell Python.
WORDS = (
    *("```python\n", "\n```\n", "~~~", "<think>", "</think>\n", "Here it is:\n", "\n    ", "\n\t"),
    *("def f(x):", "def g():", "async ", "class C:", "@dec\n", "if x:", "else:", "try:"),
    *("except E:", "return x", "x = 1", "pass", "...", "import os\n", "from a import b\n"),
    *("print(f(1))", "  # note", '"""', "'''", "\\\n", "\r\n", "é😀", "\u2028", "\n        "),
)
FILES = (
    "",
    'import sys\n\n\ndef f(x):\n    """Doc."""\n    # Why.\n    return x  # note\n\n\ny = 2',
    "class C:\r\n\t@dec\r\n\tdef f(x):\r\n\t\tif x:\r\n\t\t\tx = 1\r\n\t\treturn x\r\n",
)


def spelled(data: bytes) -> str:
    return "".join(chr(byte) if byte < 128 else WORDS[byte % len(WORDS)] for byte in data)


def parsed(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def first_line(statement: ast.stmt) -> int:
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ()))) - 1


def is_among(part: Iterable[str], whole: Iterable[str]) -> bool:
    rest = iter(whole)
    return all(line in rest for line in part)


def try_one(data: bytes) -> None:
    file, start, length = data[:3].ljust(3)
    more, _, answer = data[3:].partition(b"\0")
    text, reply = FILES[file % len(FILES)] + spelled(more), spelled(answer)
    document = Document(Path("/project/app.py"), text)
    find_blocks(reply)
    try:
        target = find_target(document, Span(start % 10, start % 10 + length % 4 + 1))
    except InputError:
        return
    is_answered(target, reply)
    if parsed(text) and target.is_definitions:
        repeated = splice(target, fence(target.code)).change.after
        assert repeated == text, f"Repeating {target.span} of {text!r} gave {repeated!r}"
    try:
        after = splice(target, reply).change.after
    except SpliceError:
        return
    story = f"{reply!r} for {target.span} of {text!r} gave {after!r}"
    # Imports and helpers may come between the other lines, but none of those may go.
    others = document.lines[: target.span.start] + document.lines[target.span.stop :]
    assert is_among("".join(others).rstrip("\r\n"), after), story
    if (old := parsed(text)) and (new := parsed(after)):
        apart = [s for s in old.body if not target.span.overlaps(Span(first_line(s), s.end_lineno))]
        assert is_among(map(ast.dump, apart), map(ast.dump, new.body)), story


if __name__ == "__main__":
    atheris.Setup(sys.argv, try_one)
    atheris.Fuzz()
