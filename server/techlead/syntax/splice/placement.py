"""Sorting an answer's statements by where they belong.

Models wrap a method in its class, repeat the code around it, and add helpers and usage examples.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from techlead.core.document import Span
from techlead.syntax.errors import SpliceError
from techlead.syntax.indentation import dedent
from techlead.syntax.lexing import Kind
from techlead.syntax.outline import Outline, Statement, in_scope, names_in, outline, walk
from techlead.syntax.splice.versions import superseded
from techlead.syntax.target import Target

_SHOWS_OFF = re.compile(r"\b(?:print|assert|__name__|doctest)\b")
_VERSION_LABEL = re.compile(
    r"#\W*(?:after|new|updated|fixed|corrected|improved)(?: (?:version|code))?\W*", re.IGNORECASE
)


@dataclass
class Placement:
    code: str = ""
    """The code that replaces the selection, starting at the left margin."""
    imports: list[str] = field(default_factory=list)
    module_level: list[str] = field(default_factory=list)
    """New helpers and constants for a selection that is itself inside a class or function."""
    left_out: list[str] = field(default_factory=list)
    """The first line of each statement that was taken for a usage example."""


def place(target: Target, code: str) -> Placement:
    answer = outline(code)
    if dropped := superseded(target, answer):
        code = _without_versions(target, answer, dropped)
        answer = outline(code)
    if target.is_whole_file:
        return Placement(trim_blank_lines(code))
    placement = Placement()
    statements = list(answer.statements)
    own = {statement.key for statement in target.statements}
    if target.ancestors or not any(statement.is_import for statement in target.statements):
        imports = [
            statement
            for statement in statements
            if statement.is_import and statement.key not in own
        ]
        placement.imports = [statement.source for statement in imports]
        statements = [statement for statement in statements if statement not in imports]
    if target.is_definitions or not target.ancestors or target.ancestors[-1].is_class:
        code = _place_members(target, answer, statements, placement)
    else:
        code = _place_fragment(target, answer, statements)
    placement.code = dedent(trim_blank_lines(code))
    return placement


def without(answer: Outline, span: Span, dropped: Sequence[Statement]) -> str:
    """The lines of `span`, less `dropped` with their comments and the space after them."""
    gone: set[int] = set()
    for statement in dropped:
        lines = answer.with_comments_above(statement)
        stop = lines.stop
        while stop < len(answer.lines) and answer.lines[stop].kind is Kind.BLANK:
            stop += 1
        gone.update(range(lines.start, stop))
    kept = (number for number in range(span.start, span.stop) if number not in gone)
    return "".join(f"{answer.lines[number].text}\n" for number in kept)


def trim_blank_lines(code: str) -> str:
    return re.sub(r"\A\s*\n", "", code.rstrip() + "\n")


def _without_versions(target: Target, answer: Outline, dropped: Sequence[Statement]) -> str:
    """The answer less `dropped`, and less the comments such as `# After` that set them apart."""
    own = {line.comment for line in target.file.lines}
    return "".join(
        f"{line.text}\n"
        for line in outline(without(answer, Span(0, len(answer.lines)), dropped)).lines
        if line.kind is not Kind.COMMENT
        or line.comment in own
        or not _VERSION_LABEL.fullmatch(line.comment)
    )


def _place_members(
    target: Target, answer: Outline, statements: list[Statement], placement: Placement
) -> str:
    """The new code for selected definitions, or statements directly in a module or class."""
    block, span = answer.statements, Span(0, len(answer.lines))
    if target.is_definitions:
        examples = _usage_examples(target, statements)
        placement.left_out = [example.first_line for example in examples]
        statements = [statement for statement in statements if statement not in examples]
    statements = _without_echoes(target, statements, target.file.statements)
    unwrapped = False
    for scope in target.scopes:
        wrapper = next(
            (statement for statement in statements if _wraps(statement, scope, target)), None
        )
        if wrapper is None:
            continue
        if wrapper.head_key not in (scope.head_key, f"class{scope.name}:"):
            raise _outside(f"the first line of `{scope.name}`")
        beside = [statement for statement in statements if statement is not wrapper]
        if beside and unwrapped:
            raise _outside(f"`{beside[0].first_line}`")
        placement.module_level += [answer.text(answer.with_comments_above(s)) for s in beside]
        block, unwrapped = wrapper.children, True
        span = Span(wrapper.head.stop, wrapper.span.stop)
        has_own_docstring = scope.docstring in target.statements
        statements = [
            statement
            for statement in block
            if has_own_docstring or statement is not wrapper.docstring
        ]
        statements = _without_echoes(target, statements, scope.children)
    if target.scopes and target.scopes[-1].is_class and target.is_definitions and not unwrapped:
        statements = _without_echoes(target, statements, target.scopes[-1].children)
        helpers = [
            statement for statement in statements if _is_module_helper(statement, target, answer)
        ]
        placement.module_level += [answer.text(answer.with_comments_above(s)) for s in helpers]
        statements = [statement for statement in statements if statement not in helpers]
    if target.is_definitions:
        span = _span_of_definitions(target, answer, statements, span)
    return without(answer, span, [statement for statement in block if statement not in statements])


def _span_of_definitions(
    target: Target, answer: Outline, statements: list[Statement], whole: Span
) -> Span:
    """The answer's lines, less the comments around it unless the selection has some there too."""
    if not any(statement.name for statement in statements):
        names = ", ".join(f"`{name}`" for name in target.names)
        raise SpliceError(f"The answer does not define {names}.")
    first, last = target.statements[0], target.statements[-1]
    if target.span.start < first.span.start:
        start = whole.start
    elif target.file.with_comments_above(first) == first.span:
        start = answer.with_comments_above(statements[0]).start
    else:
        start = statements[0].span.start
    if target.span.stop > last.span.stop:
        return Span(start, whole.stop)
    # A comment that ends the body belongs to it, and may admit that code was left out.
    stop = statements[-1].span.stop
    for number in range(stop, whole.stop):
        line = answer.lines[number]
        if line.kind is Kind.COMMENT and len(line.indent) > len(statements[-1].indent):
            stop = number + 1
        elif line.kind is not Kind.BLANK:
            break
    return Span(start, stop)


