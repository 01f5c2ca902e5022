"""Adding a model's tests to a test file, without touching the tests that are there."""

import itertools
import re
from dataclasses import replace

from techlead.core.document import Document, Span
from techlead.syntax.assertions import is_test
from techlead.syntax.errors import SpliceError
from techlead.syntax.imports import Import, add_import, imports_of, parse_imports
from techlead.syntax.indentation import dedent, indent, indent_unit
from techlead.syntax.outline import in_scope, names_in, outline, walk
from techlead.syntax.rewrite import plain_lines, rewrite, stretch
from techlead.syntax.splice.blocks import python_blocks
from techlead.syntax.splice.placement import trim_blank_lines, without
from techlead.syntax.splice.selection import Spliced
from techlead.syntax.target import Target

_MAIN_GUARD = re.compile(r"if\s+__name__\s*==")
_RUNS_A_TEST = re.compile(r"(?:test\w*|print|\w+\.main)\(")


def splice_tests(target: Target, module: str, file: Document, reply: str) -> Spliced:
    """Append the tests in `reply`, which are for `target` in `module`, to `file`."""
    blocks = [dedent(block.code) for block in python_blocks(reply)]
    answer = outline("\n\n".join(blocks))
    existing = outline(file.text)
    in_module = {
        statement.bound_name
        for statement in in_scope(target.file.statements)
        if statement.bound_name
    }
    present = {statement.key for statement in existing.statements if statement.bound_name}
    dropped = [
        statement
        for statement in answer.statements
        # With a copy of the code under test in the file, the tests would never see the real one.
        if statement.name in in_module | set(target.names)
        or statement.is_import
        or statement.key in present
        or _MAIN_GUARD.match(statement.code)
        or _RUNS_A_TEST.match(statement.code)
    ]
    code = trim_blank_lines(without(answer, Span(0, len(answer.lines)), dropped))
    if not any(is_test(statement) for statement in walk(outline(code).statements)):
        raise SpliceError("The answer holds no new test: each is a function named `test_...`.")
    code = _with_free_names(
        code, {statement.name for statement in existing.statements if statement.name}
    )
    code = indent(code, "", indent_unit(existing.statements))

    lines = plain_lines(file)
    guard = next(
        (statement for statement in existing.statements if _MAIN_GUARD.match(statement.code)), None
    )
    position = existing.with_comments_above(guard).start if guard else len(lines)
    above = "".join(lines[:position])
    gap = "\n" * max(0, 3 - (len(above) - len(above.rstrip("\n")))) if above.strip() else ""
    text = above + gap + code + ("\n\n" if guard else "") + "".join(lines[position:])
    new_span = Span(0, code.count("\n")).moved(position + len(gap))

    imports = [
        # Models invent a name such as `your_module` for the code under test.
        replace(imported, module=module) if imported.name in in_module else imported
        for imported in parse_imports(
            [statement.source for statement in dropped if statement.is_import]
        )
    ]
    bound = {imported.binds for imported in (*imports, *imports_of(existing))}
    bound |= {statement.bound_name or "" for statement in outline(text).statements}
    used = names_in(" ".join(re.sub(r"\.\w+", "", line.code) for line in outline(code).lines))
    imports += [Import(module, name) for name in sorted((used & in_module) - bound)]
    imports += [Import(name) for name in sorted((used & {"pytest", "unittest"}) - bound)]
    with_imports = text
    already = {imported.binds for imported in imports_of(existing)} & in_module
    for imported in imports:
        if imported.binds not in already:
            with_imports = add_import(with_imports, imported)
    new_span = stretch(new_span, text, with_imports)
    return Spliced(rewrite(file, with_imports, Span(position, position), new_span))


def _with_free_names(code: str, taken: set[str]) -> str:
    """Rename what would otherwise silently replace an earlier test of the same name."""
    parsed = outline(code)
    lines = [f"{line.text}\n" for line in parsed.lines]
    taken = set(taken)
    for statement in parsed.statements:
        if not (name := statement.name):
            continue
        if name in taken:
            if not any(is_test(part) for part in walk([statement])):
                raise SpliceError(f"The test file already has another `{name}`.")
            stem = f"{name}_" if statement.is_function else name
            numbered = (f"{stem}{number}" for number in itertools.count(2))
            free = next(candidate for candidate in numbered if candidate not in taken)
            head = statement.head.start
            lines[head] = re.sub(rf"\b{name}\b", free, lines[head], count=1)
            name = free
        taken.add(name)
    return "".join(lines)
