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
    in_module = {each.bound_name for each in in_scope(target.file.statements) if each.bound_name}
    present = {each.key for each in existing.statements if each.bound_name}
    dropped = [
        each
        for each in answer.statements
        # With a copy of the code under test in the file, the tests would never see the real one.
        if each.name in in_module | set(target.names)
        or each.is_import
        or each.key in present
        or _MAIN_GUARD.match(each.code)
        or _RUNS_A_TEST.match(each.code)
    ]
    code = trim_blank_lines(without(answer, Span(0, len(answer.lines)), dropped))
    if not any(is_test(each) for each in walk(outline(code).statements)):
        raise SpliceError("The answer holds no new test: each is a function named `test_...`.")
    code = _with_free_names(code, {each.name for each in existing.statements if each.name})
    code = indent(code, "", indent_unit(existing.statements))

    lines = plain_lines(file)
    guard = next((each for each in existing.statements if _MAIN_GUARD.match(each.code)), None)
    position = existing.with_comments_above(guard).start if guard else len(lines)
    above = "".join(lines[:position])
    gap = "\n" * max(0, 3 - (len(above) - len(above.rstrip("\n")))) if above.strip() else ""
    text = above + gap + code + ("\n\n" if guard else "") + "".join(lines[position:])
    new_span = Span(0, code.count("\n")).moved(position + len(gap))

    imports = [
        # Models invent a name such as `your_module` for the code under test.
        replace(each, module=module) if each.name in in_module else each
        for each in parse_imports([each.source for each in dropped if each.is_import])
    ]
    bound = {each.binds for each in (*imports, *imports_of(existing))}
    bound |= {each.bound_name or "" for each in outline(text).statements}
    used = names_in(" ".join(re.sub(r"\.\w+", "", line.code) for line in outline(code).lines))
    imports += [Import(module, name) for name in sorted((used & in_module) - bound)]
    imports += [Import(name) for name in sorted((used & {"pytest", "unittest"}) - bound)]
    with_imports = text
    already = {each.binds for each in imports_of(existing)} & in_module
    for each in imports:
        if each.binds not in already:
            with_imports = add_import(with_imports, each)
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
            if not any(is_test(each) for each in walk([statement])):
                raise SpliceError(f"The test file already has another `{name}`.")
            numbered = (f"{name}{'_' * statement.is_function}{n}" for n in itertools.count(2))
            free = next(each for each in numbered if each not in taken)
            head = statement.head.start
            lines[head] = re.sub(rf"\b{name}\b", free, lines[head], count=1)
            name = free
        taken.add(name)
    return "".join(lines)