def _wraps(statement: Statement, scope: Statement, target: Target) -> bool:
    if statement.name != scope.name or not statement.children:
        return False
    # A method may share the name of its class, and a local function that of its parent.
    return scope.name not in target.names or any(
        inner.name == scope.name for inner in walk(statement.children)
    )


def _without_echoes(
    target: Target, statements: list[Statement], block: Sequence[Statement]
) -> list[Statement]:
    """Drop what repeats the selection's neighbors in `block`; refuse what rewrites them."""
    own_keys = {statement.key for statement in target.statements}
    own_names = {
        statement.bound_name for statement in (*in_scope(target.statements), *target.scopes)
    }
    # A key is slow to make, and only definitions of the same name can have the same one.
    in_play = {None, *(statement.name for statement in (*target.statements, *statements))}
    neighbors = [
        neighbor
        for neighbor in in_scope(block)
        if not neighbor.span.overlaps(target.span)
        and not (neighbor.name in in_play and neighbor.key in own_keys)
    ]
    keys = {neighbor.key for neighbor in neighbors if neighbor.name in in_play}
    names = {
        neighbor.bound_name if target.is_definitions else neighbor.name for neighbor in neighbors
    }
    kept = []
    for statement in statements:
        name = statement.bound_name
        if statement.key in keys or (statement.code == "..." and target.is_definitions):
            continue
        if name and name in names and name not in own_names:
            if not _is_a_sketch(statement, neighbors):
                raise _outside(f"`{name}`")
            continue
        kept.append(statement)
    return kept


