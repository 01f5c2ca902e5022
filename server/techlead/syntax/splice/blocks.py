"""Choosing, among a reply's code blocks, the ones that answer for a selection."""

from techlead.syntax.errors import SpliceError
from techlead.syntax.fences import Block, find_blocks
from techlead.syntax.indentation import dedent
from techlead.syntax.outline import outline
from techlead.syntax.target import Target

_CHATTER_CHARACTERS = 80


def python_blocks(reply: str) -> list[Block]:
    blocks = find_blocks(reply)
    if not blocks:
        raise SpliceError("The answer holds no Python code.")
    python = [block for block in blocks if block.is_python]
    if not python:
        raise SpliceError(f"The answer is {blocks[0].language[:30]}, not Python.")
    return python


def code_for(target: Target, reply: str) -> str:
    """The first real answer, with imports and helpers that were given in blocks of their own."""
    codes = [dedent(block.code) for block in python_blocks(reply)]
    wanted = set(target.names)
    answers = [code for code in codes if wanted & _defined(code)]
    answers = answers or [code for code in codes if not _only_imports(code)] or codes
    main = next((code for code in answers if not _repeats(target, code)), answers[0])
    position, defined = codes.index(main), _defined(main)
    parts = []
    for index, code in enumerate(codes):
        names = _defined(code)
        is_helper = index < position and all(
            statement.name or statement.is_import for statement in outline(code).statements
        )
        if index == position or _only_imports(code):
            parts.append(code)
        elif not names & defined and (is_helper or names & wanted):
            parts.append(code)
            defined |= names
    return "\n\n".join(sorted(parts, key=lambda code: not _only_imports(code)))


def is_answered(target: Target, partial_reply: str, *, at_once: bool = False) -> bool:
    """Whether the model has given its code and is now only talking about it.

    `at_once` does not wait to see if another block follows, where that would take seconds.
    """
    talk = partial_reply.rpartition("```")[2]
    if len(talk) < (1 if at_once else _CHATTER_CHARACTERS) or partial_reply.count("```") < 2:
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
        and not _repeats(target, dedent(block.code))
        for block in blocks
    )


def _defined(code: str) -> set[str]:
    return {name.rpartition(".")[2] for name, _ in outline(code).definitions()}


def _only_imports(code: str) -> bool:
    statements = outline(code).statements
    return bool(statements) and all(statement.is_import for statement in statements)


def _repeats(target: Target, code: str) -> bool:
    """Models like to quote the old code before they give the new."""
    return code.split() == target.code.split()
