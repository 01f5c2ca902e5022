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
    """Replaces the selection. It starts at the left margin."""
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
        imports = [each for each in statements if each.is_import and each.key not in own]
        placement.imports = [statement.source for statement in imports]
        statements = [each for each in statements if each not in imports]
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
    """For a selection of definitions, or of statements directly in a module or class."""
    block, span = answer.statements, Span(0, len(answer.lines))
    if target.is_definitions:
        examples = _usage_examples(target, statements)
        placement.left_out = [each.first_line for each in examples]
        statements = [each for each in statements if each not in examples]
    statements = _without_echoes(target, statements, target.file.statements)
    unwrapped = False
    for scope in target.scopes:
        wrapper = next((each for each in statements if _wraps(each, scope, target)), None)
        if wrapper is None:
            continue
        if wrapper.head_key not in (scope.head_key, f"class{scope.name}:"):
            raise _outside(f"the first line of `{scope.name}`")
        beside = [each for each in statements if each is not wrapper]
        if beside and unwrapped:
            raise _outside(f"`{beside[0].first_line}`")
        placement.module_level += [answer.text(answer.with_comments_above(s)) for s in beside]
        block, unwrapped = wrapper.children, True
        span = Span(wrapper.head.stop, wrapper.span.stop)
        has_own_docstring = scope.docstring in target.statements
        statements = [each for each in block if has_own_docstring or each is not wrapper.docstring]
        statements = _without_echoes(target, statements, scope.children)
    if target.scopes and target.scopes[-1].is_class and target.is_definitions and not unwrapped:
        statements = _without_echoes(target, statements, target.scopes[-1].children)
        helpers = [each for each in statements if _is_module_helper(each, target, answer)]
        placement.module_level += [answer.text(answer.with_comments_above(s)) for s in helpers]
        statements = [each for each in statements if each not in helpers]
    if target.is_definitions:
        span = _span_of_definitions(target, answer, statements, span)
    return without(answer, span, [each for each in block if each not in statements])


def _span_of_definitions(
    target: Target, answer: Outline, statements: list[Statement], whole: Span
) -> Span:
    """Leave out the comments around the answer, unless the selection has some there too."""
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
    own_keys = {each.key for each in target.statements}
    own_names = {each.bound_name for each in (*in_scope(target.statements), *target.scopes)}
    # A key is slow to make, and only definitions of the same name can have the same one.
    in_play = {None, *(each.name for each in (*target.statements, *statements))}
    neighbors = [
        each
        for each in in_scope(block)
        if not each.span.overlaps(target.span)
        and not (each.name in in_play and each.key in own_keys)
    ]
    keys = {each.key for each in neighbors if each.name in in_play}
    names = {each.bound_name if target.is_definitions else each.name for each in neighbors}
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
    if not statement.is_class and not any(each.code == "..." for each in parts):
        return False
    real = {each.head_key for each in walk(n for n in neighbors if n.name == statement.name)}
    return all(p.head_key in real or p.is_placeholder or p.is_string or p.is_stub for p in parts)


def _usage_examples(target: Target, statements: list[Statement]) -> list[Statement]:
    """Trailing statements that print, assert or call what was just defined."""
    last = max((i for i, each in enumerate(statements) if each.name), default=len(statements))
    trailing = statements[last + 1 :]
    defined = {each.name for each in statements if each.name} | set(target.names)
    code = "\n".join(each.code for each in walk(trailing))
    if not _SHOWS_OFF.search(code) and not defined & set(re.findall(r"(\w+)\(", code)):
        return []
    body = list(walk(statements[: last + 1]))
    needed = names_in("\n".join(each.source for each in body))
    parameters = names_in("\n".join(each.code for each in body if each.name))
    local = parameters | {each.bound_name for each in body}
    return [each for each in trailing if each.bound_name not in needed - local]


def _is_module_helper(statement: Statement, target: Target, answer: Outline) -> bool:
    """A method reaches its class's members through a dot, and everything else without one."""
    name = statement.bound_name
    if name is None or name in target.names:
        return False
    others = (each for each in answer.statements if each is not statement)
    return any(re.search(rf"(?<![.\w]){name}\b", each.code) for each in walk(others))


def _place_fragment(target: Target, answer: Outline, statements: list[Statement]) -> str:
    """For statements inside a function, a loop or the like."""
    function = next((each for each in reversed(target.scopes) if each.is_function), None)
    around = [each for each in walk([function or target.ancestors[0]]) if not each.is_string]
    before = [each.head_key for each in around if each.head.stop <= target.span.start]
    after = [each.head_key for each in around if each.head.start >= target.span.stop]
    own = [each.head_key for each in walk(target.statements) if not each.is_string]
    wrapper = None
    if function and function.name not in {each.name for each in walk(target.statements)}:
        wrapper = next((each for each in walk(statements) if each.name == function.name), None)
    given = [each for each in walk([wrapper] if wrapper else statements) if not each.is_string]
    keys = [each.head_key for each in given]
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
