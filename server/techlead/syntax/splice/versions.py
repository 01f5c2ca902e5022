"""Finding a name that an answer defines twice, so that one version would shadow the other."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from techlead.syntax.errors import SpliceError
from techlead.syntax.outline import Outline, Statement, names_in, walk
from techlead.syntax.target import Target

_SHARES_ITS_NAME = re.compile(r"overload|register|dispatch|multimethod")
_IS_AN_EXAMPLE = re.compile(r"(?:print|assert)\b")

_Block = Sequence[Statement]


def superseded(target: Target, answer: Outline) -> list[Statement]:
    """The statements of `answer` that are old or repeated copies of another in their block.

    Raises SpliceError if it has two different new versions, since either may be the one meant.
    """
    around = [
        *(ancestor.children for ancestor in reversed(target.ancestors)),
        target.file.statements,
    ]
    is_declarative = not target.ancestors or target.ancestors[-1].is_class
    return list(_superseded_in(answer.statements, around, target.file, answer, is_declarative))


def _superseded_in(
    block: _Block,
    old_blocks: Sequence[_Block],
    file: Outline,
    answer: Outline,
    is_declarative: bool,
) -> Iterator[Statement]:
    """The superseded statements of `block` and of the classes in it.

    `old_blocks` are where the old versions may be, the likeliest first.
    Only a module or a class `is_declarative`: elsewhere, assigning twice is ordinary.
    """
    groups: dict[tuple[str, ...], list[Statement]] = defaultdict(list)
    for statement in block:
        if (statement.name or is_declarative) and (identity := _identity(statement)):
            groups[identity].append(statement)
    for identity, versions in groups.items():
        if len(versions) == 1 and not versions[0].is_class:
            continue
        namesakes = (
            [statement for statement in old if _identity(statement) == identity]
            for old in old_blocks
        )
        old = next(filter(None, namesakes), [])
        is_one_thing = len(old) == 1 or (not old and versions[0].name)
        if len(versions) > 1 and is_one_thing and not _is_used_in_turn(versions, block):
            kept = _new_version(versions, old, file, answer)
            yield from (version for version in versions if version is not kept)
            versions = [kept]
        for version in versions:
            if version.is_class:
                members = [namesake.children for namesake in old]
                yield from _superseded_in(version.children, members, file, answer, True)


def _identity(statement: Statement) -> tuple[str, ...]:
    """A key that versions of one thing share. It is empty for what may rightly share its name."""
    name, decorators = statement.bound_name, [decorator.code for decorator in statement.decorators]
    is_overload = (decorators and statement.is_stub) or any(
        map(_SHARES_ITS_NAME.search, decorators)
    )
    if name in (None, "_") or is_overload or statement.continues_a_clause:
        return ()
    accessors = (decorator for decorator in decorators if decorator.startswith(f"@{name}."))
    return (name or "", "definition" if statement.name else "assignment", *accessors)


def _is_used_in_turn(versions: _Block, block: _Block) -> bool:
    """Whether code that runs before the last version may use an earlier one."""
    name = versions[0].bound_name
    between = block[block.index(versions[0]) + 1 : block.index(versions[-1])]
    running = [
        statement
        for statement in between
        if not statement.is_function and statement not in versions
    ]
    if versions[0].name:
        running = [
            statement
            for statement in running
            if not statement.name and not _IS_AN_EXAMPLE.match(statement.code)
        ]
        return any(name in names_in(statement.source) for statement in walk(running))
    values = [version.source.partition("=")[2] for version in versions[1:]]
    # A function's body waits for a call, but its decorators and defaults are run at once.
    heads = [
        part
        for statement in between
        if statement.is_function
        for part in (*statement.decorators, statement)
    ]
    reads = [*values, *(statement.source for statement in (*walk(running), *heads))]
    # A call can read a global without naming it.
    has_effects = any(not statement.bound_name and not statement.is_import for statement in running)
    return has_effects or any(
        re.search(rf"(?<![\w\"']){name}(?![\w\"'])", source) for source in reads
    )


def _new_version(versions: _Block, old: _Block, file: Outline, answer: Outline) -> Statement:
    """The version that is neither the old text, the old code reworded, nor a sketch."""
    old_texts, old_keys = (
        [_words(file, version) for version in old],
        [version.key for version in old],
    )
    left = [version for version in versions if _words(answer, version) not in old_texts] or versions
    left = [version for version in left if version.key not in old_keys] or left
    left = [version for version in left if not version.is_stub] or left
    if len({version.key for version in left}) > 1:
        raise SpliceError(
            f"The answer has different versions of `{left[0].bound_name}`: give only the one "
            "that is meant."
        )
    # Of equal copies the last is kept, since it may use a new version that stands between them.
    return max(reversed(left), key=lambda version: len(version.span))


def _words(code: Outline, statement: Statement) -> list[str]:
    return code.text(statement.span).split()
