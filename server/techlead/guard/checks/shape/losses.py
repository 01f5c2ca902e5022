"""What a change elides, stubs or drops. Part of the `shape` check."""

import re
from collections.abc import Iterator

from techlead.core.evidence import Finding, Severity
from techlead.guard.submission import Submission
from techlead.syntax.directives import gives
from techlead.syntax.outline import Statement, definitions, in_scope, names_in, walk
from techlead.syntax.splice.restore import lost_comments

_CODE = (
    r"(?:code|functions?|methods?|class(?:es)?|file|module|logic|implementation|body|imports|"
    r"lines|cases|tests|parts?)"
)
_ELLIPSIS = re.compile(r"#[\s(\[<]*(?:\.\.\.|…)")
_ELISION = re.compile(
    rf"\b(?:rest|remainder) of (?:the |your )?(?:\w+ )?{_CODE}\b"
    rf"|\b(?:existing|remaining|other|previous|original|more) (?:\w+ )?{_CODE}"
    r"\W*(?:$|here|go|remain|stay|unchanged|omitted|as )"
    r"|^#\W*(?:unchanged|no changes?|omitted|snip)\W*$"
    rf"|\b(?:{_CODE}|rest|else) (?:remains?|stays?|is|are) (?:the same|unchanged)"
    r"|\b(?:same|unchanged) as (?:before|above)|\bfor brevity",
    re.IGNORECASE,
)
_LEFT_TO_THE_READER = re.compile(
    r"\b(?:your|add|put|insert|write) (?:\w+ ){0,2}(?:code|logic|implementation) here"
    r"|\b(?:code|logic|implementation) goes here|\btodo\W+implement",
    re.IGNORECASE,
)
_TO_DO = re.compile(r"\b(?:TODO|FIXME|XXX)\b")
_MAY_BE_EMPTY = re.compile(r"abstract|overload")


def find_losses(submission: Submission) -> Iterator[Finding]:
    yield from _elisions(submission)
    yield from _stubs(submission)
    yield from _dropped_definitions(submission)
    yield from _dropped_decorators(submission)
    yield from _dropped_words(submission)


def _may_remove(submission: Submission) -> bool:
    return not submission.intent.by_model or submission.intent.may_go.code


def _elisions(submission: Submission) -> Iterator[Finding]:
    old, new, change = submission.old, submission.new, submission.change
    # "The other methods stay the same" is only a lie if some code has gone.
    has_lost_code = bool(
        {each.head_key for each in walk(old.statements)}
        - {each.head_key for each in walk(new.statements)}
    )
    old_comments = {line.comment.strip() for line in old.lines}
    for number, line in enumerate(new.lines, change.new_span.start):
        comment = line.comment.strip()
        if comment in old_comments:
            continue
        stands_alone = line.code.strip() in ("", "...", "pass")
        says_so = _ELLIPSIS.match(comment) or _ELISION.search(comment)
        if stands_alone and (_LEFT_TO_THE_READER.search(comment) or (says_so and has_lost_code)):
            yield submission.finding("error", number, f"Code is left out at `{comment}`")
        elif _TO_DO.search(comment) and submission.intent.by_model:
            yield submission.finding("warning", number, f"Work is left to do: `{comment}`")
    if len(_bare_ellipses(new.statements)) > len(_bare_ellipses(old.statements)):
        dots = _bare_ellipses(new.statements)[-1]
        yield submission.finding_at("error", dots, "Code is left out at `...`")


def _bare_ellipses(statements: tuple[Statement, ...]) -> list[Statement]:
    """Each `...` that is not the whole body of a definition; `_stubs` judges those."""
    bodies = {part for each in walk(statements) if each.is_stub for part in each.children}
    return [each for each in walk(statements) if each.code == "..." and each not in bodies]


