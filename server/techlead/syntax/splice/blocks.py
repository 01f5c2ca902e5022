"""Choosing, among a reply's code blocks, the ones that answer for a selection."""

import re
from dataclasses import replace

from techlead.syntax.errors import SpliceError
from techlead.syntax.fences import Block, find_blocks
from techlead.syntax.indentation import dedent
from techlead.syntax.outline import names_in, outline
from techlead.syntax.splice.corrections import announces_a_correction, may_open_a_correction
from techlead.syntax.splice.diffs import apply_diffs, is_diff
from techlead.syntax.target import Target

_CHATTER_CHARACTERS = 80
_MOST_CHATTER_CHARACTERS = 1000
_END_OF_SENTENCE = re.compile(r"[.!?](?:\s|$)|\n")
_FILE_NAME_COMMENT = re.compile(
    r"""
    \A(\s*(?:\#!.*\n)?)
    [ \t]*(\#[-=*\#\ ]*
      (?:(?:file\ ?(?:name|path)?|path|in|updated):?\ +)?
      `?(?:[a-z]:)?[\w./\\-]+\.py[iw]?`?
      (?:\ \((?:updated|modified|fixed|new)\))?
    [-=*\#:\ ]*)\n(?:[ \t]*\n)*
    """,
    re.VERBOSE | re.IGNORECASE,
)


def python_blocks(reply: str) -> list[Block]:
    return _python_among(find_blocks(reply))


def code_for(target: Target, reply: str) -> str:
    """The first real answer, or its correction, with the imports and helpers of other blocks."""
    blocks = _without_diffs(target, [_cleaned(target, block) for block in find_blocks(reply)])
    codes = [dedent(block.code) for block in blocks]
    wanted = set(target.names)
    answers = [code for code in codes if wanted & _defined(code)]
    answers = answers or [code for code in codes if not _only_imports(code)] or codes
    position = codes.index(next((c for c in answers if not _repeats(target, c)), answers[0]))
    for index in range(position + 1, len(codes)):
        if _corrects(target, blocks[index], codes[position]):
            codes[index] = _corrected(target, codes[position], codes[index])
            codes[position], position = "", index
    defined = _defined(codes[position])
    parts = []
    for index, code in enumerate(codes):
        names = _defined(code)
        is_helper = (
            index < position
            and bool(code)
            and all(statement.name or statement.is_import for statement in outline(code).statements)
        )
        if index == position or _only_imports(code):
            parts.append(code)
        elif not names & defined and (is_helper or names & wanted):
            parts.append(code)
            defined |= names
    return "\n\n".join(sorted(parts, key=lambda code: not _only_imports(code)))


def is_answered(target: Target, partial_reply: str, *, at_once: bool = False) -> bool:
    """Whether the model has given its code and is now only talking about it.

    `at_once` waits only for the first word of the talk, where more would take seconds.
    """
    talk = partial_reply.rpartition("```")[2]
    if partial_reply.count("```") < 2 or not _is_only_talk(talk, at_once):
        return False
    blocks = find_blocks(partial_reply)
    if (
        not blocks
        or blocks[-1].after is None
        or talk.lstrip("`").strip() != blocks[-1].after.strip()
    ):
        return False
    # A triple quote left open means that the last fence may be part of a docstring.
    return any(
        block.is_python
        and all(block.code.count(quotes) % 2 == 0 for quotes in ('"""', "'''"))
        and set(target.names) <= _defined(block.code)
        and not _only_imports(block.code)
        and not _repeats(target, _cleaned(target, block).code)
        and not is_diff(target, block)
        for block in blocks
    )


def _is_only_talk(talk: str, at_once: bool) -> bool:
    """Whether enough has followed a block to tell that no correction is on its way."""
    if len(talk) > _MOST_CHATTER_CHARACTERS:
        return True
    if at_once and not may_open_a_correction(talk):
        return True
    is_long_enough = _END_OF_SENTENCE.search(talk, _CHATTER_CHARACTERS - 1) is not None
    return is_long_enough and not announces_a_correction(talk)


def _python_among(blocks: list[Block]) -> list[Block]:
    if not blocks:
        raise SpliceError("The answer holds no Python code.")
    python = [block for block in blocks if block.is_python]
    if not python:
        raise SpliceError(f"The answer is {blocks[0].language[:30]}, not Python.")
    return python


def _cleaned(target: Target, block: Block) -> Block:
    """`block` without a first comment that only names a file, unless the selection has it."""
    match = _FILE_NAME_COMMENT.match(block.code)
    if match is None or match[2].strip() in map(str.strip, target.code.splitlines()):
        return block
    return replace(block, code=match[1] + block.code[match.end() :])


def _without_diffs(target: Target, blocks: list[Block]) -> list[Block]:
    """The Python blocks. Diffs become the code that they give, unless that is given in full."""
    diffs = [block for block in blocks if is_diff(target, block)]
    if not diffs:
        return _python_among(blocks)
    plain = [block for block in blocks if block.is_python and block not in diffs]
    new = [b for b in plain if not _repeats(target, b.code) and not _only_imports(b.code)]
    full = [block for block in new if set(target.names) <= _defined(block.code)]
    corrections = [block for block in blocks[1:] if announces_a_correction(block.before)]
    last = corrections[-1] if corrections else None
    if last in full or (full and target.names and last not in diffs):
        return plain
    try:
        code = apply_diffs(target, diffs[diffs.index(last) :] if last in diffs else diffs)
    except SpliceError:
        if full and last not in diffs and not any(block.is_python for block in diffs):
            return plain
        raise
    imports = [block for block in plain if _only_imports(block.code)]
    helpers = [block for block in new if block not in full and _defined(block.code)]
    return [*imports, *helpers, Block("python", code, "")]


def _corrects(target: Target, block: Block, first: str) -> bool:
    """Whether `block` is meant to take the place of the earlier answer `first`."""
    if _repeats(target, block.code) or _only_imports(block.code):
        return False
    is_about_it = not target.names or _defined(first) & _defined(block.code)
    return bool(is_about_it) and announces_a_correction(block.before)


def _corrected(target: Target, first: str, correction: str) -> str:
    """`correction`, after the imports, helpers and constants of `first` that it still uses."""
    if (_defined(first) & set(target.names)) - _defined(correction):
        raise SpliceError("The answer corrects only a part of itself: give the code once, whole.")
    answer, new = outline(first), outline(correction).statements
    given = {statement.bound_name or statement.key for statement in new} | _defined(correction)
    # What stands beside statements, unlike beside definitions, is itself being corrected.
    left = [
        statement
        for statement in answer.statements
        if (statement.is_import or (statement.bound_name and target.is_definitions))
        and (statement.bound_name or statement.key) not in given
    ]
    kept: list[str] = []
    for statement in reversed(left):
        names = (
            names_in(statement.code.partition("import ")[2])
            if statement.is_import
            else {statement.bound_name}
        )
        if names & names_in("".join([*kept, correction])):
            kept.insert(0, answer.text(answer.with_comments_above(statement)))
    return "\n\n".join([*kept, correction])


def _defined(code: str) -> set[str]:
    return {name.rpartition(".")[2] for name, _ in outline(code).definitions()}


def _only_imports(code: str) -> bool:
    statements = outline(code).statements
    return bool(statements) and all(statement.is_import for statement in statements)


def _repeats(target: Target, code: str) -> bool:
    """Whether `code` is the selection unchanged, which models like to quote before the new."""
    return code.split() == target.code.split()