def _is_a_sketch(statement: Statement, neighbors: Sequence[Statement]) -> bool:
    """Whether `statement` is a neighbor with parts left out, as the prompt's context shows it."""
    if statement.is_stub or statement.code.endswith("= ..."):
        return True
    parts = list(walk([statement]))
    if not statement.is_class and not any(part.code == "..." for part in parts):
        return False
    real = {part.head_key for part in walk(n for n in neighbors if n.name == statement.name)}
    return all(p.head_key in real or p.is_placeholder or p.is_string or p.is_stub for p in parts)


def _usage_examples(target: Target, statements: list[Statement]) -> list[Statement]:
    """Trailing statements that print, assert or call what was just defined."""
    last = max(
        (i for i, statement in enumerate(statements) if statement.name), default=len(statements)
    )
    trailing = statements[last + 1 :]
    defined = {statement.name for statement in statements if statement.name} | set(target.names)
    code = "\n".join(statement.code for statement in walk(trailing))
    if not _SHOWS_OFF.search(code) and not defined & set(re.findall(r"(\w+)\(", code)):
        return []
    body = list(walk(statements[: last + 1]))
    needed = names_in("\n".join(statement.source for statement in body))
    parameters = names_in("\n".join(statement.code for statement in body if statement.name))
    local = parameters | {statement.bound_name for statement in body}
    return [statement for statement in trailing if statement.bound_name not in needed - local]


def _is_module_helper(statement: Statement, target: Target, answer: Outline) -> bool:
    """Whether the answer uses `statement` by a bare name, which cannot reach a class's member."""
    name = statement.bound_name
    if name is None or name in target.names:
        return False
    others = (other for other in answer.statements if other is not statement)
    return any(re.search(rf"(?<![.\w]){name}\b", other.code) for other in walk(others))


def _place_fragment(target: Target, answer: Outline, statements: list[Statement]) -> str:
    """The new code for selected statements inside a function, a loop or the like."""
    function = next((scope for scope in reversed(target.scopes) if scope.is_function), None)
    around = [
        statement
        for statement in walk([function or target.ancestors[0]])
        if not statement.is_string
    ]
    before = [
        statement.head_key for statement in around if statement.head.stop <= target.span.start
    ]
    after = [statement.head_key for statement in around if statement.head.start >= target.span.stop]
    own = [statement.head_key for statement in walk(target.statements) if not statement.is_string]
    wrapper = None
    if function and function.name not in {statement.name for statement in walk(target.statements)}:
        wrapper = next(
            (statement for statement in walk(statements) if statement.name == function.name), None
        )
    given = [
        statement
        for statement in walk([wrapper] if wrapper else statements)
        if not statement.is_string
    ]
    keys = [statement.head_key for statement in given]
    if wrapper:
        head, tail = len(before), len(after)
        if head + tail > len(keys) or keys[:head] + keys[len(keys) - tail :] != before + after:
            raise _outside(f"other lines of `{wrapper.name}`")
    else:
        head = _echoed(before, keys, own)
        tail = _echoed(after[::-1], keys[head:][::-1], own[::-1])
    start, stop = 0, wrapper.span.stop if wrapper else len(answer.lines)
    if head:
        start = given[head - 1].head.stop
        owns_docstring = function is not None and function.docstring in target.statements
        if wrapper and wrapper.docstring and not owns_docstring:
            start = max(start, wrapper.docstring.head.stop)
    if tail:
        stop = answer.with_comments_above(given[-tail]).start
    return without(answer, Span(start, stop), [s for s in answer.statements if s not in statements])


def _echoed(before: list[str], answer: list[str], own: list[str]) -> int:
    """How many of the answer's first lines repeat those that lead up to the selection."""
    for count in range(min(len(before), len(answer) - 1), 0, -1):
        if answer[:count] == before[-count:] and answer[:count] != own[:count]:
            return count
    return 0


def _outside(what: str) -> SpliceError:
    return SpliceError(f"The answer changes {what}, which is outside the selection.")