def _stubs(submission: Submission) -> Iterator[Finding]:
    if submission.intent.may_go.bodies:
        return
    old = dict(submission.old.definitions())
    new = dict(submission.new.definitions())
    for name, definition in new.items():
        was = old.get(name)
        owner = new.get(name.rpartition(".")[0])
        if not definition.is_stub or (owner and "Protocol" in owner.code):
            continue
        if any(_MAY_BE_EMPTY.search(each.code) for each in definition.decorators):
            continue
        if was and not was.is_stub:
            yield submission.finding_at("error", definition, f"The body of `{name}` became a stub")
        elif not was and definition.is_function and submission.intent.action.adds != "tests":
            severity: Severity = "error" if submission.intent.by_model else "warning"
            yield submission.finding_at(severity, definition, f"The new `{name}` is only a stub")
    old_code, new_code = ([*walk(side.statements)] for side in (submission.old, submission.new))
    did_something = not all(each.is_placeholder or each.is_string for each in old_code)
    if (
        did_something
        and not old
        and all(each.is_placeholder or each.is_string for each in new_code)
    ):
        is_wanted = _may_remove(submission)
        line = submission.change.new_span.start
        yield submission.finding("warning" if is_wanted else "error", line, "No code is left")


def _dropped_definitions(submission: Submission) -> Iterator[Finding]:
    """Names that other code may use: what a module or class defines, not a function's locals."""
    if submission.is_local:
        return
    old, new = (_public_names(side.statements) for side in (submission.old, submission.new))
    gone = [name for name in old if name not in new and name.rpartition(".")[0] in ("", *new)]
    for name in gone:
        line = submission.change.new_span.start
        is_owed = submission.intent.behavior == "same" and not name.rpartition(".")[2].startswith(
            "_"
        )
        if _may_remove(submission) and not (is_owed and not submission.intent.by_model):
            yield submission.finding("warning", line, f"`{name}` is gone: check what uses it")
        elif old[name].name:
            yield submission.finding("error", line, f"`{name}` was dropped: keep it, by that name")
        else:
            yield submission.finding("warning", line, f"`{name}` is no longer set")


def _public_names(statements: tuple[Statement, ...]) -> dict[str, Statement]:
    found = dict(definitions(statements, local=False))
    scopes = [("", statements), *((f"{n}.", s.children) for n, s in found.items() if s.is_class)]
    for prefix, block in scopes:
        found |= {prefix + each.bound_name: each for each in in_scope(block) if each.bound_name}
    return found


def _dropped_decorators(submission: Submission) -> Iterator[Finding]:
    def decorators(statements: tuple[Statement, ...]) -> set[tuple[str, str]]:
        return {
            (name, decorator.code.partition("(")[0])
            for name, definition in definitions(statements)
            for decorator in definition.decorators
        }

    old, new = decorators(submission.old.statements), decorators(submission.new.statements)
    remaining = dict(submission.new.definitions())
    words = names_in("\n".join(submission.intent.instructions).lower())
    for name, decorator in sorted(old - new):
        if name not in remaining:
            continue
        is_replaced = any(owner == name for owner, _ in new - old)
        is_named = words & {"decorator", "decorators", *names_in(decorator.lower())}
        message = f"`{name}` lost `{decorator}`"
        if is_replaced or is_named or _may_remove(submission):
            yield submission.finding_at("warning", remaining[name], message)
        else:
            yield submission.finding_at("error", remaining[name], f"{message}: keep it")


def _dropped_words(submission: Submission) -> Iterator[Finding]:
    """Comments and docstrings that could not be put back."""
    old, new = submission.old, submission.new
    line = submission.change.new_span.start
    for comment in lost_comments(old.code, new.code) if submission.intent.by_model else ():
        is_done = submission.intent.action.adds == "body" and _TO_DO.search(comment)
        if not is_done and not gives(comment, "\n".join(submission.intent.instructions)):
            yield submission.finding("warning", line, f"A comment is gone: `{comment}`")
    had_one = {name for name, definition in old.definitions() if definition.docstring}
    for name, definition in new.definitions():
        if name in had_one and not definition.docstring:
            yield submission.finding_at("warning", definition, f"`{name}` lost its docstring")
