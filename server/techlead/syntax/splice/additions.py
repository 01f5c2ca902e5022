"""Adding an answer that holds only new definitions or fields to the code that it left out."""

from collections.abc import Sequence

from techlead.core.document import Span
from techlead.core.intent import Allowance
from techlead.syntax.imports import add_import, parse_imports
from techlead.syntax.indentation import dedent, indent
from techlead.syntax.losses.definitions import match_definitions, most_alike
from techlead.syntax.losses.steps import Step
from techlead.syntax.losses.words import words_of
from techlead.syntax.outline import Outline, Statement, in_scope, outline
from techlead.syntax.target import Target

_MEMBERS = words_of(["function", "method", "class", "field", "attribute", "constant", "property"])


def with_additions(target: Target, code: str, may_go: Allowance) -> str | None:
    """The selection with `code` added to it. None unless that is clearly what was meant.

    A new statement in a function is never added, since its place there decides what it does.
    """
    is_in_a_function = any(scope.is_function for scope in target.scopes)
    if may_go.scope != "addition" or is_in_a_function:
        return None
    old, new = outline(target.code), outline(code)
    old_block = old.statements
    new_block = [statement for statement in new.statements if not statement.is_import]
    if len(new_block) == 1 and (owner := _same_class(new_block[0], old_block)):
        old_block, new_block = owner.children, list(new_block[0].children)
    members = [part for part in new_block if not part.is_string and not part.is_placeholder]
    old_names = {name for part in in_scope(old_block) for name in _names(part)}
    new_names = {name for part in members for name in _names(part)}
    is_only_new = members and all(map(_names, members)) and old_names.isdisjoint(new_names)
    is_asked_for = may_go.topics & (words_of(new_names) | _MEMBERS)
    if not old_names or not is_only_new or not is_asked_for or _is_renamed(old, new, may_go):
        return None
    text = _inserted(old, old_block, new, members)
    imports = [statement.source for statement in new.statements if statement.is_import]
    for imported in parse_imports(imports):
        text = add_import(text, imported)
    return text


def _same_class(new: Statement, block: Sequence[Statement]) -> Statement | None:
    """The class that `new` repeats, with the same bases and decorators."""
    heads = [part.head_key for part in (*new.decorators, new)]
    twins = (old for old in block if [part.head_key for part in (*old.decorators, old)] == heads)
    return next(twins, None) if new.is_class else None


def _names(statement: Statement) -> frozenset[str]:
    step = Step(statement, None)
    return step.binds if step.role in ("def", "=") else frozenset()


def _is_renamed(old: Outline, new: Outline, may_go: Allowance) -> bool:
    """Whether the answer is the old code under a name that nobody asked for."""
    matching = match_definitions(old, new)
    unasked = [added for added in matching.added if not words_of([added.own_name]) & may_go.topics]
    return any(most_alike([gone for gone, _ in matching.gone], unasked))


def _inserted(
    old: Outline, block: Sequence[Statement], new: Outline, members: Sequence[Statement]
) -> str:
    """Fields go after the last field, and definitions after the last of either."""
    margin, lines = block[0].indent, [f"{line.text}\n" for line in old.lines]
    gap = "\n" if margin else "\n\n"
    last = max((index for index, part in enumerate(block) if _names(part)), default=-1)
    first_definition = next((index for index, part in enumerate(block) if part.name), len(block))
    fields = [part for part in block[:first_definition] if _names(part)]
    has_definitions = any(member.name for member in members)
    after = fields[-1] if fields and not has_definitions else block[last]
    added, previous = "", after
    for member in members:
        # A comment above the first may only say that the old code goes there.
        span = member.span if member is members[0] else new.with_comments_above(member)
        added += gap if member.name or previous.name else ""
        added += indent(dedent(new.text(span)), margin)
        previous = member
    return "".join(lines[: after.span.stop]) + added + old.text(Span(after.span.stop, len(lines)))
